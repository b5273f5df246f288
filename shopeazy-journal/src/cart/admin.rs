//! What a person does with carts: finding them, reading their status, marking and erasing.

use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::{Error, ErrorKind};

use super::record::{Cart, CartState, PaymentState, PlacedOrder, Subject};
use crate::format::{Record, unsigned};
use crate::journal::Journal;
use crate::lease::Leased;
use crate::name::check_name;
use crate::slot::Slot;
use crate::status::{Reason, Stage, Status};
use crate::store::{Guess, Key, OpenRows, Query, Row, Table};

const MARKING: &str = "marking a cart";

/// What the index says of an order's id.
pub(super) struct FoundOrder {
    /// The carts that may have it.
    pub carts: Vec<String>,
    was_index_full: bool,
}

impl FoundOrder {
    /// Fails if an order that none of these carts has may yet be in another.
    pub(super) fn check_miss(&self) -> Result<(), Cause> {
        let why = "the order was not found, but the carts of 0.2 are still being indexed";
        if self.was_index_full { Ok(()) } else { Err(Cause::new(ErrorKind::Storage, why)) }
    }
}

impl Journal {
    /// The carts of all stores that are watched, under review or unacknowledged, oldest first.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn open_carts(&self) -> Result<Vec<Status>, Error> {
        let failed = |cause| Failure::outside_action("listing the carts", cause);
        let mut all = Vec::new();
        let mut open = OpenRows::new(&self.store, Table::Carts, i64::MAX);
        while let Some(page) = open.next_page().await.map_err(failed)? {
            let statuses = try_join_all(page.iter().map(|row| self.read_status(&row.name))).await;
            all.extend(statuses.map_err(failed)?.into_iter().flatten());
        }
        all.sort_by_key(|status| std::cmp::Reverse(status.age));
        Ok(all)
    }

    /// What the journal knows of a cart. `None` if it has no record.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn cart_status(&self, cart: impl AsRef<str>) -> Result<Option<Status>, Error> {
        let failed = |cause| Failure::outside_action("reading a status", cause);
        check_name(cart.as_ref()).map_err(failed)?;
        self.read_status(cart.as_ref()).await.map_err(failed)
    }

    /// The names of the carts, of any store, that have an order of this id. It is for support, when
    /// a shopper quotes an order. A cart that was erased or pruned no longer has its orders.
    ///
    /// # Errors
    ///
    /// [`Storage`](crate::ErrorKind::Storage) if the database fails, or if none is found while the
    /// carts of 0.2 are still being indexed.
    pub async fn carts_of_order(&self, order_id: impl AsRef<str>) -> Result<Vec<String>, Error> {
        let (order_id, failed) =
            (order_id.as_ref(), |cause| Failure::outside_action("finding an order", cause));
        let found = self.find_order(order_id).await.map_err(failed)?;
        let mut carts = Vec::new();
        for name in &found.carts {
            let mut slot = Slot::<Cart>::new(self, name);
            match slot.read().await {
                Ok(cart) if cart.order(order_id).is_none() => {}
                Err(cause) if !slot.is_damaged() => return Err(failed(cause)),
                _ => carts.push(name.clone()),
            }
        }
        if carts.is_empty() {
            found.check_miss().map_err(failed)?;
        }
        Ok(carts)
    }

    /// Says that this order of the cart was paid, as a person has found at ShopEazy. Recovery then
    /// reports the cart as `Paid`, and `pay` charges nothing.
    ///
    /// Under review for [`Unexplained`](Reason::Unexplained) or [`HeldByOnce`](Reason::HeldByOnce), or
    /// once the cart has met an order that the database had lost, it may be an order that the journal does not have. No event follows then, so put the payment in your
    /// own records. On a cart that is paid already, give the order that paid it: that ends the watch of
    /// any other order that needs review.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) if there is no such cart, the order is
    /// not one of its own, another of them is paid, or a call is running.
    /// [`Storage`](crate::ErrorKind::Storage).
    pub async fn mark_paid(
        &self,
        cart: impl AsRef<str>,
        order_id: impl AsRef<str>,
    ) -> Result<(), Error> {
        let order_id = order_id.as_ref().to_owned();
        let is_valid = check_name(&order_id).is_ok();
        let mark = move |cart: &mut Cart, now| match is_valid {
            true => cart.mark_paid(&order_id, now),
            false => Err(Cause::invalid_request("that is not an order's id")),
        };
        self.change_cart(MARKING, cart.as_ref(), mark).await
    }

    /// Says that none of the cart's orders was paid, as a person has found at ShopEazy. That ends every
    /// payment and its watch. Recovery then reports the cart as `NotPaid`, and **it can pay again**.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) if there is no such cart, it is paid, a
    /// call is running, or it has been [`Unexplained`](Reason::Unexplained) for less than the quiet
    /// period. [`Storage`](crate::ErrorKind::Storage).
    pub async fn mark_not_paid(&self, cart: impl AsRef<str>) -> Result<(), Error> {
        self.change_cart(MARKING, cart.as_ref(), Cart::mark_not_paid).await
    }

    /// Drops a cart's inputs and responses, and so its customer's details. Returns whether there was
    /// such a cart. A paid one leaves a marker, so that its name never pays again: `pay` then gives
    /// [`AlreadyPaid`](crate::Conflict::AlreadyPaid).
    ///
    /// It ends the watch of a payment that was given up, so slow money for that is not reported.
    ///
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and with
    /// [`InDoubt`](crate::Conflict::InDoubt) while the cart is under review, has an event that is not
    /// acknowledged, or has a page that may still be paid. [`Storage`](crate::ErrorKind::Storage).
    pub async fn erase(&self, cart: impl AsRef<str>) -> Result<bool, Error> {
        const ERASING: &str = "erasing a cart";
        let was_there = self.change_cart(ERASING, cart.as_ref(), |cart, _| cart.erase()).await?;
        let dropped = self.store.drop_deleted_data().await;
        dropped.map_err(|cause| Failure::outside_action(ERASING, cause))?;
        Ok(was_there)
    }

    pub(super) async fn find_order(&self, id: &str) -> Result<FoundOrder, Cause> {
        if check_name(id).is_err() {
            return Ok(FoundOrder { carts: Vec::new(), was_index_full: true });
        }
        // In this order, since the index may fill up between the two.
        let was_index_full = self.index_progress().await?.is_none();
        let listed = self.store.list(Table::Carts, Query::WithOrder { id: id.to_owned() }).await?;
        Ok(FoundOrder { carts: listed.into_iter().map(|row| row.name).collect(), was_index_full })
    }

    async fn change_cart<T: Send + Sync + 'static>(
        &self,
        activity: &'static str,
        name: &str,
        rule: impl Fn(&mut Cart, u64) -> Result<T, Cause> + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let failed = |cause| Failure::outside_action(activity, cause);
        check_name(name).map_err(failed)?;
        Slot::new(self, name).update(rule).await.map_err(failed)
    }

    async fn read_status(&self, name: &str) -> Result<Option<Status>, Cause> {
        let read = |row: &mut Option<Row>, now| (row.clone(), now);
        let (row, now) = self.edit(Key::new(Table::Carts, name), Guess::None, read).await?;
        Ok(row.map(|row| status(name, &row, now)))
    }
}

