//! What generated code names of the models, by way of `__private`.

pub use super::union::read_union_field;
pub use crate::__union_of_objects as union_of_objects;

/// The version of the core, which the clients share. An app's generated code checks it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
