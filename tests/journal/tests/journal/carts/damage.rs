//! A record that a hand or a disk has changed.

use super::*;

impl Till {
    async fn rewrite(&self, old: &str, new: &str) {
        assert!(self.database.carts().await.contains(old), "{old}");
        let replace = format!("replace(details, '{old}', '{new}')");
        self.database
            .run(format!("UPDATE shopeazy_journal_v3_carts SET details = {replace}"))
            .await;
    }

    /// Each damage in turn needs review and sends no payment, and is then mended.
    async fn withstands(&self, damages: &[(&str, &str)]) {
        for (whole, damaged) in damages {
            self.rewrite(whole, damaged).await;
            assert_eq!(self.later().await, ["review Unreadable"], "{damaged}");
            assert_eq!(
                [self.tap(1, "second").await, self.confirm().await],
                ["review Unreadable"; 2],
                "{damaged}"
            );
            self.rewrite(damaged, whole).await;
        }
        assert_eq!(self.later().await, ["paid order_1 x1"]);
        assert_eq!(
            (self.sent(), self.charges()),
            (vec!["first".into()], vec!["order_1 first".into()])
        );
    }
}

on_both_databases! {
    async fn a_cart_in_doubt_is_not_taken_for_unpaid(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        till.withstands(&[
            (r#""sending":"#, r#""sendinh":"#),
            (r#""created":"#, r#""orders":[],"created":"#),
            (r#""payment":"inDoubt""#, r#""payment":"none""#),
        ]).await;
    }

    async fn a_paid_cart_is_not_taken_for_unpaid_or_reported_with_another_input(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, "first").await;
        till.withstands(&[
            (r#""events":"#, r#""eventt":"#),
            (r#""paidBy":"order_1""#, r#""paidBy":null"#),
            ("itemId", "itemIt"),
            (r#"quantity\":1"#, r#"quantity\":9"#),
        ]).await;
    }

    async fn a_tap_on_a_finished_cart_that_is_damaged_ends_in_an_event(rig: Rig) {
        let till = Till::at(rig).await;
        till.tap(1, EMPTY).await;
        till.rewrite(r#""events":"#, r#""eventt":"#).await;
        assert_eq!(till.tap(1, "second").await, "review Unreadable");
        // This comes after the commit that the call has left behind.
        till.journal.cart_status(CART).await.unwrap();
        assert_eq!((till.later().await, till.charges().len()), (vec!["review Unreadable".into()], 0));
    }

    async fn a_stored_order_that_lacks_a_required_field_is_unreadable_and_nothing_is_made_up(rig: Rig) {
        let till = Till::at(rig).await;
        till.kill_after_the_work("first").await;
        till.withstands(&[("accessToken", "accessTokem")]).await;
    }
}

#[tokio::test]
async fn a_record_that_is_not_utf_8_needs_review_and_hides_no_other() {
    let till = Till::at(Rig::on(Database::sqlite()).await).await;
    till.kill_after_the_work("first").await;
    till.kill("other", "good", Fault::Slow(Duration::from_secs(10))).await;
    // The `S` of the customer's name, with its top bit set.
    let flip = "replace(details, 'Sipho', CAST(x'd3' AS TEXT) || 'ipho')";
    till.database
        .run(format!("UPDATE shopeazy_journal_v3_carts SET details = {flip} WHERE name = '{CART}'"))
        .await;

    let open = till.journal.open_carts().await.unwrap();
    assert_eq!(Vec::from_iter(open.iter().map(|it| it.reason())), [None, Some(Reason::Unreadable)]);
    assert_eq!(till.later().await, ["review Unreadable", "paid order_2 x1"]);
    assert_eq!(
        (till.tap(1, "second").await, till.charges().len()),
        ("review Unreadable".into(), 2)
    );
}
