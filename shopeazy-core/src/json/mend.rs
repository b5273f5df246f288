//! JSON as servers really write it.

use std::borrow::Cow;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// `\u` and four digits.
const ESCAPE: usize = 6;

/// Without a byte order mark or the space around it.
pub(crate) fn trimmed(body: &[u8]) -> &[u8] {
    body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body).trim_ascii()
}

/// Without a byte order mark, and with U+FFFD for each character that was cut in two: a lone
/// surrogate, as JavaScript writes one, or part of its UTF-8.
pub(crate) fn mended(body: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body));
    let mut at = 0;
    while let Some(skipped) =
        text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|it| *it == b'\\'))
    {
        at += skipped;
        at += match (code_unit(&text, at), code_unit(&text, at + ESCAPE)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE,
            (Some(0xd800..0xe000), _) => {
                text.to_mut().replace_range(at..at + ESCAPE, r"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    text
}

fn code_unit(text: &str, at: usize) -> Option<u32> {
    let digits = text.as_bytes().get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
    digits.iter().try_fold(0, |unit, digit| Some(unit * 16 + char::from(*digit).to_digit(16)?))
}
