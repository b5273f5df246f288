//! An entry of version 1.

use super::Migration;
use super::carts::PaidThroughOnce;
use super::v1::{OldDoubt, OldEntry, OldEntryState};
use crate::action::doubt::{Doubt, KeyHolder, StoredRequest};
use crate::action::entry::{Action, Entry, Progress, Success};
use crate::format::unsigned;
use crate::store::Row;

impl Migration {
    /// `None` if it is damaged.
    pub(super) fn entry(&mut self, name: &str, row: &Row) -> Option<Entry> {
        let old = serde_json::from_str::<OldEntry>(&row.details).ok();
        let is_payment =
            row.label == "orders.pay" || row.label.starts_with("POST /v1/store/orders/");
        let cart = name.strip_suffix("/pay").filter(|cart| is_payment && !cart.is_empty());
        if let Some((cart, through_once)) = cart.zip(PaidThroughOnce::of(old.as_ref())) {
            self.paid_through_once.insert(cart.to_owned(), through_once);
        }
        let OldEntry { key, scope, state } = old?;
        let progress = match state {
            OldEntryState::Done { request, response } => {
                let success = Success { request: self.signer.hash(&request), response };
                Progress::Done((!request.as_str().is_empty()).then_some(success))
            }
            // Its cards go, so that `finish` no longer charges a shopper who has left. Its doubt stays.
            OldEntryState::InDoubt(old) if cart.is_some() && old.is_open() => {
                let (holder, last_response) = (Some(KeyHolder::MayBeRunning), old.notes.heard);
                Progress::NotDone(Doubt {
                    holder,
                    last_response,
                    last_sent: self.now,
                    ..Doubt::default()
                })
            }
            OldEntryState::InDoubt(old) => Progress::NotDone(self.doubt(old)?),
        };
        let action = Action {
            operation: row.label.clone(),
            first_sent: unsigned(row.time),
            key,
            scope,
            progress,
        };
        Some(Entry {
            action: Some(action),
            finished: row.finished.map(unsigned),
            ..Entry::default()
        })
    }

    /// An old replica may be sending right now, so each request counts as just sent.
    fn doubt(&self, old: OldDoubt) -> Option<Doubt> {
        let mut doubt = Doubt::default();
        for attempt in &old.attempts {
            let request =
                attempt.notes.variant.as_ref().or(old.requests.get(attempt.request.as_str()))?;
            doubt.sending = Some(StoredRequest {
                hash: self.signer.hash(&attempt.request),
                call: request.call.clone(),
                expects: request.expects,
                is_upload: request.is_upload,
                may_be_empty: request.may_be_empty,
                is_stopped: attempt.stopped || attempt.notes.lifted,
            });
            doubt.leave_in_doubt(self.now);
        }
        // With requests that stayed stopped, `key_reused` was no proof that they are harmless.
        doubt.holder = if old.notes.is_held_for_good || (old.key_reused && old.attempts.is_empty())
        {
            Some(KeyHolder::Finished)
        } else {
            old.attempts
                .iter()
                .any(|it| it.notes.lifted && !it.stopped)
                .then_some(KeyHolder::MayBeRunning)
        };
        doubt.last_response = old.notes.heard;
        Some(doubt)
    }
}
