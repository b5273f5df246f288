//! JSON as text. A `Value` can take 85 times the memory of its text, so what a server sends is only
//! made into one where a caller asks for that.
//!
//! It is parsed as `str` and not as bytes, so that a page holds one copy of the parser.

mod copy;
mod mend;
mod pointer;
mod read;
mod scan;
mod write;

pub(crate) use copy::{Append, Text};
pub(crate) use mend::{mended, trimmed};
pub(crate) use pointer::{at, scalar_text};
pub(crate) use read::{read, undecodable};
pub(crate) use scan::{breaks_off, for_each_string};
pub(crate) use write::{to_value, to_vec};
