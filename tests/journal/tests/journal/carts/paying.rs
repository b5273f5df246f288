//! Taps, edits and second cards.

use shopeazy_journal::MAX_ORDERS_PER_CART;

use super::*;

on_both_databases! {
    async fn a_declined_card_is_not_resent_for_a_holder_that_timed_out(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives(SOFT).await;
        assert_eq!(shown(&till.tap(1, SOFT).await), "declined");
        till.fake.inject(Fault::LoseAnswer);
        let cart = till.cart().retry(&quick().max_attempts(1));
        assert_eq!(shown(&cart.pay(&basket(1), &with(EMPTY)).await.unwrap()), "pending");
        till.say_reused();
        let _ = till.tap(1, "good").await;
        assert_eq!(till.charges(), ["order_1 good"], "{:?}", till.sent());
    }

    async fn outcome_is_not_the_decline_of_a_resend_while_the_last_tap_is_pending(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives(EMPTY).await;
        till.say_reused();
        till.fake.inject_all([Fault::Slow(Duration::ZERO), Fault::LoseAnswer, Fault::LoseAnswer]);
        let outcome = till.cart().retry(&quick().max_attempts(2)).pay(&basket(1), &with("good")).await.unwrap();
        assert_eq!((shown(&outcome), till.charges()), ("pending".into(), vec!["order_1 good".into()]));
        assert_eq!(shown(&till.cart().outcome().await.unwrap().unwrap()), "pending");
    }

    async fn an_input_that_could_not_be_reported_is_not_sent(rig: Rig) {
        let till = Till::at(rig).await;
        let line = OrderLine::new("item_456", 1).with_extra("quantity", 1.5);
        let input = NewOrder::new(vec![line], Customer::new("Sipho Dlamini"));
        till.not_sent(till.cart().pay(&input, &with("good")), "read back").await;
    }

    async fn an_edit_after_a_decline_pays_for_the_new_order(rig: Rig) {
        let till = Till::at(rig).await;
        assert!(till.cart().outcome().await.unwrap().is_none());
        assert_eq!(shown(&till.tap(1, EMPTY).await), "declined");
        let Some(Outcome::Declined(error)) = till.cart().outcome().await.unwrap() else { panic!() };
        assert_eq!((error.message(), till.later().await.len()), (Some("No funds"), 0));
        assert_eq!(shown(&till.tap(2, EMPTY).await), "declined");
        assert_eq!(shown(&till.tap(1, EMPTY).await), "declined");
        assert_eq!(shown(&till.tap(2, "good").await), "paid order_2 x2");
        assert_eq!(shown(&till.tap(3, "spare").await), "paid earlier order_2 x2");
        assert_eq!(shown(&till.cart().outcome().await.unwrap().unwrap()), "paid order_2 x2");
        assert_eq!((till.charges(), till.fake.ledger().orders.len()), (vec!["order_2 good".into()], 2));
    }

    async fn an_edit_after_a_payment_that_was_killed_is_paid_earlier(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        assert_eq!(shown(&till.cart().outcome().await.unwrap().unwrap()), "pending");
        assert_eq!(shown(&till.tap(2, "second").await), "paid earlier order_1 x1");
        assert_eq!(till.charges(), ["order_1 first"]);
        assert!(!till.database.carts().await.contains("orders.pay"), "a card is still stored");
    }

    async fn an_edit_after_a_payment_that_never_arrived_pays_with_the_new_card(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        assert_eq!(shown(&till.tap(2, "second").await), "paid order_2 x2");
        assert_eq!(till.charges(), ["order_2 second"]);
    }

    async fn a_twin_that_is_still_at_its_order_shares_the_decline(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject(Fault::KeyStoreDown);
        let (input, card) = (basket(1), with(SOFT));
        let later = async {
            till.has_had_requests(1).await;
            till.tap(1, SOFT).await
        };
        let (slow, quick) = tokio::join!(till.cart().retry(&patient()).pay(&input, &card), later);
        assert_eq!([shown(&slow.unwrap()), shown(&quick)], ["declined"; 2]);
        assert_eq!((till.sent().len(), till.later().await.len()), (1, 0));
    }

    async fn many_taps_with_many_cards_and_edits_pay_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_millis(100)));
        let tap = async |tap: u8| till.journal.checkout(&till.shop, CART).pay(&basket(tap % 3 + 1), &with(&(tap % 5).to_string())).await;
        let outcomes = futures_util::future::try_join_all((0..40).map(tap)).await.unwrap();
        let payments = till.fake.ledger().payments;
        assert!(payments.len() == 1 && outcomes.iter().all(|it| shown(it).contains(&payments[0].order_id)), "{outcomes:?}");
    }

    async fn an_old_order_is_placed_anew(rig: Rig) {
        let till = Till::at(rig).await;
        let _ = till.tap(1, EMPTY).await;
        till.fake.advance_clock(HOUR * 23);
        assert_eq!(shown(&till.tap(1, "good").await), "paid order_2 x1");
    }

    async fn err_is_for_a_cart_that_has_paid_nothing_and_a_call_that_will_not_help(rig: Rig) {
        let till = Till::at(rig).await;
        let pay = async |quantity| till.cart().pay(&basket(quantity), &with("good")).await;
        assert_eq!(pay(0).await.unwrap_err().advice(), FixRequest);
        till.fake.inject_at(route::PAY_ORDER, Fault::Reject(StatusCode::FORBIDDEN));
        assert!(!pay(1).await.unwrap_err().may_have_applied());
        assert!(till.later().await.is_empty());

        till.kill_before_it_arrives("first").await;
        let Ok(Outcome::Pending(error)) = pay(0).await else { panic!() };
        assert!(error.may_have_applied());
    }

    async fn a_bad_name_or_too_many_orders_send_nothing(rig: Rig) {
        let till = Till::at(rig).await;
        let (input, card) = (basket(99), with("good"));
        for (name, cause) in [("", "is empty"), ("a\0", "NUL"), (&"a".repeat(509), "limit of 508")] {
            till.not_sent(till.journal.checkout(&till.shop, name).pay(&input, &card), cause).await;
        }
        for quantity in (1..).take(MAX_ORDERS_PER_CART) {
            let _ = till.tap(quantity, EMPTY).await;
        }
        till.not_sent(till.cart().pay(&input, &card), "limit").await;
        assert_eq!(shown(&till.tap(1, "good").await), "paid order_1 x1");
    }

    async fn pay_with_builds_the_payment_and_recovery_resends_its_headers(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
        let pay = |order: &Order| till.shop.orders().pay(&order.id, &with("good")).header("x-order", &order.id);
        let outcome = till.cart().retry(&quick().max_attempts(1)).pay_with(&basket(1), pay).await;
        assert_eq!(shown(&outcome.unwrap()), "pending");
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
        assert_eq!(till.fake.requests().pop().unwrap().header("x-order"), Some("order_1"));
    }

    async fn a_stale_reopen_leaves_the_next_payment(rig: Rig) {
        let till = Till::at(rig).await;
        let (first, twin) = (paid(till.tap(1, "first").await), paid(till.tap(1, "first").await));
        first.reopen().await.unwrap();
        assert!(paid(till.tap(1, "second").await).payment().is_some());
        twin.reopen().await.unwrap();
        twin.acknowledge().await.unwrap();
        let _ = till.tap(1, "third").await;
        assert_eq!(till.charges(), ["order_1 first", "order_1 second"]);
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
    }

    async fn a_twins_replay_after_reopen_is_ignored(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(A_WHILE * 2));
        let twin = async {
            till.has_sent(1).await;
            till.fake.advance_clock(A_WHILE * 2);
            paid(till.tap(1, "first").await).reopen().await.unwrap();
        };
        assert_eq!(shown(&tokio::join!(till.tap(1, "first"), twin).0), "pending");
        assert_eq!(reported(&till.later().await), ["not paid"]);
        assert_eq!(till.charges().len(), 1);
    }

    async fn a_database_that_fails_leaves_the_cart_pending_and_recovery_goes_on(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(A_WHILE * 2));
        let break_it = async {
            till.has_sent(1).await;
            till.database.run("ALTER TABLE shopeazy_journal_carts RENAME TO hidden").await;
        };
        for outcome in [tokio::join!(till.tap(1, "good"), break_it).0, till.tap(1, "good").await] {
            assert!(matches!(outcome, Outcome::Pending(error) if error.kind() == ErrorKind::Storage));
        }
        till.fake.advance_clock(A_QUIET_WHILE);
        let mut recovery = till.journal.recovery(&till.shop);
        assert!(tokio::time::timeout(A_WHILE / 4, recovery.next()).await.is_err());
        till.database.run("ALTER TABLE hidden RENAME TO shopeazy_journal_carts").await;
        assert_eq!(reported(&[recovery.next().await]), ["paid order_1 x1"]);
    }

    async fn every_method_has_a_blocking_form(rig: Rig) {
        let till = Till::at(rig).await;
        let (journal, pay) = (&till.journal, |order: &Order| till.shop.orders().pay(&order.id, &with(EMPTY)));
        paid(till.cart().pay_blocking(&basket(1), &with("good")).unwrap()).reopen_blocking().unwrap();
        assert_eq!(shown(&till.cart().pay_with_blocking(&basket(1), pay).unwrap()), "declined");
        journal.mark_not_paid_blocking(CART).unwrap();
        journal.recovery(&till.shop).next_blocking().acknowledge_blocking().unwrap();
        journal.mark_paid_blocking(CART, "order_1").unwrap();
        assert_eq!(journal.open_carts_blocking().unwrap()[0].state(), journal.cart_status_blocking(CART).unwrap().unwrap().state());
        assert_eq!(reported(&journal.recovery(&till.shop).pass_blocking().unwrap()), ["paid order_1 x1"]);
        paid(till.cart().outcome_blocking().unwrap().unwrap()).acknowledge_blocking().unwrap();
        assert!(journal.open_carts_blocking().unwrap().is_empty());
    }
}
