//! The recipe that the manual of 0.1.1 taught, on the same cart.

use super::*;

on_both_databases! {
    async fn prune_does_not_free_a_cart_that_is_under_review_for_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.pay("first").await.unwrap();
        assert_eq!(shown(&till.tap(1, "second").await), "pending");
        till.fake.advance_clock(HOUR * 25);
        till.journal.prune(HOUR * 24).await.unwrap();
        assert_eq!(reported(&till.later().await), ["review HeldByOnce"]);
        let _ = till.tap(1, "second").await;
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn a_cart_that_once_has_paid_sends_nothing_and_needs_review(rig: Rig) {
        let till = Till::at(rig).await;
        till.pay("first").await.unwrap();
        assert_eq!((shown(&till.tap(1, "second").await), till.fake.requests().len()), ("pending".into(), 2));
        assert_eq!(reported(&till.later().await), ["review HeldByOnce"]);
    }

    async fn once_and_its_housekeeping_cannot_touch_a_cart(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        assert!(till.unfinished().await.is_empty() && !till.journal.forget(PAY).await.unwrap());
        assert!(till.journal.status(PAY).await.unwrap().is_none());
        till.not_sent(till.finish(), "nothing to resend").await;
        till.not_sent(till.journal.once(PAY, till.payment("second")), "another operation").await;
    }
}
