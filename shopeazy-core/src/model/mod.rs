//! What generated models share, so that each of them only lists its fields or cases.

mod decode;
mod fit;
pub(crate) mod for_generated_code;
mod nullable;
mod object;
mod open_enum;
mod union;
mod unlisted;

pub use decode::Decode;
pub(crate) use decode::Decoded;
pub use fit::{Fit, Misfit, Probe};
pub use nullable::Nullable;
pub use object::{
    Fields, Object, Reader, Writer, deserialize_object, read_field, serialize_object,
};
pub use open_enum::UnlistedText;
pub use union::{
    Case, Tag, Union, UnlistedCase, deserialize_union, fit_union, read_case, write_case,
};
pub use unlisted::Unlisted;
