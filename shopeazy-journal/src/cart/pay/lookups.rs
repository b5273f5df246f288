//! The lookups of a call of `pay`.

use shopeazy_core::__private::{Cause, sleep};

use super::Sender;
use crate::cart::lookup::unanswered;
use crate::cart::record::{Answer, Cart, PlacedOrder};

impl Sender<'_> {
    /// Nothing is sent until each watched order has answered a lookup, so a failed one is retried by
    /// the policy. The orders that are `also_wanted` get one try. Fails unless the call may then send.
    ///
    /// The `unproven` order counts as watched, since this call's own request for it may have been done.
    pub(super) async fn look_up_until_answered(
        &mut self,
        unproven: Option<&str>,
        also_wanted: impl Fn(&PlacedOrder) -> bool,
    ) -> Result<(), Cause> {
        let must_answer = |order: &PlacedOrder| order.is_watched() || Some(&*order.id) == unproven;
        let mut tries = 0;
        loop {
            let answers = self
                .look_up(|order| must_answer(order) || (tries == 0 && also_wanted(order)))
                .await;
            let answered = answers.iter().filter(|answer| answer.standing.is_some());
            let answered = Vec::from_iter(answered.map(|answer| answer.question.order.id.clone()));
            let timing = self.app.timing;
            if !answers.is_empty() {
                let note = move |cart: &mut Cart, _, now| {
                    cart.note_answers(&answers, timing.redelivery(now), now);
                    Ok(())
                };
                self.turn.update(note).await?;
            }
            let cart = self.turn.slot.seen();
            cart.check_may_send(self.turn.keeper.sender)?;
            if cart.orders.iter().filter(|it| must_answer(it)).all(|it| answered.contains(&it.id)) {
                return Ok(());
            }
            tries += 1;
            sleep(self.began.pause_after(tries, &self.checkout.policy).ok_or_else(unanswered)?)
                .await;
        }
    }

    /// One try for each of these orders. Nothing is recorded.
    pub(super) async fn look_up(&self, is_wanted: impl Fn(&PlacedOrder) -> bool) -> Vec<Answer> {
        let (slot, checkout) = (&self.turn.slot, self.checkout);
        let questions = slot.seen().questions(slot.seen_at, is_wanted);
        checkout.payments.lookup.ask(&checkout.shop, &checkout.cart, questions).await
    }
}
