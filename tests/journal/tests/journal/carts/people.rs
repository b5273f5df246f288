//! Statuses and marks.

use super::*;

on_both_databases! {
    async fn a_person_settles_a_cart_whose_lookups_fail_for_good(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        till.set_lookups_down(true);
        assert!(till.later().await.is_empty());
        let status = till.journal.cart_status(CART).await.unwrap().unwrap();
        assert!(status.state() == Stage::InDoubt && status.may_be_paid() && status.time_in_state() >= A_QUIET_WHILE);
        assert_eq!(status.store_key_fingerprint().map(str::len), Some(8));

        assert_eq!(till.after(HOUR * 25).await, ["review LookupsFailing"]);
        assert_eq!(till.confirm().await, "review LookupsFailing");
        let open = till.journal.open_carts().await.unwrap();
        assert_eq!((open[0].reason(), open[0].order_ids()), (Some(Reason::LookupsFailing), &["order_1".to_owned()][..]));
        till.not_sent(till.journal.mark_paid(CART, "order_9"), "not one of").await;
        till.not_sent(till.journal.mark_paid("cart-9", "order_1"), "no cart").await;
        till.journal.mark_paid(CART, "order_1").await.unwrap();
        assert_eq!(till.after(Duration::ZERO).await, ["paid order_1 x1"]);
        assert!(paid(till.try_tap(1, "second").await).payment().is_none());
        till.not_sent(till.journal.mark_not_paid(CART), "already paid").await;
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn a_mark_of_not_paid_lets_such_a_cart_pay(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.kill_after_the_work("first").await;
        till.set_lookups_down(true);
        assert_eq!(till.tap(2, "second").await, "pending");
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!((till.later().await, till.tap(2, "second").await), (vec!["not paid".into()], "started order_2 x2".into()));
        assert_eq!(till.charges(), NO_MONEY);
    }

    async fn a_lookup_overrules_a_wrong_mark_of_not_paid(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        till.journal.mark_not_paid(CART).await.unwrap();
        assert_eq!(till.later().await, ["not paid"]);
        assert_eq!((till.tap(1, "second").await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 first".into()]));
    }

    async fn an_action_that_is_marked_as_done_is_never_sent_again(rig: Rig) {
        rig.fake.inject(Fault::FailAfterWork(StatusCode::BAD_GATEWAY));
        rig.order().await.unwrap_err();
        let status = rig.journal.status(ORDER).await.unwrap().unwrap();
        assert_eq!((status.state(), status.http_status()), (Stage::InDoubt, Some(StatusCode::BAD_GATEWAY)));
        rig.not_sent(rig.journal.mark_done("a typo"), "no action").await;
        rig.journal.mark_done(ORDER).await.unwrap();
        assert!(rig.not_sent(rig.order(), "marked as done").await.conflict().is_some());
        rig.not_sent(rig.journal.finish(&rig.shop, ORDER, &quick()), "marked as done").await;
        assert_eq!(rig.journal.status(ORDER).await.unwrap().unwrap().state(), Stage::Done);
    }
}
