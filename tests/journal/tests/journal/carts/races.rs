//! Money that arrives, and functions of the app that fail, while something else is under way.

use std::sync::mpsc;

use storefront_client::Credentials;
use tests::log::Log;

use super::*;

impl Till {
    /// The page of `order_1` is open, and a person has marked its cart as not paid.
    async fn with_a_marked_page(rig: Rig) -> Self {
        let till = Self::with_pages(rig).await;
        till.start(1, "first").await;
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!(till.later().await, ["not paid"]);
        till
    }

    /// Its lookup asks the card provider, as the manual's second one does.
    fn asking_the_provider(&self) -> Payments {
        self.journal.payments(|lookup: Lookup| async {
            match lookup.payment() {
                None => Ok(Standing::NeedsResponse),
                Some(_) => shopeazy_fake::look_up(lookup).await,
            }
        })
    }

    /// The store key comes from a function, which fails while the flag is set.
    fn with_a_vault(&self, key: &'static str, is_down: &Arc<AtomicBool>) -> Client {
        let is_down = Arc::clone(is_down);
        let fetch = move || {
            let is_down = is_down.load(SeqCst);
            async move { if is_down { Err(std::io::Error::other("down")) } else { Ok(key) } }
        };
        self.shop.with_credentials(Credentials::from_fn(key, fetch)).unwrap()
    }

    /// Taps with a good card, and runs `meanwhile` between that payment's `fault` and its resend.
    async fn tap_around(&self, fault: Fault, meanwhile: impl Future<Output = ()>) -> Outcome {
        self.fake.inject_at(route::PAY_ORDER, fault);
        let (input, card, sent) = (basket(1), with("good"), self.sent().len());
        let pay = self.cart().retry(&patient()).pay(&input, &card);
        let meanwhile = async {
            self.has_sent(sent + 1).await;
            meanwhile.await;
            assert_eq!(self.sent().len(), sent + 1, "the resend was to come later");
        };
        tokio::join!(pay, meanwhile).0.unwrap()
    }

    async fn a_transfer_is_not_charged_again_after(&self, fault: Fault) {
        assert_eq!(self.tap(1, EMPTY).await, "declined");
        let transfer = async {
            self.fake.pay_by_transfer("order_1");
            assert_eq!(self.webhook("order_1").await, "paid order_1 x1");
        };
        let paid = paid(Ok(self.tap_around(fault, transfer).await));
        let (also_paid, events) = (paid.also_paid(), self.later().await);
        assert_eq!(
            self.charges(),
            ["order_1 transfer"],
            "also paid {also_paid:?}, events {events:?}"
        );
    }
}

