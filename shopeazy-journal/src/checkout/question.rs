//! Asking whether a key is held, without paying.
//!
//! A question is a payment for an order that cannot exist. A held key answers it with
//! `idempotency_key_reused`. A free key lets it run, fail and be forgotten.

use std::time::Duration;

use shopeazy_core::__private::journal::{Gate, Owner, Report, Said, Write};
use shopeazy_core::__private::{BoxFuture, Cause};
use shopeazy_core::{IdempotencyKey, RetryPolicy};
use storefront_client::Client;
use storefront_client::models::PayOrder;

use crate::record::cart::Finding;
use crate::record::{Heard, Reason};

/// The same in every replica and release, so that two questions are one request to the server.
const NO_SUCH_ORDER: &str = "shopeazy-journal-question-no-such-order";
/// For all the questions about one cart, and again for its resends.
pub(super) const TIME_TO_ASK: Duration = Duration::from_secs(60);

pub(super) struct Question {
    write: Write<()>,
    /// The last response under the payment's key.
    pub heard: Option<Heard>,
}

#[derive(Clone, PartialEq)]
enum Answer {
    /// With this status and code.
    Refused(u16, Option<String>),
    Other(Finding),
}

impl Question {
    /// Its time starts now.
    pub(super) fn new(shop: &Client) -> Option<Self> {
        let policy = RetryPolicy::default().max_attempts(1).max_elapsed(TIME_TO_ASK);
        let write =
            Write::take_checking(shop.orders().pay(NO_SUCH_ORDER, &PayOrder::new()).retry(&policy));
        Some(Self { write: write.ok()?, heard: None })
    }

    pub(super) fn time_to_end(&self) -> Duration {
        self.write.time_to_end()
    }

    /// A refusal shows a free key only if the server looks at keys first. So the same question goes
    /// under the `control`, a key that is known to be held, and then once more under `key`.
    pub(super) async fn ask(
        &mut self,
        owner: &Owner,
        (key, age): (&IdempotencyKey, Duration),
        control: Option<&IdempotencyKey>,
    ) -> Finding {
        let first = self.send(owner, key, age).await;
        if let Answer::Other(finding) = first {
            return finding;
        }
        let Some(control) = control else { return Finding::Review(Reason::CannotAsk) };
        let heard = self.heard.take();
        // Whatever its age: if the server has forgotten it, the cart only needs review.
        let controlled = self.send(owner, control, Duration::ZERO).await;
        self.heard = heard;
        match controlled {
            Answer::Other(Finding::Held) => {}
            Answer::Other(Finding::Review(reason)) => return Finding::Review(reason),
            refusal if refusal == first => return Finding::Review(Reason::CannotAsk),
            _ => return Finding::Nothing,
        }
        match self.send(owner, key, age).await {
            second if second == first => Finding::Free,
            Answer::Other(finding) => finding,
            Answer::Refused(..) => Finding::Nothing,
        }
    }

    async fn send(&mut self, owner: &Owner, key: &IdempotencyKey, age: Duration) -> Answer {
        let Report { facts, result, .. } = self.write.send(owner, (key, age), &mut Open).await;
        let Err(failure) = result else {
            return Answer::Other(Finding::Review(Reason::QuestionSucceeded));
        };
        let heard = Heard::of(&failure);
        self.heard = heard.clone().or(self.heard.take());
        Answer::Other(match heard {
            Some(Heard { status: 200..=299, .. }) => Finding::Review(Reason::QuestionSucceeded),
            Some(Heard { status, code, .. }) if failure.is_the_apis_refusal() => {
                return Answer::Refused(status, code);
            }
            _ if facts.said == Said::KeyReused => Finding::Held,
            _ if facts.is_unproven || facts.in_flight > 0 => Finding::Unanswered,
            _ => Finding::Nothing,
        })
    }
}

/// A question can do no harm, whatever has happened to the cart.
struct Open;

impl Gate for Open {
    fn before_send(&mut self) -> BoxFuture<'_, Result<(), Cause>> {
        Box::pin(async { Ok(()) })
    }
}
