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
    /// The cart's money is on its way, as a lookup has said.
    Processing,
    /// All that is left of a name of `latest` is its highest version, as after `prune`.
    VersionOnly,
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
    /// Something holds one of the cart's keys, and the journal has no record of it, as after a restore.
    Unexplained,
    /// The cart is of another store key, and no recovery has dealt with it for a day.
    OtherStore,
    /// Under 0.1, [`once`](crate::Journal::once) may have paid under the name `{cart}/pay`.
    HeldByOnce,
    /// The cart's record is damaged, or one of its stored orders lacks a field that its model now
    /// requires. If the record cannot be read at all, acknowledging the event does not stop it: restore
    /// the row from a backup, or settle the cart by hand and delete the row.
    Unreadable,
    /// Your lookup gave `Standing::NeedsReview`, with a note that says why.
    Flagged,
    /// A payment has been processing for 14 days. Its lookups go on, and can end the review.
    StillProcessing,
}

/// What the journal knows of a cart or an action. It holds no card or token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub(crate) name: String,
    pub(crate) state: Stage,
    pub(crate) age: Duration,
    pub(crate) time_in_state: Duration,
    pub(crate) version: Option<u64>,
    pub(crate) store_key_fingerprint: Option<String>,
    pub(crate) order_ids: Vec<String>,
    pub(crate) order_states: Vec<&'static str>,
    pub(crate) also_paid: Vec<String>,
    pub(crate) reason: Option<Reason>,
    pub(crate) note: Option<String>,
    pub(crate) overdue_by: Duration,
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
            version: None,
            store_key_fingerprint: None,
            order_ids: Vec::new(),
            order_states: Vec::new(),
            also_paid: Vec::new(),
            reason: None,
            note: None,
            overdue_by: Duration::ZERO,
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

    /// The highest version of a name of [`latest`](crate::Journal::latest) that has been written, or may
    /// have been. No lower one is sent.
    pub fn version(&self) -> Option<u64> {
        self.version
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

    /// The id of each of those orders, with how its payment stands in a word or two, such as
    /// `started` or `given up`. The words are for a person to read.
    pub fn orders(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.order_ids.iter().map(String::as_str).zip(self.order_states.iter().copied())
    }

    /// The orders that took money besides the one that paid the cart, and so must be refunded.
    pub fn also_paid(&self) -> &[String] {
        &self.also_paid
    }

    /// Why a cart needs review.
    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    /// What the lookup said of an order that it has [flagged](Reason::Flagged).
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// How long recovery has had work on a cart without doing it. While recovery runs and keeps up,
    /// this is a few seconds at most.
    pub fn overdue_by(&self) -> Duration {
        self.overdue_by
    }

    /// Whether the app has yet to acknowledge an event of a cart.
    pub fn is_unacknowledged(&self) -> bool {
        self.is_unacknowledged
    }

    /// Whether this is a cart that is paid, or may be. Placing an order charges nothing.
    pub fn may_be_paid(&self) -> bool {
        self.may_be_paid
    }

    /// Whether a cart has a payment that is started, processing, or in doubt and not declined. In a browser even a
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
            Self::Processing => "processing",
            Self::NeedsReview => "needs review",
            Self::Paid => "paid",
            Self::NotPaid => "not paid",
            Self::Done => "done",
            Self::VersionOnly => "version only",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PaidTwice => "the cart was paid twice",
            Self::LookupsFailing => "an order's lookups have failed for a day",
            Self::Unexplained => "an unknown request holds one of the cart's keys",
            Self::OtherStore => "the cart is of another store key",
            Self::HeldByOnce => "`once` may have paid for this cart",
            Self::Unreadable => "the cart's record is damaged",
            Self::Flagged => "the lookup has asked for a person",
            Self::StillProcessing => "a payment has been processing for 14 days",
        })
    }
}
