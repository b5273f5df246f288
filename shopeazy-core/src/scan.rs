//! Looking through short texts.

/// As many as a processor compares at once.
const BLOCK: usize = 16;

/// Whether `holds` for every byte. It goes by whole blocks, of which the last may overlap.
#[inline]
pub(crate) fn every_byte(text: &str, holds: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    let Some(last) = bytes.last_chunk() else { return text.bytes().all(holds) };
    let in_block = |block: &[u8; BLOCK]| block.iter().fold(true, |all, byte| all & holds(*byte));
    bytes.as_chunks().0.iter().all(in_block) && in_block(last)
}

#[test]
fn no_byte_is_passed_over() {
    for length in 0..=3 * BLOCK {
        assert!(every_byte(&"a".repeat(length), |byte| byte == b'a'));
        for at in 0..length {
            let text = format!("{}b{}", "a".repeat(at), "a".repeat(length - at - 1));
            assert!(!every_byte(&text, |byte| byte == b'a'), "{text}");
        }
    }
}
