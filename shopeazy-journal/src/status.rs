//! What a person is shown of a cart or an action.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shopeazy_core::StatusCode;

use crate::format::LastResponse;

/// How far a cart or an action has got. Its `Display` is a word or two, such as `in doubt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A call is under way, or was killed in the last few seconds.
    Running,
    /// Nothing is under way, and how it ended is not known yet.
    InDoubt,
    /// The cart's payment has got a 2xx, and no lookup has seen the money yet.
    Started,
    /// A person must find out whether the cart was paid.
    NeedsReview,
    /// The cart is paid.
    Paid,
    /// The cart has paid nothing.
    NotPaid,
    /// The action has happened.
    Done,
}

/// Why a cart needs a person. Its `Display` says so in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    /// Two of its orders were paid, as when a payment that was given up is finished after all. The
    /// cart is paid by the first, so refund the other.
    PaidTwice,
    /// A watched order's lookups have failed for a day. They go on, and can end the review.
    LookupsFailing,
    /// Something holds the payment's key, and the journal has no record of it, as after a restore.
    Unexplained,
    /// The cart is of another store key, and no recovery has dealt with it for a day.
    OtherStore,
    /// Under 0.1, [`once`](crate::Journal::once) may have paid under the name `{cart}/pay`.
    HeldByOnce,
    /// The cart's record is damaged. Its event comes until that is mended.
    Unreadable,
}

/// What the journal knows of a cart or an action. It holds no card or token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub(crate) name: String,
    pub(crate) state: Stage,
    pub(crate) age: Duration,
    pub(crate) time_in_state: Duration,
    pub(crate) store_key_fingerprint: Option<String>,
    pub(crate) order_ids: Vec<String>,
    pub(crate) reason: Option<Reason>,
    pub(crate) last_response: Option<LastResponse>,
    pub(crate) is_unacknowledged: bool,
    pub(crate) may_be_paid: bool,
    pub(crate) awaits_payment: bool,
}

impl Status {
    pub(crate) fn new(name: &str, state: Stage, age: Duration) -> Self {
        Self {
            name: name.to_owned(),
            state,
            age,
            time_in_state: age,
            store_key_fingerprint: None,
            order_ids: Vec::new(),
            reason: None,
            last_response: None,
            is_unacknowledged: false,
            may_be_paid: false,
            awaits_payment: false,
        }
    }

    /// The name of the cart or the action.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How far it has got.
    pub fn state(&self) -> Stage {
        self.state
    }

    /// The time since it began.
    pub fn age(&self) -> Duration {
        self.age
    }

    /// The time since it came into its present [`state`](Self::state).
    pub fn time_in_state(&self) -> Duration {
        self.time_in_state
    }

    /// Tells whose a cart is: the first eight digits of `printf %s "$STORE_KEY" | sha256sum`. A cart
    /// of 0.1 has none until its store has dealt with it.
    pub fn store_key_fingerprint(&self) -> Option<&str> {
        self.store_key_fingerprint.as_deref()
    }

    /// The orders that a cart is known to have placed, oldest first.
    pub fn order_ids(&self) -> &[String] {
        &self.order_ids
    }

    /// Why a cart needs review.
    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    /// Whether the app has yet to acknowledge an event of a cart.
    pub fn is_unacknowledged(&self) -> bool {
        self.is_unacknowledged
    }

    /// Whether this is a cart that is paid, or may be. Placing an order charges nothing.
    pub fn may_be_paid(&self) -> bool {
        self.may_be_paid
    }

    /// Whether a cart has a payment that is started, or in doubt and not declined. In a browser even a
    /// declined one [may be paid](Self::may_be_paid), until the quiet period is over.
    pub fn awaits_payment(&self) -> bool {
        self.awaits_payment
    }

    /// The status of the last response.
    pub fn http_status(&self) -> Option<StatusCode> {
        StatusCode::from_u16(self.last_response.as_ref()?.status).ok()
    }

    /// The error code in the last response.
    pub fn code(&self) -> Option<&str> {
        self.last_response.as_ref()?.code.as_deref()
    }

    /// The server's id for the last response, to quote when you ask for support.
    pub fn request_id(&self) -> Option<&str> {
        self.last_response.as_ref()?.request_id.as_deref()
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::InDoubt => "in doubt",
            Self::Started => "started",
            Self::NeedsReview => "needs review",
            Self::Paid => "paid",
            Self::NotPaid => "not paid",
            Self::Done => "done",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PaidTwice => "the cart was paid twice",
            Self::LookupsFailing => "an order's lookups have failed for a day",
            Self::Unexplained => "an unknown request holds the payment's key",
            Self::OtherStore => "the cart is of another store key",
            Self::HeldByOnce => "`once` may have paid for this cart",
            Self::Unreadable => "the cart's record is damaged",
        })
    }
}
