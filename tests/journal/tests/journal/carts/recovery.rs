//! Shoppers who leave.

use super::*;

on_both_databases! {
    async fn a_payment_that_was_killed_is_reported_until_it_is_acknowledged(rig: Rig) {
        let till = Till::at(rig).await;
        // Its policy has no time limit.
        till.kill_after_the_work("first").await;
        assert_eq!(reported(&till.events_after(MINUTE).await), ["paid order_1 x1"]);
        assert!(till.events_after(MINUTE).await.is_empty());
        assert_eq!(till.after(MINUTE * 5).await, ["paid order_1 x1"]);
        assert!(till.later().await.is_empty());
        assert_eq!((till.sent().len(), till.charges().len()), (1, 1));
    }

    async fn a_process_that_died_with_the_lease_is_taken_over(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(HOUR));
        let (input, card) = (basket(1), with("first"));
        let mut paying = Box::pin(till.cart().retry(&quick().max_elapsed(Duration::MAX)).pay(&input, &card));
        tokio::select! {
            outcome = &mut paying => panic!("it was to hang: {outcome:?}"),
            () = till.has_sent(1) => {}
        }
        till.not_sent(till.journal.mark_not_paid(CART), "still running").await;
        // With its journal closed, the call can release nothing.
        let till = till.restarted().await;
        drop(paying);
        assert_eq!((till.after(MINUTE).await, till.charges().len()), (vec!["paid order_1 x1".into()], 1));
    }

    async fn a_payment_that_never_arrived_is_not_made(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        assert!(till.after(MINUTE * 14).await.is_empty());
        let events = till.events_after(MINUTE * 2).await;
        assert_eq!((reported(&events), till.sent().len()), (vec!["not paid".into()], 1));

        // That event is acknowledged only after the shopper has come back.
        assert_eq!(till.tap(1, "second").await, "paid order_2 x1");
        events[0].acknowledge().await.unwrap();
        assert_eq!((till.later().await, till.charges()), (vec!["paid order_2 x1".into()], vec!["order_2 second".into()]));
    }

    async fn a_cart_that_never_got_to_its_payment_is_reported_too(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.set_outage(true);
        assert_eq!(till.tap(1, "good").await, "pending, not charged");
        assert_eq!((till.later().await, till.sent().len()), (vec!["not paid".into()], 0));
    }

    async fn an_open_page_is_looked_up_about_thirty_times_in_its_day(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        // Steps that are short beside the pauses between lookups.
        let mut age = Duration::ZERO;
        while age < HOUR * 25 {
            let step = (age / 16).max(Duration::from_secs(5));
            till.after(step).await;
            age += step;
        }
        let lookups = till.fake.requests().len() - 2;
        assert!((20..=35).contains(&lookups) && till.charges().is_empty(), "{lookups}");
    }
}
