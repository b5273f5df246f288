//! Why the journal cannot tell how a cart ended.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a cart needs a person. Its `Display` says so in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    /// The payment was still in doubt when its key expired.
    KeyExpired,
    /// The server refuses a question before it looks at the key, so it cannot be asked.
    CannotAsk,
    /// Something holds the payment's key, and it is no request that the journal still has.
    Unexplained,
    /// The server answered 2xx to a payment for an order that does not exist.
    QuestionSucceeded,
    /// The cart is of another store key, whose recovery has not dealt with it.
    OtherStore,
    /// [`once`](crate::Journal::once) has paid under the name `{cart}/pay`, or may have.
    HeldByOnce,
    /// The cart's record is damaged, or is of a newer release. Its event comes until that is mended.
    Unreadable,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::KeyExpired => "the payment was still in doubt when its key expired",
            Self::CannotAsk => "the server refuses a question before it looks at the key",
            Self::Unexplained => "an unknown request holds the payment's key",
            Self::QuestionSucceeded => {
                "the server accepted a question, which it should have refused"
            }
            Self::OtherStore => "the cart is of another store key",
            Self::HeldByOnce => "`once` has paid for this cart, or may have",
            Self::Unreadable => "the cart's record is damaged, or is of a newer release",
        })
    }
}
