//! A document's Markdown, rewritten so that rustdoc finds no doctest, item link or HTML in it.
//!
//! It is parsed and written anew from a few safe forms, since no filter can foresee all the ways
//! to open a code block.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub fn make_safe(markdown: &str) -> String {
    let markdown = markdown.replace("\r\n", "\n").replace(|c| c != '\n' && is_invisible(c), " ");
    let mut out = String::new();
    let mut code_block: Option<String> = None;
    let mut links = Vec::new();
    for event in Parser::new(&markdown) {
        match event {
            Event::Text(text) if let Some(code) = &mut code_block => code.push_str(&text),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                push_text(&mut out, &text)
            }
            Event::Code(text) => out.push_str(&code(&text)),
            Event::SoftBreak | Event::HardBreak => end_line(&mut out, 1),
            Event::Start(Tag::Item) => {
                end_line(&mut out, 1);
                out.push_str("- ");
            }
            Event::Start(Tag::CodeBlock(_)) => code_block = Some(String::new()),
            Event::End(TagEnd::CodeBlock) => {
                let code = code_block.take().unwrap_or_default();
                let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(longest_run.max(2) + 1);
                end_line(&mut out, 2);
                out.push_str(&format!("{fence}text\n{}\n{fence}\n\n", code.trim_end()));
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let is_plain = |c: char| c.is_ascii_graphic() && !"<>\\`".contains(c);
                let is_web = dest_url.starts_with("https://") && dest_url.chars().all(is_plain);
                out.push_str(if is_web { "[" } else { "" });
                links.push(is_web.then_some(dest_url));
            }
            Event::End(TagEnd::Link) => {
                out.extend(links.pop().flatten().map(|url| format!("](<{url}>)")))
            }
            Event::Start(Tag::Strong | Tag::Heading { .. }) | Event::End(TagEnd::Strong) => {
                out.push_str("**")
            }
            Event::End(TagEnd::Heading(_)) => out.push_str("**\n\n"),
            Event::End(TagEnd::Paragraph | TagEnd::List(_) | TagEnd::HtmlBlock) => {
                end_line(&mut out, 2)
            }
            _ => {}
        }
    }
    out.trim_end().to_owned()
}

/// Text in the style of code, on one line.
pub fn code(text: &str) -> String {
    let text = text.replace(is_invisible, " ");
    // With nothing between them, two spans would run their backticks together.
    if text.contains('`') || text.trim().is_empty() {
        let mut escaped = String::new();
        push_text(&mut escaped, &format!("\"{text}\""));
        return escaped;
    }
    format!("`{text}`")
}

/// Escapes markup, and leaves no run of spaces that could indent a code block.
fn push_text(out: &mut String, text: &str) {
    for c in text.chars() {
        if c.is_whitespace() || is_invisible(c) {
            out.extend((!out.is_empty() && !out.ends_with([' ', '\n'])).then_some(' '));
        } else {
            out.extend("\\`*[]<>#~&".contains(c).then_some('\\'));
            out.push(c);
        }
    }
}

fn end_line(out: &mut String, newlines: usize) {
    let kept = out.trim_end().len();
    let newlines = newlines.max(out[kept..].matches('\n').count());
    out.truncate(kept);
    out.push_str(&"\n".repeat(if kept == 0 { 0 } else { newlines }));
}

/// Control characters, and those that reorder text, which rustc refuses in a comment.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{CodeBlockKind, Options};

    use super::*;

    #[test]
    fn keeps_what_is_safe() {
        let markdown =
            "A `code` span, **bold** and [a link](https://example.com/a).\n\n- one\n- two";
        let expected =
            "A `code` span, **bold** and [a link](<https://example.com/a>).\n\n- one\n- two";
        assert_eq!(make_safe(markdown), expected);
    }

    #[test]
    fn no_mix_of_markup_gives_a_doctest_an_item_link_or_html() {
        #[rustfmt::skip]
        let pieces = [
            "```", "```rust", "~~~", "`", "``", "\n", "\n\n", "\r", "    ", "\t", " ", "- ", "1. ", "> ",
            "\\", "panic!()", "[Vec]", "[a](b)", "[a](https://example.com)", "[^1]: ", "<b>", "<div>",
            "&#10;", "&#96;", "&#32;", "# ", "**", "!", "|", "-", "[", "]", ": ",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let input: String = (0..12).filter_map(|_| random.choice(pieces)).collect();
            let output = make_safe(&input);
            let on_item_link = Some(|_| Some(("item".into(), "".into())));
            let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
            for event in Parser::new_with_broken_link_callback(&output, options, on_item_link) {
                let is_safe = match &event {
                    Event::Start(Tag::CodeBlock(kind)) => {
                        *kind == CodeBlockKind::Fenced("text".into())
                    }
                    Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with("https://"),
                    Event::Html(_) | Event::InlineHtml(_) => false,
                    _ => true,
                };
                assert!(is_safe, "{input:?} became {output:?}, with {event:?}");
            }
        }
    }
}
