//! Payments that end on a provider's page.

use super::*;

on_both_databases! {
    async fn a_page_that_nobody_pays_is_not_paid_once_it_has_closed(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let started = till.start(1, "a").await;
        assert_eq!(started.payment().unwrap().field("redirectUrl"), Some(json!(till.fake.pages()[0].url)));
        assert!(till.after(HOUR * 23).await.is_empty());
        assert_eq!(till.confirm().await, "started order_1 x1");
        assert_eq!(till.after(HOUR + MINUTE).await, ["not paid"]);
        assert!(till.after(DAY * 14).await.is_empty() && till.journal.open_carts().await.unwrap().is_empty());
        assert_eq!(till.charges(), NO_MONEY);
    }

    async fn recovery_finds_a_shopper_who_paid_and_never_came_back(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.complete_page("order_1");
        assert_eq!(till.after(MINUTE / 2).await, ["paid order_1 x1"]);
        assert_eq!((till.sent().len(), till.charges()), (1, vec!["order_1 a".into()]));
    }

    async fn a_2xx_that_tells_of_a_failure_is_never_paid(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"].as_str() {
            Some("a") => Reply::new(StatusCode::CREATED, json!({ "status": "declined" })),
            Some("b") => Reply::new(StatusCode::OK, json!({ "error": "declined" })),
            _ => usual,
        });
        for (card, order) in [("a", "order_1"), ("b", "order_2")] {
            till.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
            assert_eq!(till.tap(1, card).await, format!("started {order} x1"));
            till.fake.cancel_order(order, StatusCode::GONE);
            assert_eq!(till.confirm().await, "declined");
        }
        till.start(1, "good").await;
        till.fake.complete_page("order_3");
        assert_eq!((till.confirm().await, till.charges()), ("paid order_3 x1".into(), vec!["order_3 good".into()]));
    }

    async fn a_reload_a_second_tab_and_a_restart_get_the_same_page(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let (first, tab) = tokio::join!(till.start(1, "a"), till.start(1, "b"));
        let reload = till.start(1, "a").await;
        let till = till.restarted().await;
        for again in [tab, reload, till.start(1, "c").await] {
            assert_eq!((again.id(), again.payment()), (first.id(), first.payment()));
        }
        assert_eq!((till.fake.pages().len(), till.sent().len(), till.charges().len()), (1, 1, 0));
    }

    async fn a_late_callback_for_a_card_that_failed_reopens_nothing(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.fail_page("order_1");
        assert_eq!(till.confirm().await, "declined");
        till.start(1, "b").await;
        assert_eq!(till.confirm().await, "started order_2 x1");
        till.fake.complete_page("order_2");
        assert_eq!([till.confirm().await, till.confirm().await, till.tap(1, "c").await], ["paid order_2 x1"; 3]);
        assert_eq!((till.fake.pages().len(), till.charges()), (2, vec!["order_2 b".into()]));
    }

    async fn an_edit_gets_a_page_only_after_the_open_one_is_abandoned(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let first = till.start(1, "a").await;
        assert_eq!(till.tap(2, "a").await, "started earlier order_1 x1");
        assert_eq!(till.abandon(first.id()).await, "unpaid");
        assert_eq!(till.tap(2, "a").await, "started order_2 x2");

        // A stale tab.
        assert_eq!(till.abandon(first.id()).await, "started order_2 x2");
        till.fake.complete_page("order_2");
        assert_eq!((till.later().await, till.charges()), (vec!["paid order_2 x2".into()], vec!["order_2 a".into()]));
    }

    async fn abandon_finds_a_payment_that_has_just_been_made(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let started = till.start(1, "a").await;
        till.fake.complete_page("order_1");
        assert_eq!([till.abandon(started.id()).await, till.tap(1, "b").await], ["paid order_1 x1"; 2]);
        assert_eq!(till.charges(), ["order_1 a"]);
    }

    async fn a_payment_that_failed_is_reported_if_it_is_paid_after_all(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.fake.fail_page("order_1");
        assert_eq!(till.later().await, ["not paid"]);
        till.fake.complete_page("order_1");
        assert_eq!((till.after(HOUR * 12).await, till.charges().len()), (vec!["paid order_1 x1".into()], 1));
    }

    async fn an_abandoned_page_that_is_paid_too_is_reported_beside_the_payment(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        till.start(2, "b").await;
        till.fake.complete_page("order_2");
        assert_eq!(till.confirm().await, "paid order_2 x2");
        till.fake.complete_page("order_1");

        let events = till.events_after(A_QUIET_WHILE).await;
        assert_eq!(reported(&events), ["paid order_2 x2", "review PaidTwice"]);
        assert!(matches!(&events[1], Event::NeedsReview(it) if it.order_ids() == ["order_2", "order_1"]));
        assert_eq!(till.charges(), ["order_2 b", "order_1 a"]);
    }

    async fn the_same_request_fetches_a_page_that_a_kill_has_lost(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.kill_after_the_work("a").await;
        let till = till.restarted().await;
        assert!(till.after(MINUTE).await.is_empty());
        assert_eq!(till.tap(1, "a").await, "started order_1 x1");
        assert_eq!((till.fake.pages().len(), till.charges().len()), (1, 0));
    }

    async fn new_cards_every_minute_get_a_new_page_once_the_lost_one_is_quiet(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.kill_after_the_work("lost").await;
        for minute in 1..15 {
            till.fake.advance_clock(MINUTE);
            assert_eq!(till.tap(1, &format!("card {minute}")).await, "pending");
        }
        till.fake.advance_clock(MINUTE * 2);
        assert_eq!(till.tap(1, "last").await, "started order_2 x1");
        till.fake.complete_page("order_2");
        assert_eq!((till.fake.pages().len(), till.charges()), (2, vec!["order_2 last".into()]));
    }
}
