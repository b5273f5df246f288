//! What the behaviour tests and the soak share.

pub mod soak;
pub mod wire;
