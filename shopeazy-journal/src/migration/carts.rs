//! A cart of version 1.

use shopeazy_core::__private::journal::Compared;
use shopeazy_core::{IdempotencyKey, Method};

use super::Migration;
use super::v1::{OldCart, OldEntry, OldEntryState, OldOrder, OldOrderState, OldReport, OldVerdict};
use crate::cart::record::{
    Cart, CartState, Input, LastFailure, PaymentKey, PaymentState, PlacedOrder, StartedPayment,
    StoreIdentity, Subject, UnansweredOrder,
};
use crate::format::{Digest, Record, random_id};
use crate::status::Reason;
use crate::store::Row;

/// What the entry `{cart}/pay` says of its cart.
pub(super) enum PaidThroughOnce {
    Yes,
    /// Under this key, unless the entry is damaged.
    Perhaps(Option<IdempotencyKey>),
}

impl PaidThroughOnce {
    /// `None` if it has done nothing.
    pub(super) fn of(entry: Option<&OldEntry>) -> Option<Self> {
        match entry.map(|entry| &entry.state) {
            Some(OldEntryState::Done { .. }) => Some(Self::Yes),
            Some(OldEntryState::InDoubt(doubt)) if !doubt.is_open() => None,
            _ => Some(Self::Perhaps(entry.map(|entry| entry.key.clone()))),
        }
    }

    /// The journal does not have that payment's order, so no lookup can tell.
    pub(super) fn close(self, cart: &mut Cart, now: u64) {
        match self {
            Self::Yes => {
                cart.events.clear();
                cart.paid_by = Some(String::new());
            }
            Self::Perhaps(key) => {
                cart.payment_key.key = key;
                cart.begin_review(Reason::HeldByOnce, now);
            }
        }
    }
}

impl Migration {
    /// `None` if it is damaged.
    pub(super) fn cart(&self, row: &Row, through_once: Option<PaidThroughOnce>) -> Option<Cart> {
        let old = serde_json::from_str::<OldCart>(&row.details).ok();
        let old = old.filter(|old| old.version == 1 && old.label() == row.label)?;
        let scope = old.heir.clone().unwrap_or(old.seal.scope.clone());
        let key = old.payment.as_ref().map(|payment| payment.key.clone());
        let was_declined = old.declines.last().filter(|_| old.calls.declined == old.calls.latest);
        let mut cart = Cart {
            entered: (CartState::Unpaid, old.active),
            created: old.created.max(1),
            owner: Some(StoreIdentity { salt: old.seal.key.clone(), scope, fingerprint: None }),
            payment_key: PaymentKey {
                number: 0,
                key,
                send_began: 0,
                is_inherited: old.heir.is_some(),
            },
            is_owed_an_event: old.calls.open > 0,
            last_failure: was_declined
                .map(|decline| LastFailure::Declined(decline.response.clone())),
            last_response: old.heard.clone(),
            ..Cart::default()
        };
        for order in &old.orders {
            self.add_order(&mut cart, order, &old)?;
        }
        if let Some(report) = &old.report {
            self.add_report(&mut cart, report, &old)?;
        }
        let is_held = old.payment.as_ref().is_some_and(|payment| payment.doubt.is_open());
        if is_held && !cart.has_payment_in_doubt() {
            cart.begin_review(Reason::Unexplained, self.now);
        }
        // What holds the key may have paid one of these, which a lookup can tell.
        if cart.state() == CartState::UnderReview(Reason::Unexplained) {
            for order in &mut cart.orders {
                order.watch(self.now);
            }
        }
        if let Some(through_once) = through_once.filter(|_| !cart.is_paid() && !is_held) {
            through_once.close(&mut cart, self.now);
        }
        if old.report.as_ref().is_some_and(|it| {
            it.is_acknowledged && matches!(it.verdict, OldVerdict::NeedsReview(_))
        }) {
            cart.events.clear();
        }
        cart.refresh(self.now);
        // So that `prune` goes by when it really ended.
        cart.changed = old.active;
        Some(cart)
    }

    fn add_order(&self, cart: &mut Cart, order: &OldOrder, old: &OldCart) -> Option<()> {
        let request = Compared {
            method: &Method::POST,
            path: "/v1/store/orders",
            query: "",
            media_type: "",
            body: order.input.as_bytes(),
            is_upload: false,
        };
        // The new digest must not vouch for an input that is damaged.
        let input = (Digest::of(&request) == order.request).then(|| Input::new(&order.input))?;
        let OldOrderState::Placed { id, response } = &order.state else {
            cart.order_key.unanswered.push(UnansweredOrder {
                key: order.key.clone(),
                first_sent: order.first_sent,
                input_hash: self.signer.hash(&input.digest),
                input: None,
            });
            return Some(());
        };
        let json = String::from_utf8_lossy(&response.body()?).into();
        let mut placed = PlacedOrder::new(id.clone(), input, json, order.first_sent);
        // After `reopen`, it is not known which order had the payment that was given up.
        placed.is_spent = !old.retired.is_empty() || old.heir.is_some();
        let is_in_doubt = old.payment.as_ref().is_some_and(|payment| {
            let is_for_it =
                |digest: &Digest| payment.orders.get(digest.as_str()) == Some(&order.key);
            payment.doubt.attempts.iter().any(|attempt| is_for_it(&attempt.request))
        });
        if is_in_doubt {
            // An old replica may be sending it right now.
            placed.leave_in_doubt(0, order.first_sent, self.now);
            cart.is_owed_an_event = true;
        }
        cart.orders.push(placed);
        Some(())
    }

    fn add_report(&self, cart: &mut Cart, report: &OldReport, old: &OldCart) -> Option<()> {
        match &report.verdict {
            OldVerdict::Paid { order, response } => {
                let id = old.orders.iter().find_map(|it| match &it.state {
                    OldOrderState::Placed { id, .. } if it.key == *order => Some(id),
                    _ => None,
                })?;
                let order = cart.orders.iter_mut().find(|order| order.id == *id)?;
                order.accepted = response.clone();
                order.is_spent = true;
                order.key_number = Some(0);
                order.last_sent = old.active;
                cart.last_failure = None;
                if response.is_some() && !report.is_acknowledged {
                    // Only a 2xx said so, and the app may have yet to ship.
                    order.payment = PaymentState::Started;
                    order.started =
                        Some(StartedPayment { id: format!("{:016x}", random_id()), turn: 0 });
                    cart.is_owed_an_event = true;
                } else {
                    order.payment = PaymentState::Paid;
                    cart.paid_by = Some(id.clone());
                    if !report.is_acknowledged {
                        cart.notify(Subject::Paid, self.now);
                    }
                }
            }
            OldVerdict::NotPaid => cart.is_owed_an_event = !report.is_acknowledged,
            OldVerdict::NeedsReview(reason) => match reason.as_str() {
                "unexplained" => cart.begin_review(Reason::Unexplained, self.now),
                "heldByOnce" => cart.begin_review(Reason::HeldByOnce, self.now),
                // A lookup can tell what a question could not.
                "keyExpired" | "cannotAsk" | "questionSucceeded" | "otherStore" => {
                    cart.is_owed_an_event = true
                }
                _ => return None,
            },
        }
        Some(())
    }
}
