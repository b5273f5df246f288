//! What generated code names of the models, by way of `__private`.

pub use super::union::read_union_field;
pub use crate::__union_of_objects as union_of_objects;
