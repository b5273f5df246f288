//! Looking through short texts.

/// Whether `holds` for every byte. It does not stop early, so that it can take many at a time.
#[inline]
pub(crate) fn every_byte(text: &str, holds: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |so_far, byte| so_far & holds(byte))
}
