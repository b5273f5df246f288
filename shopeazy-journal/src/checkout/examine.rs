//! Recovery's work on one cart.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use shopeazy_core::__private::journal::{Owner, Said};
use shopeazy_core::__private::{Cause, Instant};
use shopeazy_core::{IdempotencyKey, RetryPolicy};
use storefront_client::Client;

use super::event::Event;
use super::question::{Question, TIME_TO_ASK};
use super::resend::Search;
use super::row::is_newer;
use crate::journal::Journal;
use crate::record::cart::{Cart, Due, Finding};
use crate::record::{Heard, Reason};
use crate::slot::{Slot, Step};
use crate::store::{Key, Row, Table};

struct Asked<'a> {
    slot: Slot<'a, Cart>,
    /// The cart's step and its count of questions, once this one was recorded.
    marks: (u64, u64),
    /// In seconds.
    quiet: u64,
    jitter: u64,
}

/// Does what is due, and gives the event if one is. `store` is `None` if its client could not be had.
pub(super) async fn examine(
    journal: &Journal,
    name: &str,
    store: Option<(Client, Owner)>,
    quiet: u64,
) -> Result<Option<Event>, Cause> {
    let question = store.as_ref().and_then(|(shop, _)| Question::new(shop));
    // One second for each number that was rounded down.
    let asking = question.as_ref().map_or(0, |question| question.time_to_end().as_secs() + 2);
    let (mut slot, owner) = (Slot::new(&journal.books, name), store.map(|(_, owner)| owner));
    let who = owner.clone();
    let take = move |cart: &mut Option<Cart>, now| {
        let due = cart.as_mut().and_then(|cart| cart.take_due(who.as_ref(), (quiet, asking), now));
        Ok(due.zip(cart.clone()).map_or(Step::Unchanged(None), |it| Step::Changed(Some((it, now)))))
    };
    let ((due, cart), now) = match slot.update(take).await {
        Ok(Some(due)) => due,
        Ok(None) => return Ok(None),
        Err(cause) if slot.is_out_of_touch() => return Err(cause),
        Err(_) => return unreadable(journal, name, quiet).await,
    };
    let (Due::Question { payment, control }, Some((mut question, owner))) =
        (&due, question.zip(owner))
    else {
        return Ok(Event::of(journal, name, &cart, matches!(due, Due::Stray)));
    };

    let age = Duration::from_secs(now.saturating_sub(payment.first_sent));
    let finding = question.ask(&owner, (&payment.key, age), control.as_ref()).await;
    let jitter = BuildHasherDefault::<DefaultHasher>::new().hash_one((name, now));
    let mut asked = Asked { slot, marks: (cart.step, cart.questions_asked()), quiet, jitter };
    let mut cart = asked.record(finding, question.heard).await?;
    if finding == Finding::Held && cart.is_some() {
        cart = asked.fetch(&payment.key, &owner).await?;
    }
    Ok(cart.and_then(|cart| Event::of(journal, name, &cart, false)))
}

/// By its row alone. A cart of a newer release is left to that release for a day.
async fn unreadable(journal: &Journal, name: &str, quiet: u64) -> Result<Option<Event>, Cause> {
    let take = move |rows: &mut [Option<Row>], now: u64| {
        let wait = |row: &Row| if is_newer(row) { quiet.max(24 * 3600) } else { quiet };
        let due =
            rows[0].as_mut().filter(|row| row.time.cast_unsigned().saturating_add(wait(row)) < now);
        due.map(|row| (row.revision, row.time) = (row.revision.wrapping_add(1), now.cast_signed()))
            .is_some()
    };
    let (is_due, _) = journal.books.edit(vec![Key::new(Table::Carts, name)], None, take).await?;
    Ok(is_due.then(|| Event::unreadable(journal, name)))
}

impl Asked<'_> {
    /// Gives the cart, unless it has changed since the question was recorded. Then what was found no
    /// longer counts.
    async fn record(
        &mut self,
        finding: Finding,
        heard: Option<Heard>,
    ) -> Result<Option<Cart>, Cause> {
        let ((step, number), quiet, jitter) = (self.marks, self.quiet, self.jitter);
        let record = move |cart: &mut Option<Cart>, now| {
            let Some(cart) = cart else { return Ok(Step::Unchanged(None)) };
            cart.end_question(number, finding, quiet, now);
            if cart.step != step {
                return Ok(Step::Changed(None));
            }
            cart.heard = heard.clone().or(cart.heard.take());
            cart.act_on(finding, (quiet, jitter), now);
            Ok(Step::Changed(Some(cart.clone())))
        };
        self.slot.update(record).await
    }

    /// A finished payment holds the key, so each resend can only be replayed or refused.
    async fn fetch(&mut self, key: &IdempotencyKey, owner: &Owner) -> Result<Option<Cart>, Cause> {
        let (policy, step) = (RetryPolicy::default().max_elapsed(TIME_TO_ASK), self.marks.0);
        let mut search = Search::new((key, owner), (&policy, Instant::now()), None);
        let mut finding = Finding::Review(Reason::Unexplained);
        loop {
            let next = search.next(&mut self.slot, move |cart| cart.step == step).await;
            let said = match next {
                Ok(Some(charged)) => charged.result.err().map(|judged| judged.said),
                Ok(None) => break,
                Err(cause) if self.slot.is_out_of_touch() => return Err(cause),
                Err(_) => return Ok(None),
            };
            if let Some(cart) = self.slot.last_seen()?.filter(|cart| cart.is_paid()) {
                return Ok(Some(cart.clone()));
            }
            match said {
                Some(Said::KeyReused) => {}
                // Perhaps for its headers, which another copy may have right.
                Some(Said::Refused) => finding = Finding::Nothing,
                _ => {
                    finding = Finding::Nothing;
                    break;
                }
            }
        }
        self.record(finding, None).await
    }
}
