//! Lookups that fail, hang or panic.

use super::*;

on_both_databases! {
    async fn a_charge_that_no_lookup_can_see_is_not_abandoned_or_made_again(rig: Rig) {
        let till = Till::at(rig).await;
        till.set_lookups_down(true);
        let started = till.start(1, "first").await;
        for wait in [Duration::ZERO, HOUR * 25] {
            assert!(till.after(wait.min(MINUTE)).await.is_empty());
            till.fake.advance_clock(wait);
            till.abandon(started.id()).await;
            assert!(["pending", "review LookupsFailing"].contains(&&*till.tap(1, "second").await));
        }
        till.set_lookups_down(false);
        assert_eq!((till.tap(1, "second").await, till.sent()), ("paid order_1 x1".into(), vec!["first".into()]));
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn nothing_is_sent_until_a_payment_in_doubt_has_been_looked_up(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        till.set_lookups_down(true);
        till.fake.advance_clock(HOUR * 25);
        let pending = pending(till.try_tap(2, "second").await);
        assert_eq!((pending.error().map(Error::kind), pending.input()), (Some(ErrorKind::Lookup), Some(&basket(1))));
        assert_eq!((till.fake.requests().len(), till.charges()), (2, vec!["order_1 first".into()]));
    }

    async fn refusals_of_recoverys_lookups_give_no_false_result(rig: Rig) {
        let till = Till::at(rig).await;
        for cart in 0..9 {
            till.kill(&cart.to_string(), "good", Fault::Slow(Duration::from_secs(10))).await;
        }
        let refusals = [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN, StatusCode::NOT_FOUND];
        // All of them, then a third, then none.
        for (refused, found) in [(9, 0), (3, 6), (0, 3)] {
            for status in refusals.into_iter().cycle().take(refused) {
                till.fake.inject_at(route::READ_ORDER, Fault::Reject(status));
            }
            let events = till.later().await;
            assert!(events.len() == found && events.iter().all(|it| it.starts_with("paid")), "{events:?}");
        }
        assert_eq!((till.journal.open_carts().await.unwrap().len(), till.charges().len()), (0, 9));
    }

    async fn two_days_of_failures_need_review_and_then_end_with_no_person(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("charged").await;
        till.kill("other", "lost", Fault::LoseRequest).await;
        till.set_lookups_down(true);
        let mut events = Vec::new();
        for _ in 0..8 {
            events.extend(till.after(HOUR * 6).await);
        }
        assert_eq!((events, till.tap(1, "second").await), (vec!["review LookupsFailing".into(); 2], "review LookupsFailing".into()));
        till.set_lookups_down(false);
        assert_eq!(till.after(HOUR + MINUTE).await, ["paid order_1 x1", "not paid"]);
        assert_eq!(till.charges(), ["order_1 charged"]);
    }

    async fn a_lookup_that_hangs_or_panics_harms_no_other_cart(rig: Rig) {
        let till = Till::at(rig).await;
        for cart in ["hangs", "panics", "works"] {
            till.kill(cart, "good", Fault::Slow(Duration::from_secs(10))).await;
        }
        let payments = till.journal.payments(|lookup: Lookup| async move {
            match lookup.cart() {
                "hangs" => std::future::pending().await,
                "panics" => panic!("on purpose"),
                _ => shopeazy_fake::look_up(lookup).await,
            }
        });
        till.fake.advance_clock(MINUTE);
        let mut recovery = payments.recovery(&till.shop);
        assert_eq!(recovery.next().await.cart(), "works");
        let tap = async |cart| payments.checkout(&till.shop, cart).retry(&quick()).pay(&basket(1), &with("new")).await;
        assert_eq!([shown(&tap("panics").await.unwrap()), shown(&tap("new").await.unwrap())], ["pending", "paid order_4 x1"]);
        assert_eq!(till.charges().len(), 4);
    }

    async fn a_lookup_that_needs_the_response_gets_it_by_a_resend(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let payments = till.journal.payments(|lookup: Lookup| async {
            if lookup.payment().is_none() { Ok(Standing::NeedsResponse) } else { shopeazy_fake::look_up(lookup).await }
        });
        let tap = async |cart, card| shown(&payments.checkout(&till.shop, cart).retry(&quick()).pay(&basket(1), &with(card)).await.unwrap());

        // Within one call, and after a decline, which did nothing.
        assert_eq!(tap("lost", EMPTY).await, "declined");
        till.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
        assert_eq!(tap("lost", "a").await, "started order_1 x1");

        // After a kill, and long after the quiet period.
        till.kill("killed", "a", Fault::Slow(SECOND)).await;
        till.kill("too late", "a", Fault::Slow(SECOND)).await;
        till.fake.advance_clock(HOUR * 22);
        assert_eq!([tap("killed", "b").await, tap("killed", "a").await], ["pending", "started order_2 x1"]);
        till.fake.advance_clock(HOUR * 2);
        let sent = till.sent().len();
        assert_eq!((tap("too late", "a").await, till.sent().len()), ("pending".into(), sent));
        assert_eq!((till.fake.pages().len(), till.charges().len()), (3, 0));
    }

    async fn a_lookup_that_lags_lets_a_cart_pay_twice_and_the_app_is_told(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.lag_lookups(MINUTE * 5);
        assert_eq!(till.abandon(till.start(1, "a").await.id()).await, "unpaid");
        till.start(1, "b").await;
        assert_eq!(till.later().await, ["paid order_1 x1", "review PaidTwice"]);
        assert_eq!(till.charges(), ["order_1 a", "order_2 b"]);
    }

    async fn no_lookup_takes_the_rate_limit_that_a_resend_has_waited_for(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        let before = till.lookups();
        for _ in 0..3 {
            till.fake.inject_at(route::PAY_ORDER, Fault::RateLimit(Duration::ZERO));
        }
        assert_eq!(till.tap(1, "b").await, "started order_2 x1");
        assert_eq!((till.lookups() - before, till.sent().len()), (2, 5), "one before the order, and one after the 2xx");
    }
}
