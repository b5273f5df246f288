//! Payments whose response is lost.

use super::*;

on_both_databases! {
    async fn a_charge_is_found_though_its_resend_is_refused(rig: Rig) {
        let till = Till::at(rig).await;
        for (cart, status) in [("1", StatusCode::CONFLICT), ("2", StatusCode::BAD_REQUEST)] {
            // The lookup before the resend does not show the money yet.
            let is_behind = AtomicBool::new(true);
            let payments = till.journal.payments(move |lookup| {
                let is_behind = is_behind.swap(false, SeqCst);
                async move { if is_behind { Ok(Standing::NotYet) } else { shopeazy_fake::look_up(lookup).await } }
            });
            till.fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
            till.fake.refuse(route::PAY_ORDER, status, "order_already_paid", "");
            paid(payments.checkout(&till.shop, cart).retry(&quick()).pay(&basket(1), &with("a")).await);
        }
        assert_eq!((till.sent().len(), till.charges()), (4, vec!["order_1 a".into(), "order_2 a".into()]));
    }

    async fn a_server_that_charges_fails_and_forgets_the_key_charges_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::FailAndForget(StatusCode::INTERNAL_SERVER_ERROR));
        till.fake.inject_at(route::READ_ORDER, Fault::Reject(StatusCode::FORBIDDEN));
        assert_eq!((till.tap(1, "a").await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 a".into()]));
    }

    async fn an_edit_after_a_payment_that_was_killed_is_paid_earlier(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        assert_eq!(till.tap(2, "second").await, "paid earlier order_1 x1");
        assert_eq!(till.charges(), ["order_1 first"]);
    }

    async fn an_edit_after_a_payment_that_never_arrived_pays_with_the_new_card(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        assert_eq!(till.tap(2, "second").await, "paid order_2 x2");
        assert_eq!(till.charges(), ["order_2 second"]);
    }

    async fn an_earlier_tap_that_pays_after_a_later_decline_is_found(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("earlier").await;
        let key = till.fake.requests().pop().unwrap().key().unwrap().to_owned();
        assert_eq!(till.tap(2, EMPTY).await, "declined");
        till.payment("earlier").idempotency_key(key).await.unwrap();
        assert_eq!((till.later().await, till.charges()), (vec!["paid order_1 x1".into()], vec!["order_1 earlier".into()]));
    }

    async fn a_request_that_is_later_than_the_quiet_period_still_pays_only_once(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("late").await;
        let key = till.fake.requests().pop().unwrap().key().unwrap().to_owned();
        assert_eq!(till.later().await, ["not paid"]);
        till.payment("late").idempotency_key(key).await.unwrap();
        till.fake.advance_clock(HOUR * 25);
        assert_eq!((till.tap(1, "another").await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 late".into()]));
    }

    async fn a_card_in_doubt_is_stored_nowhere(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("tok_4242").await;
        // The token, and its request in Base64.
        for text in ["tok_4242", "eyJjYXJkIjoidG9rXzQyNDIifQ"] {
            assert!(!till.database.files_hold(text));
            assert!(!(till.database.carts().await + &till.database.details().await).contains(text));
        }
        assert_eq!(till.charges(), ["order_1 tok_4242"]);
    }

    async fn a_database_that_fails_leaves_the_cart_pending_and_recovery_goes_on(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(A_WHILE * 2));
        let break_it = async {
            till.has_sent(1).await;
            till.database.run("ALTER TABLE shopeazy_journal_v3_carts RENAME TO hidden").await;
        };
        for outcome in [tokio::join!(till.try_tap(1, "good"), break_it).0, till.try_tap(1, "good").await] {
            assert_eq!(pending(outcome).error().map(Error::kind), Some(ErrorKind::Storage));
        }
        till.fake.advance_clock(A_QUIET_WHILE);
        let mut recovery = till.payments.recovery(&till.shop);
        assert!(tokio::time::timeout(A_WHILE / 4, recovery.next()).await.is_err());
        till.database.run("ALTER TABLE hidden RENAME TO shopeazy_journal_v3_carts").await;
        till.fake.advance_clock(MINUTE);
        let event = loop {
            // The dropped call's last commit may land only now, and its lookup is then due later.
            match tokio::time::timeout(A_WHILE, recovery.next()).await {
                Ok(event) => break event,
                Err(_) => till.fake.advance_clock(MINUTE),
            }
        };
        assert_eq!((reported(&[event]), till.charges().len()), (vec!["paid order_1 x1".into()], 1));
    }
}
