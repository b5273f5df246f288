//! What a shopper is told while it is not known, or no longer simple.

use super::*;

on_both_databases! {
    async fn a_poll_or_a_second_tap_beside_a_running_call_is_pending(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::CREATE_ORDER, Fault::Slow(A_WHILE * 3));
        let beside = async {
            till.has_had_requests(1).await;
            let poll = pending(till.cart().confirm().await);
            let tap = pending(till.cart().retry(&quick().max_elapsed(A_WHILE / 6)).pay(&basket(2), &with("b")).await);
            [poll.input().cloned(), tap.input().cloned()]
        };
        let (first, inputs) = tokio::join!(till.tap(1, "a"), beside);
        assert_eq!((first, inputs), ("paid order_1 x1".into(), [Some(basket(1)), Some(basket(1))]));
        assert_eq!(till.charges(), ["order_1 a"]);
    }

    async fn a_page_that_is_paid_after_start_again_is_never_called_unpaid(rig: Rig) {
        let till = Till::with_pages(rig).await;
        assert_eq!(till.abandon(till.start(1, "a").await.id()).await, "unpaid");
        till.fake.complete_page("order_1");
        till.set_lookups_down(true);
        assert_eq!(till.confirm().await, "pending");
        till.set_lookups_down(false);
        assert_eq!((till.confirm().await, till.charges()), ("paid order_1 x1".into(), vec!["order_1 a".into()]));
    }

    async fn a_paid_page_is_not_offered_again_while_the_lookup_is_down(rig: Rig) {
        let till = Till::with_pages(rig).await;
        let started = till.start(1, "a").await;
        till.fake.complete_page("order_1");
        till.set_lookups_down(true);
        assert_eq!([till.confirm().await, till.abandon(started.id()).await, till.tap(1, "a").await], ["pending"; 3]);
        assert_eq!(till.charges(), ["order_1 a"]);
    }

    async fn a_second_payment_is_named_for_good(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        till.start(1, "b").await;
        till.fake.complete_page("order_2");
        assert!(paid(till.try_confirm().await).also_paid().is_empty());
        till.fake.complete_page("order_1");
        assert_eq!(till.later().await, ["paid order_2 x1", "review PaidTwice"]);

        assert_eq!(paid(till.try_confirm().await).also_paid(), ["order_1"]);
        let status = till.journal.cart_status(CART).await.unwrap().unwrap();
        assert_eq!((status.also_paid(), status.is_unacknowledged()), (&["order_1".to_owned()][..], false));
        assert_eq!(till.charges().len(), 2);
    }

    async fn pending_says_how_long_only_the_same_request_can_go_on(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.kill_after_the_work("lost").await;
        till.fake.advance_clock(MINUTE * 5);
        let pending = pending(till.try_tap(2, "other").await);
        let left = pending.in_doubt_for().unwrap();
        assert!((MINUTE * 9..MINUTE * 10).contains(&left) && pending.input() == Some(&basket(1)), "{pending:?}");
        till.fake.advance_clock(left);
        assert_eq!((till.confirm().await, till.charges().len()), ("unpaid".into(), 0));
    }

    async fn another_store_key_learns_nothing_of_a_cart(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("a").await;
        let other = till.shop.with_credentials("sez_pub_other").unwrap();
        let cart = till.payments.checkout(&other, CART);
        for outcome in [cart.confirm().await, cart.pay(&basket(1), &with("b")).await] {
            let pending = pending(outcome);
            assert_eq!((pending.input(), pending.in_doubt_for()), (None, None));
            assert_eq!(pending.error().and_then(Error::conflict), Some(Conflict::OtherOwner));
        }
        assert!(till.payments.confirm_order(&other, "order_1").await.unwrap().is_none());
        assert_eq!((till.lookups(), till.charges().len()), (0, 1));
    }

    async fn a_decline_that_cannot_be_stored_is_not_shown(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::PAY_ORDER, Fault::Slow(A_WHILE));
        let break_it = async {
            till.has_sent(1).await;
            till.database.run("ALTER TABLE shopeazy_journal_v3_carts RENAME TO hidden").await;
        };
        assert_eq!(tokio::join!(till.tap(1, EMPTY), break_it).0, "pending");
    }

    async fn a_twin_shares_a_decline_whose_call_could_not_make_its_last_commit(rig: Rig) {
        let till = Till::at(rig).await;
        till.fake.inject_at(route::READ_ORDER, Fault::Slow(A_WHILE * 2));
        // This refuses the commit that would end the first turn, and no other.
        let ends_the_first_turn = r#"new.details LIKE '%"turns":1,"lease":null%'"#;
        till.database.run(match till.database.file() {
            Some(_) => format!("CREATE TRIGGER trap BEFORE UPDATE ON shopeazy_journal_v3_carts WHEN {ends_the_first_turn} BEGIN SELECT raise(ABORT, 'trapped'); END"),
            None => format!("ALTER TABLE shopeazy_journal_v3_carts ADD CHECK (NOT {})", &ends_the_first_turn["new.".len()..]),
        }).await;
        let first = async {
            let told = till.tap(1, SOFT).await;
            till.fake.advance_clock(SECOND * 10);
            told
        };
        let twin = async {
            till.has_sent(1).await;
            till.tap(1, SOFT).await
        };
        assert_eq!(tokio::join!(first, twin), ("declined".into(), "declined".into()));
        assert_eq!((till.sent(), till.charges().len()), (vec![SOFT.into()], 0));
    }
}
