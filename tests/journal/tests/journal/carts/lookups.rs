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
            assert!(["started order_1 x1", "pending"].contains(&&*till.tap(1, "second").await));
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
        let Ok(Outcome::Pending(error)) = till.try_tap(2, "second").await else { panic!() };
        assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::Lookup, true));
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
        assert_eq!((events, till.tap(1, "second").await), (vec!["review LookupsFailing".into(); 2], "pending".into()));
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

    async fn a_webhook_is_told_if_its_lookup_failed_and_recovery_will_not_make_it(rig: Rig) {
        let till = Till::at(rig).await;
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        till.fake.pay_by_transfer("order_1");
        till.set_lookups_down(true);
        let error = till.cart().confirm().await.unwrap_err();
        assert_eq!((error.kind(), error.advice()), (ErrorKind::Lookup, Retry));
        till.set_lookups_down(false);
        assert_eq!((till.confirm().await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 transfer".into()]));
    }
}
