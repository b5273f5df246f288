//! What kind of request a call makes.

/// Whether a resend is safe. It belongs to the operation, and no header changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Safety {
    Read,
    KeyedWrite,
    UnkeyedWrite,
}
