//! What the journal knows of an action, and the rules that change it. Nothing here does I/O.

pub(crate) mod entry;
pub(crate) mod likeness;
pub(crate) mod rules;