on_both_databases! {
    async fn no_resend_after_a_429_once_the_journal_has_the_order_as_paid(rig: Rig) {
        Till::at(rig).await.a_transfer_is_not_charged_again_after(Fault::RateLimit(SECOND)).await;
    }

    async fn abandoning_after_a_restore_keeps_a_forgotten_second_page_the_only_charge(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let first = till.start(1, "first").await;
        till.database.run("CREATE TABLE backup AS SELECT * FROM shopeazy_journal_v3_carts").await;
        till.abandon(first.id()).await;
        till.start(1, "second").await;
        till.fake.complete_page("order_2");
        till.database.run("DELETE FROM shopeazy_journal_v3_carts; INSERT INTO shopeazy_journal_v3_carts SELECT * FROM backup").await;

        let till = till.restarted().await;
        assert!(till.confirm().await.starts_with("started"), "the first page is offered again");
        till.abandon(first.id()).await;
        drop(till.try_tap(1, "third").await);
        assert_eq!((till.fake.pages().len(), till.charges()), (2, vec!["order_2 second".into()]));
    }

    async fn no_resend_after_a_503_once_the_journal_has_the_order_as_paid(rig: Rig) {
        Till::at(rig).await.a_transfer_is_not_charged_again_after(Fault::KeyStoreDown).await;
    }

    async fn no_resend_after_a_429_once_the_journal_has_an_old_page_as_paid(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "first").await.id()).await;
        till.fake.use_payment_pages(false);
        let old_page = async {
            till.fake.complete_page("order_1");
            assert_eq!(till.webhook("order_1").await, "paid order_1 x1");
        };
        drop(till.tap_around(Fault::RateLimit(SECOND), old_page).await);
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn a_webhook_between_the_two_steps_of_a_rotation_loses_no_transfer(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        let new = till.shop.with_credentials("sez_pub_new").unwrap();
        till.fake.pay_by_transfer("order_1");
        assert!(till.payments.confirm_order(&new, "order_1").await.unwrap().is_none());
        assert_eq!(till.journal.inherit(&new, &till.shop).await.unwrap(), 1);
        till.fake.advance_clock(HOUR);
        let events = till.payments.recovery(&new).pass().await.unwrap();
        assert_eq!((reported(&events), till.charges()), (vec!["paid order_1 x1".into()], vec!["order_1 transfer".into()]));
    }

    async fn a_webhook_without_its_store_key_is_not_spent_on_another_stores_cart(rig: Rig) {
        let till = Till::at(rig).await;
        // Each store numbers its own orders, so store a's is `order_2` too.
        let mut is_first = true;
        till.fake.respond(route::CREATE_ORDER, move |_, usual| {
            if std::mem::take(&mut is_first) { usual.with_field("id", "order_2") } else { usual }
        });
        let is_down = Arc::<AtomicBool>::default();
        let (a, b) = (till.with_a_vault("sez_pub_a", &is_down), till.with_a_vault("sez_pub_b", &is_down));
        drop(till.payments.checkout(&a, "a").pay(&basket(1), &with(EMPTY)).await);
        assert_eq!(shown(&till.payments.checkout(&b, "b").pay(&basket(1), &with(EMPTY)).await.unwrap()), "declined");
        assert_eq!(till.journal.carts_of_order("order_2").await.unwrap(), ["a", "b"]);

        till.fake.pay_by_transfer("order_2");
        is_down.store(true, SeqCst);
        drop(till.payments.confirm_order(&b, "order_2").await.unwrap());
        is_down.store(false, SeqCst);
        till.fake.advance_clock(HOUR);
        let events = till.payments.recovery(&b).pass().await.unwrap();
        assert_eq!((reported(&events), till.charges()), (vec!["paid order_2 x1".into()], vec!["order_2 transfer".into()]));
    }

    async fn a_webhook_for_a_marked_order_outlasts_two_minutes_without_lookups(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!(till.later().await, ["not paid"]);
        till.fake.complete_page("order_1");
        till.set_lookups_down(true);
        let told = till.webhook("order_1").await;
        assert!(till.after(MINUTE * 2).await.is_empty());
        till.set_lookups_down(false);
        let events = [till.after(HOUR).await, till.after(DAY).await].concat();
        assert_eq!((events, till.charges()), (vec!["paid order_1 x1".into()], vec!["order_1 a".into()]), "the webhook got {told}");
    }

    async fn a_webhook_that_is_dropped_during_a_slow_lookup_still_has_recovery_ask(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, EMPTY).await;
        till.fake.pay_by_transfer("order_1");
        till.fake.inject_at(route::READ_ORDER, Fault::Slow(SECOND * 5));
        let lookups = till.lookups();
        let has_begun = async {
            while till.lookups() == lookups {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        tokio::select! {
            told = till.webhook("order_1") => panic!("it was to hang: {told}"),
            () = has_begun => {}
        }
        assert_eq!((till.after(HOUR).await, till.charges().len()), (vec!["paid order_1 x1".into()], 1));
    }

    async fn a_blocking_approve_holds_up_no_other_cart(rig: Rig) {
        let till = Till::at(rig).await;
        let shop = Client::builder("sez_pub_test").base_url(till.fake.url()).build().unwrap();
        let payments = till.journal.payments(shopeazy_fake::look_up);
        let ((entered, has_entered), (other_paid, has_other_paid)) = (mpsc::channel(), mpsc::channel());
        let has_other_paid = Mutex::new(has_other_paid);
        // It stands for a query of the app's own database, which is slow until the other cart has paid.
        let slow = payments.checkout(&shop, "slow").approve(move |_| {
            entered.send(()).unwrap();
            has_other_paid.lock().unwrap().recv_timeout(SECOND * 4).is_ok()
        });
        let slow = std::thread::spawn(move || slow.pay_blocking(&basket(1), &with("slow")).map(drop));
        has_entered.recv().unwrap();
        let began = std::time::Instant::now();
        paid(payments.checkout(&shop, "other").pay_blocking(&basket(1), &with("other")));
        let (took, _) = (began.elapsed(), other_paid.send(()));
        drop(slow.join().unwrap());
        assert_eq!(till.charges(), ["order_2 other", "order_1 slow"], "the other cart took {took:?}");
    }

    async fn a_debit_that_begins_after_a_mark_stops_a_second_payment(rig: Rig) {
        let till = Till::with_a_marked_page(rig).await;
        till.fake.leave_processing("order_1");
        let webhook = till.webhook("order_1").await;
        till.fake.use_payment_pages(false);
        let tap = till.tap(1, "second").await;
        till.fake.complete_page("order_1");
        let events = [till.after(HOUR).await, till.after(DAY).await, till.after(DAY * 20).await].concat();
        assert_eq!(till.charges(), ["order_1 first"], "webhook {webhook}, tap {tap}, events {events:?}");
    }

    async fn a_debit_that_begins_after_a_mark_is_watched_until_it_is_paid(rig: Rig) {
        let till = Till::with_a_marked_page(rig).await;
        till.fake.leave_processing("order_1");
        let webhook = till.webhook("order_1").await;
        till.after(HOUR).await;
        till.fake.complete_page("order_1");
        let events = [till.after(DAY).await, till.after(DAY * 20).await].concat();
        assert_eq!((events, till.charges().len()), (vec!["paid order_1 x1".into()], 1), "webhook {webhook}");
    }

    async fn no_resend_after_a_429_while_a_webhook_is_unanswered(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.fake.inject_at(route::PAY_ORDER, Fault::RateLimit(SECOND));
        let (input, card) = (basket(1), with("good"));
        let pay = till.cart().retry(&patient()).pay(&input, &card);
        let transfer = async {
            till.has_sent(2).await;
            till.fake.pay_by_transfer("order_1");
            // The same rate limit turns the webhook's lookup away.
            till.fake.inject_at(route::READ_ORDER, Fault::RateLimit(SECOND));
            let told = till.webhook("order_1").await;
            assert_eq!(till.sent().len(), 2, "the resend was to come later");
            told
        };
        let (outcome, webhook) = tokio::join!(pay, transfer);
        let (tap, events) = (shown(&outcome.unwrap()), till.later().await);
        assert_eq!(till.charges(), ["order_1 transfer"], "webhook {webhook}, tap {tap}, events {events:?}");
    }

    async fn no_second_payment_while_a_marked_orders_webhook_is_unanswered(rig: Rig) {
        let till = Till::with_a_marked_page(rig).await;
        till.fake.complete_page("order_1");
        till.fake.use_payment_pages(false);
        till.set_lookups_down(true);
        let (webhook, tap) = (till.webhook("order_1").await, till.tap(1, "second").await);
        assert_eq!(till.charges(), ["order_1 first"], "webhook {webhook}, tap {tap}");
    }

    async fn a_webhook_reopens_no_cart_of_a_store_that_has_left(rig: Rig) {
        let till = Till::at(rig).await;
        // Each store numbers its own orders, so the old store's is `order_2` too.
        let mut is_first = true;
        till.fake.respond(route::CREATE_ORDER, move |_, usual| {
            if std::mem::take(&mut is_first) { usual.with_field("id", "order_2") } else { usual }
        });
        let left = till.shop.with_credentials("sez_pub_left").unwrap();
        let not_yet = till.journal.payments(|_| async { Ok::<_, String>(Standing::NotYet) });
        drop(not_yet.checkout(&left, "old").pay(&basket(1), &with(EMPTY)).await);
        till.fake.advance_clock(DAY * 20);
        for event in not_yet.recovery(&left).pass().await.unwrap() {
            event.acknowledge().await.unwrap();
        }
        assert!(till.journal.open_carts().await.unwrap().is_empty());

        assert_eq!(till.tap(1, "good").await, "paid order_2 x1");
        assert_eq!(till.webhook("order_2").await, "paid order_2 x1");
        let events = [till.after(HOUR).await, till.after(DAY * 2).await].concat();
        let erased = till.journal.erase("old").await;
        assert_eq!((events, told(&erased)), (vec!["paid order_2 x1".into()], "Ok".into()));
    }

    async fn a_blocking_approve_that_outlasts_the_lease_is_paid_once(rig: Rig) {
        let payments = rig.journal.payments(shopeazy_fake::look_up);
        let cart = payments.checkout(&rig.shop, CART).approve(|_| {
            std::thread::sleep(SECOND * 8);
            true
        });
        let slow = tokio::task::spawn_blocking(move || cart.pay_blocking(&basket(1), &with("slow")));
        rig.has_had_requests(1).await;
        let twin = payments.checkout(&rig.shop, CART).pay(&basket(1), &with("twin")).await;
        let slow = slow.await.unwrap();
        assert_eq!(rig.cards().len(), 1, "{slow:?} {twin:?}");
    }

    async fn a_failed_lookup_puts_no_server_message_in_a_trace(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let shop = Client::builder("sez_pub_test").base_url(till.fake.url()).show_server_messages(true).build().unwrap();
        let cart = till.payments.checkout(&shop, CART);
        drop(cart.pay(&basket(1), &with("a")).await.unwrap());
        let (log, _capturing) = Log::capture();
        till.fake.refuse(route::READ_ORDER, StatusCode::FORBIDDEN, "forbidden", "bad token tok_SECRET");
        pending(cart.confirm().await);
        assert!(!log.text().contains("tok_SECRET"), "{}", log.text());
    }

    async fn a_decline_after_a_502_is_not_called_unpaid_and_another_card_pays(rig: Rig) {
        let till = Till::at(rig).await;
        let cart = till.asking_the_provider().checkout(&till.shop, CART).retry(&quick());
        till.fake.inject_at(route::PAY_ORDER, Fault::Reject(StatusCode::BAD_GATEWAY));
        // The 502 may have followed a charge, which this lookup cannot see.
        pending(cart.pay(&basket(1), &with(EMPTY)).await);
        till.fake.advance_clock(A_QUIET_WHILE);
        paid(cart.pay(&basket(1), &with("good")).await);
        assert_eq!(till.charges(), ["order_1 good"]);
    }

    async fn no_wait_is_promised_while_the_lookup_needs_a_lost_response(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let cart = till.asking_the_provider().checkout(&till.shop, CART).retry(&quick());
        till.kill_after_the_work("a").await;
        assert_eq!(pending(cart.confirm().await).in_doubt_for(), None);
        till.fake.advance_clock(A_QUIET_WHILE);
        pending(cart.pay(&basket(1), &with("b")).await);
        assert_eq!(till.charges(), NO_MONEY);
    }

    async fn an_unpaid_call_that_had_no_store_key_is_owed_no_event(rig: Rig) {
        let till = Till::at(rig).await;
        let shop = till.with_a_vault("sez_pub_test", &Arc::new(AtomicBool::new(true)));
        let told = till.payments.checkout(&shop, CART).retry(&quick()).pay(&basket(1), &with("a")).await;
        assert!(matches!(told, Ok(Outcome::Unpaid(_)) | Err(_)), "{told:?}");
        assert_eq!((till.later().await, till.charges()), (vec![], vec![]));
    }

    async fn no_resend_after_a_lost_request_once_the_journal_has_a_debit_as_processing(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(2, EMPTY).await;
        let debit = async {
            till.fake.leave_processing("order_1");
            assert_eq!(till.webhook("order_1").await, "processing order_1 x2");
        };
        drop(till.tap_around(Fault::LoseRequest, debit).await);
        assert_eq!(till.charges(), NO_MONEY);
    }
}
