//! A cart: its orders, its one payment, and what the app has been told.
//!
//! Times are in Unix seconds. A step orders what happens to a cart, with no clock.

mod attempts;
mod flat;
mod marking;
mod paying;
mod recovering;

use std::sync::Arc;

pub(crate) use paying::{MAX_ORDERS, Stop, Visit};
pub(crate) use recovering::{Due, Finding};
use serde::{Deserialize, Serialize};
use shopeazy_core::__private::journal::Owner;
use shopeazy_core::__private::{KeyScope, key_life_left, random_uuid};
use shopeazy_core::IdempotencyKey;

use super::by_request::ByRequest;
use super::{Heard, InDoubt, Likeness, Reason, StoredResponse};

pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cart {
    version: u64,
    /// Whose it is, and since when. Its key is never sent: it salts the fingerprints.
    pub seal: Keyed,
    /// Who may also have its results, after a store key was rotated.
    #[serde(skip_serializing_if = "Option::is_none")]
    heir: Option<KeyScope>,
    pub created: u64,
    pub orders: Vec<Order>,
    /// Required, so that damage to its name cannot hide it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub payment: Option<Payment>,
    /// The keys of payments that the app has said were none.
    retired: Vec<IdempotencyKey>,
    /// Goes up with everything but recovery's own resends.
    pub step: u64,
    calls: Calls,
    declines: Vec<Decline>,
    /// When an attempt last began or ended.
    active: u64,
    #[serde(default, skip_serializing_if = "Questions::are_none")]
    questions: Questions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heard: Option<Heard>,
}

/// A key, where it means something, and when it was first sent.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Keyed {
    pub key: IdempotencyKey,
    scope: KeyScope,
    pub first_sent: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "flat::Order")]
pub(crate) struct Order {
    #[serde(flatten)]
    pub keyed: Keyed,
    pub request: Likeness,
    /// The request's body.
    pub input: Arc<str>,
    pub state: OrderState,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum OrderState {
    InDoubt(InDoubt),
    Placed { id: Arc<str>, response: StoredResponse },
}

/// One key pays for the cart, whichever order and card. So the server refuses a second payment.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "flat::Payment")]
pub(crate) struct Payment {
    #[serde(flatten)]
    pub keyed: Keyed,
    pub doubt: InDoubt,
    /// The key of the order that each request in doubt pays for.
    orders: ByRequest<IdempotencyKey>,
}

/// The calls of `pay`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Calls {
    /// Those that have not ended in a decline or an `Err`, and so are owed an event.
    open: u32,
    /// The step at which that count started.
    counted_from: u64,
    /// The step at which the latest began.
    latest: u64,
    /// The same, of those that ended in a decline.
    declined: u64,
    /// Those that began before this step send no more.
    stopped_before: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Decline {
    step: u64,
    request: Likeness,
    response: StoredResponse,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Questions {
    /// How many were ever recorded.
    asked: u64,
    /// One may be running until then.
    running_until: u64,
    /// How many in a row have told nothing.
    fruitless: u32,
    /// The next is due a quiet period after this.
    wait_from: u64,
}

/// How the cart ended, for now, and whether the app knows.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// Random, so that an acknowledgement cannot hide a later report.
    pub id: u64,
    pub verdict: Verdict,
    /// When it was last given to the app.
    told: u64,
    pub is_acknowledged: bool,
    /// Another store has acknowledged that this one's app does not take it.
    is_disowned: bool,
    /// When another store was last told so.
    told_others: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Verdict {
    /// For the order of this key. There is no response if a person marked it.
    Paid {
        order: IdempotencyKey,
        response: Option<StoredResponse>,
    },
    NotPaid,
    NeedsReview(Reason),
}

impl Questions {
    fn are_none(&self) -> bool {
        *self == Self::default()
    }
}

impl Keyed {
    fn new(key: &IdempotencyKey, owner: &Owner, now: u64) -> Self {
        Self { key: key.clone(), scope: owner.scope(key), first_sent: now }
    }

    pub(crate) fn is_of(&self, owner: &Owner) -> bool {
        owner.scope(&self.key) == self.scope
    }

    fn lives(&self, now: u64) -> bool {
        key_life_left(self.first_sent, now).is_ok_and(|left| !left.is_zero())
    }
}

impl Order {
    pub(crate) fn id(&self) -> Option<&str> {
        match &self.state {
            OrderState::Placed { id, .. } => Some(id),
            OrderState::InDoubt(_) => None,
        }
    }
}

impl Cart {
    pub(crate) fn new(salt: &IdempotencyKey, owner: &Owner, now: u64) -> Self {
        Self {
            version: VERSION,
            seal: Keyed::new(salt, owner, now),
            heir: None,
            created: now,
            orders: Vec::new(),
            payment: None,
            retired: Vec::new(),
            step: 0,
            calls: Calls::default(),
            declines: Vec::new(),
            active: now,
            questions: Questions::default(),
            report: None,
            heard: None,
        }
    }

    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        self.report.as_ref().map(|report| &report.verdict)
    }

    pub(crate) fn is_paid(&self) -> bool {
        matches!(self.verdict(), Some(Verdict::Paid { .. }))
    }

    pub(crate) fn may_be_paid(&self) -> bool {
        matches!(self.verdict(), Some(Verdict::Paid { .. } | Verdict::NeedsReview(_)))
            || self.payment_in_doubt().is_some()
    }

    /// It has no verdict, and recovery must find one.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.report.is_none() && (self.calls.open > 0 || self.payment_in_doubt().is_some())
    }

