//! A database that is restored from an older backup.

use super::*;

impl Till {
    async fn back_up(&self) {
        self.database.run("DROP TABLE IF EXISTS backup; CREATE TABLE backup AS SELECT * FROM shopeazy_journal_v3_carts").await;
    }

    async fn restore(&self) {
        self.database.run("DELETE FROM shopeazy_journal_v3_carts; INSERT INTO shopeazy_journal_v3_carts SELECT * FROM backup").await;
    }
}

on_both_databases! {
    async fn a_paid_cart_that_is_forgotten_is_not_charged_again(rig: Rig) {
        let till = Till::at(rig).await;
        till.back_up().await;
        assert_eq!(till.tap(1, "first").await, "paid order_1 x1");
        till.fake.advance_clock(HOUR * 20);
        for (quantity, card, are_lookups_down, outcome) in [
            (1, "first", false, "paid order_1 x1"),
            (1, "second", false, "paid order_1 x1"),
            (1, "second", true, "pending"),
            (2, "second", false, "review Unexplained"),
        ] {
            till.restore().await;
            till.set_lookups_down(are_lookups_down);
            assert_eq!([till.tap(quantity, card).await, till.tap(quantity, card).await], [outcome; 2]);
        }
        till.not_sent(till.journal.mark_not_paid(CART), "quiet period").await;
        assert_eq!((till.later().await, till.charges()), (vec!["review Unexplained".into()], vec!["order_1 first".into()]));
    }

    async fn nor_is_one_that_was_charged_after_a_payment_in_doubt_was_given_up(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_before_it_arrives("first").await;
        assert_eq!(till.later().await, ["not paid"]);
        till.back_up().await;
        assert_eq!(till.tap(2, "second").await, "paid order_2 x2");
        for (quantity, outcome) in [(2, "paid order_2 x2"), (1, "review Unexplained"), (3, "review Unexplained")] {
            till.restore().await;
            assert_eq!(till.tap(quantity, "third").await, outcome);
        }
        // With the whole cart lost, the first order is met again, and is not paid for.
        till.database.run("DELETE FROM shopeazy_journal_v3_carts").await;
        assert_eq!(till.tap(1, "third").await, "review Unexplained");
        assert_eq!(till.charges(), ["order_2 second"]);
    }
}
