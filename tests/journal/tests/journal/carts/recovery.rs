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
        // Nothing polls this call's task any more, as if its process had died.
        let (died, is_dead) = tokio::sync::watch::channel(false);
        let journal = Journal::builder(&till.database.url).clock(till.fake.clock()).open().await.unwrap();
        let journal = journal.__spawning_by(move |mut task| {
            let mut is_dead = is_dead.clone();
            tokio::spawn(async move {
                futures_util::future::select(&mut task, Box::pin(is_dead.changed())).await;
                std::future::pending::<()>().await;
            });
        });
        let cart = journal.payments(shopeazy_fake::look_up).checkout(&till.shop, CART);
        tokio::select! {
            outcome = cart.retry(&quick().max_elapsed(Duration::MAX)).pay(&input, &card) => panic!("it was to hang: {outcome:?}"),
            () = till.has_sent(1) => died.send(true).unwrap(),
        }
        till.not_sent(till.journal.mark_not_paid(CART), "still running").await;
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

    async fn a_call_that_is_unpaid_is_owed_no_event(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.set_outage(true);
        let Ok(Outcome::Unpaid(Some(why))) = till.try_tap(1, "good").await else { panic!() };
        assert_eq!((why.advice(), why.may_have_applied()), (Retry, false));
        assert_eq!((till.later().await.len(), till.sent().len()), (0, 0));
    }

    async fn not_paid_waits_until_the_shopper_has_gone(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        assert!(till.after(MINUTE * 14).await.is_empty());
        assert_eq!(till.tap(1, EMPTY).await, "declined");
        assert!(till.after(MINUTE * 14).await.is_empty());
        assert_eq!(till.confirm().await, "declined", "a poll does not put it off");
        assert_eq!(till.after(MINUTE * 2).await, ["not paid"]);
    }

    async fn run_acknowledges_only_what_its_handler_has_recorded(rig: Rig) {
        let till = Till::at(rig).await;
        for cart in ["fails", "hangs", "panics", "works"] {
            paid(till.named(cart).pay(&basket(1), &with("good")).await);
        }
        let (calls, mut called) = tokio::sync::mpsc::unbounded_channel();
        let handler = move |event: Event| {
            calls.send(event.cart().to_owned()).unwrap();
            async move {
                match event.cart() {
                    "fails" => Err("on purpose"),
                    "hangs" => std::future::pending().await,
                    "panics" => panic!("on purpose"),
                    _ => Ok(()),
                }
            }
        };
        let recovery = tokio::spawn(till.payments.recovery(&till.shop).run(handler));
        for expected in [&["fails", "hangs", "panics", "works"][..], &["fails", "panics"]] {
            let mut carts = std::collections::BTreeSet::new();
            while carts.len() < expected.len() {
                carts.insert(called.recv().await.unwrap());
            }
            assert_eq!(Vec::from_iter(carts), expected);
            while till.journal.open_carts().await.unwrap().len() > 3 {
                tokio::time::sleep(A_WHILE / 60).await;
            }
            till.fake.advance_clock(MINUTE * 6);
        }
        recovery.abort();
    }

    async fn a_payment_goes_on_when_the_phone_hangs_up_and_close_waits_for_it(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.fake.inject_at(route::CREATE_ORDER, Fault::Slow(A_WHILE));
        let (input, card) = (basket(1), with("first"));
        tokio::select! {
            outcome = till.cart().pay(&input, &card) => panic!("it was to be slow: {outcome:?}"),
            () = till.has_had_requests(1) => {}
        }
        let till = till.restarted().await;
        assert_eq!(till.sent(), ["first"]);
        assert_eq!(till.start(1, "second").await.payment().unwrap().field("redirectUrl"), Some(json!(till.fake.pages()[0].url)));
        assert_eq!(till.fake.pages().len(), 1);
    }

    async fn a_closure_that_panics_harms_neither_its_own_cart_nor_another(rig: Rig) {
        let till = Till::at(rig).await;
        let cart = till.cart().approve(|_| panic!("on purpose"));
        let panicked = tokio::spawn(async move { cart.pay(&basket(1), &with("a")).await }).await;
        assert!(panicked.unwrap_err().is_panic());
        paid(till.named("other").pay(&basket(1), &with("b")).await);
        assert_eq!(till.tap(1, "c").await, "paid order_1 x1");
        assert_eq!(till.charges(), ["order_2 b", "order_1 c"]);
    }

    async fn an_open_page_is_looked_up_about_twenty_times_in_fourteen_days(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        // Steps that are short beside the pauses between lookups.
        let mut age = Duration::ZERO;
        while age < DAY * 16 {
            let step = (age / 16).max(Duration::from_secs(5));
            till.after(step).await;
            age += step;
        }
        let lookups = till.fake.requests().len() - 2;
        assert!((15..=22).contains(&lookups) && till.charges().is_empty(), "{lookups}");
        assert!(till.journal.open_carts().await.unwrap().is_empty());
    }
}
