//! A record that a hand or a disk has changed.

use super::*;

impl Till {
    async fn rewrite(&self, old: &str, new: &str) {
        assert!(self.database.carts().await.contains(old), "{old}");
        let replace = format!("replace(details, '{old}', '{new}')");
        self.database.run(format!("UPDATE shopeazy_journal_carts SET details = {replace}")).await;
    }

    /// Each damage in turn needs review and sends no payment, and is then mended.
    async fn withstands(&self, damages: &[(&str, &str)]) {
        for (whole, damaged) in damages {
            self.rewrite(whole, damaged).await;
            assert_eq!(reported(&self.later().await), ["review Unreadable"], "{damaged}");
            assert_eq!(shown(&self.tap(1, "second").await), "pending", "{damaged}");
            self.rewrite(damaged, whole).await;
        }
        assert_eq!(reported(&self.later().await), ["paid order_1 x1"]);
        assert_eq!(self.charges(), ["order_1 first"]);
        assert!(!self.sent().contains(&"second".into()));
    }
}

on_both_databases! {
    async fn a_cart_in_doubt_is_not_taken_for_unpaid(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_money_is_taken("first").await;
        till.withstands(&[
            (r#""payment":"#, r#""paymenu":"#),
            (r#""retired":"#, r#""payment":null,"retired":"#),
            // It is found paid, and only then cannot be reported.
            ("itemId", "itemIt"),
        ]).await;
    }

    async fn a_paid_cart_is_not_taken_for_unpaid_or_left_in_silence(rig: Rig) {
        let till = Till::at(rig).await;
        drop(paid(till.tap(1, "first").await));
        till.withstands(&[
            (r#""report":"#, r#""reporu":"#),
            (r#""heard":"#, r#""report":null,"heard":"#),
            (r#""verdict":{"#, r#""verdict":{"notPaid":null,"#),
            ("itemId", "itemIt"),
            (r#""base64":""#, r#""base64":"!"#),
        ]).await;
    }

    async fn a_field_of_a_newer_release_may_hold_anything(rig: Rig) {
        let till = Till::at(rig).await;
        drop(paid(till.tap(1, "first").await));
        let deep = "[".repeat(200) + &"]".repeat(200);
        till.rewrite(r#""retired":"#, &format!(r#""newer":[1e999,"\ud800",{deep}],"retired":"#)).await;
        assert_eq!(reported(&till.later().await), ["paid order_1 x1"]);
    }
}
