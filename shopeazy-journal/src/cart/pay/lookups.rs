//! The lookups of a call of `pay`.

use std::collections::BTreeSet;

use shopeazy_core::__private::{Cause, sleep};

use super::call::PayCall;
use crate::cart::lookup::unanswered;
use crate::cart::record::{Answer, Cart, Heard, PlacedOrder};

impl PayCall {
    /// Asks about each order that has yet to answer this call. Fails unless the call may then send.
    pub(super) async fn look_up_before_ordering(&mut self) -> Result<(), Cause> {
        let (learned, responded) = (self.learned.clone(), self.responded.take());
        self.look_up_until_answered(|order| {
            !learned.has_answer(order) || Some(&order.id) == responded.as_ref()
        })
        .await
    }

    /// A webhook may have named an earlier order while the new one was being placed.
    pub(super) async fn look_up_after_ordering(&mut self) -> Result<(), Cause> {
        if self.cart().orders.is_empty() {
            return Ok(());
        }
        self.check_may_still_send().await?;
        self.look_up_until_answered(PlacedOrder::awaits_an_answer).await
    }

    /// Asks again about all that may have taken money since. This catches most of a server that
    /// charged, failed and forgot the key. Fails unless the call may then send.
    pub(super) async fn look_up_before_resending(
        &mut self,
        in_doubt: Option<&str>,
    ) -> Result<(), Cause> {
        self.look_up_until_answered(|order| {
            order.is_watched() || order.awaits_an_answer() || Some(&*order.id) == in_doubt
        })
        .await
    }

    /// One try for the order whose payment got a response, and for any other that is in doubt, since
    /// the response may be about that one. The last commit records the answers.
    pub(super) async fn look_up_after_the_response(&mut self) -> Vec<Answer> {
        let Some(order_id) = self.responded.take() else { return Vec::new() };
        let is_wanted = |order: &PlacedOrder| order.id == order_id || order.is_in_doubt();
        let requests = self.cart().lookup_requests(self.turn.slot.seen_at, is_wanted);
        self.context.look_up(requests).await
    }

    /// Nothing is sent until each of these orders has answered, so a failure is retried by the policy.
    async fn look_up_until_answered(
        &mut self,
        is_wanted: impl Fn(&PlacedOrder) -> bool,
    ) -> Result<(), Cause> {
        let mut cleared = BTreeSet::new();
        for tries in 1.. {
            let is_due = |order: &PlacedOrder| is_wanted(order) && !cleared.contains(&order.id);
            let requests = self.cart().lookup_requests(self.turn.slot.seen_at, is_due);
            let answers = self.context.look_up(requests).await;
            for (order_id, heard) in self.record(answers).await? {
                if self.may_send_beside(&order_id, heard) {
                    cleared.insert(order_id);
                }
            }
            self.cart().check_may_send(self.turn.keeper.sender, &self.owner()?)?;
            let mut wanted = self.cart().orders.iter().filter(|order| is_wanted(order));
            if wanted.all(|order| cleared.contains(&order.id)) {
                break;
            }
            sleep(self.began.pause_after(tries, &self.context.policy).ok_or_else(unanswered)?)
                .await;
        }
        Ok(())
    }

    async fn record(&mut self, answers: Vec<Answer>) -> Result<Vec<(String, Heard)>, Cause> {
        if answers.is_empty() {
            return Ok(Vec::new());
        }
        let record = move |cart: &mut Cart, _, now| Ok(cart.record_answers(&answers, now));
        let heard = self.turn.update(record).await?;
        self.learned.note_heard(&heard);
        Ok(heard)
    }

    fn may_send_beside(&self, order_id: &str, heard: Heard) -> bool {
        let Some(order) = self.cart().order(order_id) else { return true };
        match heard {
            Heard::Answer { .. } => true,
            // Only another request under the same key can fetch that response.
            Heard::NeedsResponse => self.cart().key_still_covers(order, self.turn.slot.seen_at),
            Heard::Nothing => order.is_marked,
        }
    }
}
