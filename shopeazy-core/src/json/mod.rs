//! JSON as text. A `Value` can take 85 times the memory of its text, so what a server sends is only
//! made into one where a caller asks for that.

mod mend;
mod read;
mod text;
mod write;

pub(crate) use mend::{mended, trimmed};
pub(crate) use read::{breaks_off, read, undecodable};
pub(crate) use text::{Level, Members, Portable, at, exact_number, scalar_text};
pub(crate) use write::to_raw;
