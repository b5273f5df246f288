//! Shoppers who leave.

use super::*;

on_both_databases! {
    async fn a_tap_that_meets_only_a_question_is_pending(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("stale").await;
        till.fake.inject(Fault::Slow(Duration::from_mins(1)));
        assert!(till.later_for(&till.hasty()).await.is_empty());
        till.journal.mark_not_paid(CART).await.unwrap();
        let first = till.cart().pay(&basket(1), &with("new")).await;
        till.fake.advance_clock(Duration::from_mins(1));
        assert_eq!(shown(&till.tap(1, "new").await), "paid order_1 x1");
        assert!(matches!(first, Ok(Outcome::Pending(_))), "{first:?}");
    }

    async fn a_damaged_cart_in_doubt_gets_an_event(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        till.database.run("UPDATE shopeazy_journal_carts SET details = '{}'").await;
        till.fake.advance_clock(HOUR * 48);
        assert_eq!(reported(&till.later().await), ["review Unreadable"]);
    }

    async fn a_payment_that_was_killed_is_reported_until_it_is_acknowledged(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        assert!(till.journal.recovery(&till.shop).pass().await.unwrap().is_empty());
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
        assert!(till.journal.recovery(&till.shop).pass().await.unwrap().is_empty());
        till.later().await[0].acknowledge().await.unwrap();
        assert!(till.later().await.is_empty());
        assert_eq!((till.sent(), till.charges().len()), (["first", "?", "first"].map(String::from).into(), 1));
    }

    async fn a_payment_that_never_arrived_is_not_made(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        let events = till.later().await;
        assert_eq!(reported(&events), ["not paid"]);
        assert_eq!(till.sent(), ["first", "?", "?", "?"]);
        assert!(!till.database.carts().await.contains("orders.pay"), "a card is still stored");

        // That event is acknowledged only after the shopper has come back.
        assert_eq!(shown(&till.tap(1, "second").await), "paid order_1 x1");
        events[0].acknowledge().await.unwrap();
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
        assert_eq!(till.charges(), ["order_1 second"]);
    }

    async fn a_server_that_looks_for_the_order_first_cannot_be_asked(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.look_for_order_first(true);
        till.kill_before_it_arrives("first").await;
        assert_eq!((reported(&till.later().await), till.charges().len()), (vec!["review CannotAsk".into()], 0));
        till.kill_after_the_money_is_taken("second").await;
        assert_eq!(reported(&till.later().await), ["review CannotAsk"]);
        assert_eq!(shown(&till.tap(1, "third").await), "paid order_1 x1");
        assert_eq!(till.charges(), ["order_1 second"]);
    }

    async fn a_tap_while_recovery_asks_decides_by_itself(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("stale").await;
        till.fake.inject(Fault::Slow(A_WHILE));
        let tap = async {
            till.has_sent(2).await;
            till.journal.checkout(&till.shop, CART).pay(&basket(1), &with("new")).await.unwrap()
        };
        let (events, outcome) = tokio::join!(till.later(), tap);
        assert_eq!((reported(&events), shown(&outcome)), (vec![], "paid order_1 x1".into()));
        assert_eq!((till.charges(), till.sent().iter().filter(|it| *it == "stale").count()), (vec!["order_1 new".into()], 1));
    }

    async fn a_question_that_timed_out_does_not_send_the_old_card(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("stale").await;
        till.fake.inject(Fault::Slow(Duration::from_mins(1)));
        assert!(till.later_for(&till.hasty()).await.is_empty());
        assert_eq!(shown(&till.tap(1, "new").await), "pending");
        till.fake.advance_clock(Duration::from_mins(1));
        assert_eq!(shown(&till.tap(1, "new").await), "paid order_1 x1");
        assert_eq!((till.charges(), till.sent().iter().filter(|it| *it == "stale").count()), (vec!["order_1 new".into()], 1));
    }

    async fn an_error_that_is_not_the_apis_is_no_answer(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        let missing = StatusCode::NOT_FOUND;
        for fault in [Fault::ErrorPage(missing), Fault::HostError(missing), Fault::HostError(StatusCode::FORBIDDEN)] {
            till.fake.inject(fault);
            assert!(till.later().await.is_empty());
            till.fake.advance_clock(HOUR);
        }
        // Even one that looks like the API's is checked a second time.
        till.fake.inject(Fault::Reject(missing));
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
    }

    async fn a_question_that_succeeds_needs_review(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        till.fake.respond(route::PAY_ORDER, |_, _| Reply::new(StatusCode::OK, json!({})));
        assert_eq!(reported(&till.later().await), ["review QuestionSucceeded"]);
    }

    async fn a_paid_that_the_app_never_acknowledged_comes_again(rig: Rig) {
        let till = Till::at(rig).await;
        let _ = till.tap(1, "good").await;
        let events = till.later().await;
        assert_eq!((reported(&events), till.sent().len()), (vec!["paid order_1 x1".into()], 1));
        events[0].acknowledge().await.unwrap();
        assert!(till.later().await.is_empty());
    }

    async fn a_cart_that_never_got_to_its_payment_is_reported_too(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.set_outage(true);
        assert_eq!(shown(&till.tap(1, "good").await), "pending");
        assert_eq!((reported(&till.later().await), till.sent().len()), (vec!["not paid".into()], 0));
    }

    async fn a_request_that_is_later_than_the_quiet_period_still_pays_only_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("late").await;
        let key = till.fake.requests().pop().unwrap().key().unwrap().to_owned();
        till.later().await[0].acknowledge().await.unwrap();
        till.payment("late").idempotency_key(key).await.unwrap();
        for hours in [20, 5] {
            till.fake.advance_clock(HOUR * hours);
            assert_eq!(shown(&till.tap(1, "another").await), "pending");
            assert_eq!(reported(&till.later().await), ["review Unexplained"]);
        }
        assert_eq!(till.charges(), ["order_1 late"]);
    }

    async fn a_tap_in_a_kept_keys_last_hour_does_not_renew_it(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("late").await;
        let key = till.fake.requests().pop().unwrap().key().unwrap().to_owned();
        till.later().await[0].acknowledge().await.unwrap();
        till.payment("late").idempotency_key(key).await.unwrap();
        for hours in [22, 3] {
            till.fake.advance_clock(HOUR * hours);
            assert_eq!(shown(&till.tap(1, "another").await), "pending");
        }
        assert_eq!((reported(&till.later().await), till.charges().len()), (vec!["review KeyExpired".into()], 1));
    }

    async fn an_earlier_tap_that_pays_after_a_later_decline_is_found(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("earlier").await;
        let key = till.fake.requests().pop().unwrap().key().unwrap().to_owned();
        assert_eq!(shown(&till.tap(2, EMPTY).await), "declined");
        till.payment("earlier").idempotency_key(key).await.unwrap();
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
        assert_eq!(till.charges(), ["order_1 earlier"]);
    }

    async fn each_store_gets_its_own_carts_and_a_slow_one_holds_up_no_other(rig: Rig) {
        let till = Till::at(rig).await;
        let store = |cart: &str| till.shop.with_credentials(format!("sez_pub_{cart}")).unwrap();
        for cart in ["a", "b", "c"] {
            till.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
            let checkout = till.journal.checkout(&store(cart), cart).retry(&quick().max_attempts(1));
            let _ = checkout.pay(&basket(1), &with(cart)).await.unwrap();
        }
        assert!(till.later().await.is_empty());
        let mut recovery = till.journal.recovery_by(|cart: String| async move {
            match &*cart {
                "a" => std::future::pending().await,
                "b" => Err("no such store"),
                _ => Ok(store(&cart)),
            }
        });
        // Each of these is dropped midway.
        let event = loop {
            if let Ok(event) = tokio::time::timeout(Duration::from_micros(200), recovery.next()).await {
                break event;
            }
        };
        assert_eq!((event.cart(), reported(std::slice::from_ref(&event))), ("c", vec!["paid order_3 x1".into()]));

        till.fake.advance_clock(HOUR * 23);
        let strays = till.later().await;
        assert_eq!(reported(&strays), ["review OtherStore"; 3]);
        futures_util::future::try_join_all(strays.iter().map(Event::acknowledge)).await.unwrap();
        assert!(till.later().await.is_empty());
        assert_eq!(reported(&till.later_for(&store("c")).await), ["paid order_3 x1"]);
    }
}