fn status(name: &str, row: &Row, now: u64) -> Status {
    let age = |since| Duration::from_secs(now.saturating_sub(since));
    let Ok(mut cart) = Cart::from_row(row) else {
        let status = Status::new(name, Stage::NeedsReview, Duration::ZERO);
        return Status { reason: Some(Reason::Unreadable), may_be_paid: true, ..status };
    };
    cart.end_lapsed_turn(now);
    let (stage, review) = match cart.state() {
        CartState::Paid => (Stage::Paid, cart.reviews.first().map(|review| review.reason)),
        CartState::UnderReview(reason) => (Stage::NeedsReview, Some(reason)),
        CartState::Processing => (Stage::Processing, None),
        CartState::Started => (Stage::Started, None),
        _ if cart.senders.is_busy(now) => (Stage::Running, None),
        CartState::InDoubt => (Stage::InDoubt, None),
        CartState::Unpaid => (Stage::NotPaid, None),
    };
    let unacknowledged_review = cart.events.iter().find_map(|event| match event.subject {
        Subject::PaidTwice(_) => Some(Reason::PaidTwice),
        Subject::Review(reason) => Some(reason),
        Subject::Paid | Subject::NotPaid => None,
    });
    let is_awaited = |order: &PlacedOrder| {
        order.hold.is_some()
            || matches!(order.payment, PaymentState::InDoubt | PaymentState::Started)
    };
    Status {
        order_ids: cart.order_ids(),
        order_states: cart.orders.iter().map(order_state).collect(),
        also_paid: cart.also_paid(),
        reason: review.or(unacknowledged_review),
        note: cart.review_note().map(String::from),
        overdue_by: age(unsigned(row.time)),
        is_unacknowledged: !cart.events.is_empty(),
        may_be_paid: cart.may_be_paid(),
        awaits_payment: cart.sending.is_some() || cart.orders.iter().any(is_awaited),
        time_in_state: age(cart.entered.1),
        store_key_fingerprint: cart.owner.and_then(|store| store.fingerprint),
        last_response: cart.last_response,
        ..Status::new(name, stage, age(cart.created))
    }
}

fn order_state(order: &PlacedOrder) -> &'static str {
    match (&order.hold, order.payment) {
        (Some(hold), _) if hold.note.is_some() => "flagged",
        (Some(_), _) => "processing",
        (None, PaymentState::None) => "unpaid",
        (None, PaymentState::InDoubt | PaymentState::DeclinedInPage) => "in doubt",
        (None, PaymentState::Started) => "started",
        (None, PaymentState::GivenUp) => "given up",
        (None, PaymentState::Closed) => "closed",
        (None, PaymentState::Over) => "over",
        (None, PaymentState::Paid) => "paid",
    }
}
