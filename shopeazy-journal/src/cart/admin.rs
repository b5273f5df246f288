//! What a person does with carts.

use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_core::__private::Cause;
use shopeazy_core::__private::journal::Failure;
use shopeazy_core::Error;

use super::record::{Cart, CartState, PaymentState, Subject};
use crate::format::Record;
use crate::journal::Journal;
use crate::lease::Leased;
use crate::name::check_name;
use crate::slot::Slot;
use crate::status::{Reason, Stage, Status};
use crate::store::{Guess, Key, OpenRows, Row, Table};

const MARKING: &str = "marking a cart";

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

    /// Says that this order of the cart was paid, as a person has found at ShopEazy. Recovery then
    /// reports the cart as `Paid`, and `pay` charges nothing.
    ///
    /// Under review for [`Unexplained`](Reason::Unexplained) or [`HeldByOnce`](Reason::HeldByOnce), it may
    /// be an order that the journal does not have. No event follows then, so put the payment in your
    /// own records. On a cart that is paid already, it ends the watch of orders whose lookups have
    /// failed for a day.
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
    /// # Errors
    ///
    /// [`InvalidRequest`](crate::ErrorKind::InvalidRequest) for a bad name, and with
    /// [`InDoubt`](crate::Conflict::InDoubt) while the cart is among the [open ones](Self::open_carts),
    /// usually for a day after its last payment. [`Storage`](crate::ErrorKind::Storage).
    pub async fn erase(&self, cart: impl AsRef<str>) -> Result<bool, Error> {
        self.change_cart("erasing a cart", cart.as_ref(), |cart, _| cart.erase()).await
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
    let Ok(mut cart) = Cart::from_row(row) else {
        let status = Status::new(name, Stage::NeedsReview, Duration::ZERO);
        return Status { reason: Some(Reason::Unreadable), may_be_paid: true, ..status };
    };
    cart.end_lapsed_turn(now);
    let (stage, review) = match cart.state {
        CartState::Paid(_) => (Stage::Paid, None),
        CartState::UnderReview(reason) => (Stage::NeedsReview, Some(reason)),
        CartState::Started => (Stage::Started, None),
        _ if cart.senders.is_busy(now) => (Stage::Running, None),
        CartState::InDoubt => (Stage::InDoubt, None),
        CartState::Unpaid => (Stage::NotPaid, None),
    };
    let unacknowledged_review = cart.notices.iter().find_map(|notice| match notice.subject {
        Subject::PaidTwice(_) => Some(Reason::PaidTwice),
        Subject::Review(reason) => Some(reason),
        Subject::Paid | Subject::NotPaid => None,
    });
    let is_awaited = |payment| matches!(payment, PaymentState::InDoubt | PaymentState::Started);
    let age = |since| Duration::from_secs(now.saturating_sub(since));
    Status {
        order_ids: cart.order_ids(),
        reason: review.or(unacknowledged_review),
        is_unacknowledged: !cart.notices.is_empty(),
        may_be_paid: cart.may_be_paid(),
        awaits_payment: cart.sending.is_some()
            || cart.orders.iter().any(|it| is_awaited(it.payment)),
        time_in_state: age(cart.since),
        store_key_fingerprint: cart.owner.and_then(|seal| seal.fingerprint),
        last_response: cart.last_response,
        ..Status::new(name, stage, age(cart.created))
    }
}
