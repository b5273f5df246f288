//! Why a request was held back for what had gone before it.

/// What stood in the way of a request that was not sent. See
/// [`Error::conflict`](crate::Error::conflict).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conflict {
    /// The action was done with another request, or is in doubt with one that the server could not
    /// tell from this one, as with two uploads.
    Changed,
    /// The action began under another API, base URL, store key or merchant. Here its key would not
    /// prevent a second write.
    OtherOwner,
    /// The name, or the error being corrected, belongs to another operation.
    OtherOperation,
    /// The journal holds no request of this action that may be sent again.
    NothingToResend,
    /// The call stalled, and another of the same name has taken over from it.
    Stopped,
    /// The action is in doubt, and what was asked could make it happen twice.
    InDoubt,
    /// The cart has placed as many orders as a cart may. Start one with a new name.
    TooManyOrders,
    /// The cart was paid, and the journal no longer has its order, as after `erase` or `prune`.
    AlreadyPaid,
    /// The checkout's `approve` said no to the order, so no payment was sent for it.
    NotApproved,
}