    pub(crate) fn is_running(&self, now: u64) -> bool {
        self.doubts().any(|doubt| doubt.is_running(now))
    }

    /// Whether this owner may have its results, which hold an order's access token.
    pub(crate) fn is_visible_to(&self, owner: &Owner) -> bool {
        let scope = owner.scope(&self.seal.key);
        scope == self.seal.scope || Some(&scope) == self.heir.as_ref()
    }

    pub(crate) fn order(&self, key: &IdempotencyKey) -> Option<&Order> {
        self.orders.iter().find(|order| order.keyed.key == *key)
    }

    pub(crate) fn order_ids(&self) -> Vec<String> {
        self.orders.iter().filter_map(Order::id).map(Into::into).collect()
    }

    /// When it ended, if nobody has anything left to do.
    pub(crate) fn finished(&self) -> Option<u64> {
        let is_over = match &self.report {
            None => !self.is_unsettled(),
            // What is in doubt there is the entry of `once`, which stays listed.
            Some(Report { verdict: Verdict::NeedsReview(reason), is_acknowledged, .. }) => {
                *is_acknowledged
                    && *reason == Reason::HeldByOnce
                    && self.payment_in_doubt().is_none()
            }
            Some(report) => report.is_acknowledged,
        };
        is_over.then_some(self.active)
    }

    fn payment_in_doubt(&self) -> Option<&Payment> {
        self.payment.as_ref().filter(|payment| !payment.doubt.is_clean())
    }

    fn doubts(&self) -> impl Iterator<Item = &InDoubt> {
        let orders = self.orders.iter().filter_map(|order| match &order.state {
            OrderState::InDoubt(doubt) => Some(doubt),
            OrderState::Placed { .. } => None,
        });
        orders.chain(self.payment.iter().map(|payment| &payment.doubt))
    }

    /// Whatever calls came before are answered by this report.
    fn conclude(&mut self, verdict: Verdict, now: u64) {
        if !matches!(verdict, Verdict::NeedsReview(_)) {
            // The cards go. The key stays, for a request that is later still.
            self.payment
                .iter_mut()
                .for_each(|it| (it.doubt, it.orders) = (InDoubt::resting(), ByRequest::default()));
            self.orders.retain(|order| order.id().is_some());
        }
        let id = random_uuid().as_u64_pair().1;
        self.report = Some(Report {
            id,
            verdict,
            told: now,
            is_acknowledged: false,
            is_disowned: false,
            told_others: 0,
        });
        self.step += 1;
        (self.calls.open, self.calls.counted_from, self.active) = (0, self.step, now);
        (self.questions.fruitless, self.questions.wait_from) = (0, 0);
    }
}
