//! `confirm`, `abandon` and `confirm_order`: they look a cart's orders up, and send nothing.

use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Conflict, Error, ErrorKind};

use super::context::Context;
use super::lookup::unanswered;
use super::outcome::{Outcome, ThisCall};
use super::record::{App, Cart, Heard};
use super::rounds::RoundResult;
use crate::slot::Slot;

pub(super) const CONFIRMING: &str = "confirming a cart";

/// One call that only looks.
pub(super) struct Visit {
    context: Context,
    slot: Slot<Cart>,
    learned: ThisCall,
}

impl Visit {
    pub(super) fn new(context: Context) -> Self {
        Self { slot: context.slot(), context, learned: ThisCall::default() }
    }

    pub(super) async fn confirm(mut self) -> Result<Outcome, Error> {
        let looked = async {
            let app = self.open(|_, _| {}).await?;
            self.share_a_round(app).await
        };
        let looked = looked.await;
        self.outcome(looked)
    }

    pub(super) async fn abandon(mut self, payment_id: &str) -> Result<Outcome, Error> {
        let looked = match self.open(|cart, now| cart.last_activity = now).await {
            Ok(app) => match self.slot.seen().order_started_as(payment_id) {
                Some(order) => self.look_up_and_abandon(app, order.id.clone()).await,
                None if self.slot.seen().is_paid() => Ok(()),
                None => {
                    let cause = Cause::invalid_request("the cart has no payment of this id");
                    return Err(
                        Failure::new(CONFIRMING, cause).judge(self.slot.seen().may_be_paid())
                    );
                }
            },
            Err(cause) => Err(cause),
        };
        self.outcome(looked)
    }

    /// Whether the cart has orders, and is of this call's store key.
    pub(super) async fn is_of_its_store(&mut self) -> Result<bool, Cause> {
        let app = self.fetch_store_key().await?;
        let cart = self.slot.read().await?;
        Ok(!cart.orders.is_empty() && cart.is_of(&app.owner))
    }

    /// Has recovery look this order up a little later, whichever store's the cart is.
    pub(super) async fn recheck_later(&mut self, order_id: &str) -> Result<(), Cause> {
        let id = order_id.to_owned();
        let recheck = move |cart: &mut Cart, now| {
            cart.recheck_later(&id, now);
            Ok(())
        };
        match self.slot.update(recheck).await {
            Err(cause) if !self.slot.is_damaged() => Err(cause),
            _ => Ok(()),
        }
    }

    /// `None` unless the cart is of this store and has this order.
    pub(super) async fn confirm_order(mut self, order_id: &str) -> Result<Option<Outcome>, Error> {
        let cart = match self.slot.read().await {
            Ok(cart) => cart,
            Err(cause) => return self.outcome(Err(cause)).map(Some),
        };
        if cart.order(order_id).is_none() {
            return Ok(None);
        }
        let looked = match self.fetch_store_key().await {
            Ok(app) if !cart.is_of(&app.owner) => return Ok(None),
            Ok(app) => self.share_a_round(app).await,
            Err(cause) => Err(cause),
        };
        match self.outcome(looked) {
            // It was erased meanwhile, or marked as paid by an order that the journal has lost.
            Err(error) if error.conflict() == Some(Conflict::AlreadyPaid) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn fetch_store_key(&mut self) -> Result<App, Cause> {
        let app = self.context.payments.app(&self.context.shop, None).await?;
        self.learned.owner = Some(app.owner.clone());
        Ok(app)
    }

    /// Reads the cart, and ends the turn of a sender that has gone. `note` changes it further.
    async fn open(&mut self, note: fn(&mut Cart, u64)) -> Result<App, Cause> {
        let app = match self.fetch_store_key().await {
            Ok(app) => app,
            Err(cause) => return self.slot.read().await.and(Err(cause)),
        };
        let opener = app.clone();
        let open = move |cart: &mut Cart, now| {
            let is_anothers_turn = cart.senders.is_busy(now) && !cart.is_of(&opener.owner);
            if cart.exists() && !is_anothers_turn {
                cart.open_for_shopper(&opener, now)?;
                note(cart, now);
            }
            Ok(())
        };
        self.slot.update(open).await?;
        Ok(app)
    }

    async fn share_a_round(&mut self, app: App) -> Result<(), Cause> {
        let cart = self.slot.seen();
        if !cart.is_of(&app.owner) || cart.lookup_requests(0, |_| true).is_empty() {
            return Ok(());
        }
        let journal = self.context.journal();
        let key = (self.context.name.to_string(), app.owner.short_fingerprint());
        let context = self.context.clone();
        let round = async move { look_up_all(&context, &mut context.slot(), app, None).await };
        let heard = journal.rounds.join(key, &journal.clock, round).await;
        self.slot.read().await?;
        self.note(heard?)
    }

    async fn look_up_and_abandon(&mut self, app: App, order_id: String) -> Result<(), Cause> {
        let heard = look_up_all(&self.context, &mut self.slot, app, Some(order_id)).await?;
        self.note(heard)
    }

    /// Fails if an order that had to answer has not.
    fn note(&mut self, heard: Vec<(String, Heard)>) -> Result<(), Cause> {
        self.learned.note_heard(&heard);
        let mut orders = heard.iter().filter_map(|(id, _)| self.slot.seen().order(id));
        match orders.all(|order| self.learned.knows(order)) {
            true => Ok(()),
            false => Err(unanswered()),
        }
    }

    fn outcome(&self, looked: Result<(), Cause>) -> Result<Outcome, Error> {
        match looked.err().map(|cause| Failure::new(CONFIRMING, cause)) {
            Some(failure) if self.slot.is_damaged() => {
                Ok(Outcome::out_of_touch(&self.slot, failure))
            }
            Some(failure) if failure.kind() == ErrorKind::Storage => Err(failure.judge(true)),
            failure => Outcome::of(&self.slot, &self.learned, failure),
        }
    }
}

/// Asks about each order that is not known to be paid, and records the answers. The payment of the
/// `abandoned` order is given up in the same commit, if that order has answered.
async fn look_up_all(
    context: &Context,
    slot: &mut Slot<Cart>,
    app: App,
    abandoned: Option<String>,
) -> RoundResult {
    let opener = app.clone();
    let open = move |cart: &mut Cart, now| Ok(cart.exists() && cart.open_for(&opener, now));
    if !slot.update(open).await? {
        return Ok(Vec::new());
    }
    let answers = context.look_up(slot.seen().lookup_requests(slot.seen_at, |_| true)).await;
    let record = move |cart: &mut Cart, now| {
        if !cart.is_of(&app.owner) {
            return Ok(Vec::new());
        }
        let heard = cart.record_answers(&answers, now);
        for (order_id, heard) in &heard {
            if Some(order_id) == abandoned.as_ref() && matches!(heard, Heard::Answer { .. }) {
                cart.abandon(order_id);
            }
        }
        Ok(heard)
    };
    slot.update(record).await
}
