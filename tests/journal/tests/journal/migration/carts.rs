//! What each cart of version 1 becomes.

use super::*;

/// A name, its stage straight after the migration, and the event that recovery then gives.
const CARTS: [(&str, Stage, &str); 32] = [
    ("paid-acknowledged", Stage::Paid, ""),
    ("paid-yesterday", Stage::Paid, ""),
    ("inherited-paid", Stage::Paid, ""),
    ("reopened-paid-again", Stage::Paid, ""),
    ("two-orders-second-paid", Stage::Paid, ""),
    ("marked-paid", Stage::Paid, ""),
    ("marked-paid-unacknowledged", Stage::Paid, "paid"),
    ("paid-unacknowledged", Stage::Started, "paid"),
    ("paid-found-by-recovery", Stage::Started, "paid"),
    ("in-doubt-charged", Stage::InDoubt, "paid"),
    ("in-doubt-not-charged", Stage::InDoubt, "not paid"),
    ("in-doubt-then-declined", Stage::InDoubt, "not paid"),
    ("inherited-in-doubt", Stage::InDoubt, "paid"),
    ("killed-while-paying", Stage::InDoubt, "paid"),
    ("two-orders-both-in-doubt", Stage::InDoubt, "paid"),
    ("review-cannot-ask", Stage::InDoubt, "paid"),
    ("review-key-expired-acknowledged", Stage::InDoubt, "not paid"),
    ("review-key-expired-charged", Stage::InDoubt, "paid"),
    ("review-question-succeeded", Stage::InDoubt, "not paid"),
    ("review-other-store", Stage::InDoubt, "paid"),
    ("review-unexplained", Stage::NeedsReview, "paid"),
    ("declined", Stage::NotPaid, ""),
    ("reopened", Stage::NotPaid, ""),
    ("order-in-doubt", Stage::NotPaid, "not paid"),
    ("marked-not-paid", Stage::NotPaid, "not paid"),
    ("not-paid-acknowledged", Stage::NotPaid, ""),
    ("not-paid-unacknowledged", Stage::NotPaid, "not paid"),
    ("once-paid", Stage::Paid, ""),
    ("review-held-by-once", Stage::Paid, ""),
    ("once-in-doubt", Stage::NeedsReview, "review HeldByOnce"),
    ("damaged-cart", Stage::NeedsReview, "review Unreadable"),
    ("damaged-paid-cart", Stage::NeedsReview, ""),
];

impl Rig {
    async fn migrated(self) -> Self {
        self.restore(self.fixture()).await;
        self.open_at(after_the_migration()).await
    }
}

on_both_databases! {
    async fn each_cart_ends_in_the_event_that_its_money_calls_for(rig: Rig) {
        let rig = rig.migrated().await;
        let mut stages = Vec::new();
        for (name, ..) in CARTS {
            stages.push((name, rig.journal.cart_status(name).await.unwrap().unwrap().state()));
        }
        assert_eq!(stages, CARTS.map(|(name, stage, _)| (name, stage)));

        let stores = std::collections::HashMap::from(CARTS.map(|(name, ..)| (name, rig.store_of(name))));
        let client_for = move |cart: String| std::future::ready(stores.get(&*cart).cloned().ok_or("no such cart"));
        let events = rig.old_ledger(rig.fixture()).recovery_by(client_for).pass().await.unwrap();
        let told = |name| {
            let own = events.iter().filter(|event| event.cart() == name).map(|event| match event {
                Event::Paid(paid) => {
                    assert!(was_charged(rig.fixture(), &paid.order().id) && paid.input().customer == old_input(name).customer);
                    assert!(notes(rig.fixture(), name).contains(&format!("{} (quantity {}", paid.order().id, paid.input().lines[0].quantity)));
                    "paid".to_owned()
                }
                other => reported(std::slice::from_ref(other)).concat(),
            });
            Vec::from_iter(own).join(", ")
        };
        assert_eq!(CARTS.map(|(name, ..)| (name, told(name))), CARTS.map(|(name, _, event)| (name, event.to_owned())));
        assert!(rig.fake.requests().is_empty());
    }

    async fn a_cart_that_was_charged_sends_nothing_and_any_other_pays_under_its_old_key(rig: Rig) {
        // While the old keys live.
        rig.restore(rig.fixture()).await;
        let rig = rig.open_at(SystemTime::UNIX_EPOCH + THEN + A_QUIET_WHILE).await;
        let payments = rig.old_ledger(rig.fixture());
        // The new orders get ids that no old one has.
        for _ in 0..50 {
            rig.shop.orders().create(&input()).await.unwrap();
        }
        for (name, ..) in CARTS {
            let (notes, before) = (notes(rig.fixture(), name), rig.fake.requests().len());
            let outcome = payments.checkout(&rig.store_of(name), name).pay(&old_input(name), &with("new")).await;
            let sent = rig.fake.requests().split_off(before);
            if notes.contains("MONEY TAKEN") || name.starts_with("once-") {
                assert!(sent.is_empty(), "{name}: {outcome:?}");
            } else {
                // Its payment's key, or that of its order which was in doubt.
                assert!(matches!(outcome, Ok(Outcome::Started(_))), "{name}: {outcome:?}");
                assert!(sent.iter().any(|it| notes.contains(it.key().unwrap())), "{name}");
            }
        }
    }

    async fn a_2xx_that_was_not_acknowledged_is_not_paid_without_the_money(rig: Rig) {
        rig.restore(rig.fixture()).await;
        let rig = rig.open_at(after_the_migration() + HOUR * 25).await;
        let payments = rig.journal.payments(|_| async { Ok::<_, String>(Standing::NotYet) });
        let events = payments.recovery(&rig.shop).pass().await.unwrap();
        let paid = events.iter().filter(|event| matches!(event, Event::Paid(_))).map(Event::cart);
        assert_eq!(Vec::from_iter(paid), ["marked-paid-unacknowledged"]);
        assert!(events.iter().any(|it| matches!(it, Event::NotPaid(_)) && it.cart() == "paid-unacknowledged"));
    }

    async fn no_card_and_no_claim_is_left_but_in_a_damaged_record(rig: Rig) {
        let rig = rig.migrated().await;
        let carts = rig.database.all_of("SELECT details FROM shopeazy_journal_v3_carts WHERE name NOT LIKE 'damaged-%'").await;
        let paying = rig.database.all_of("SELECT details FROM shopeazy_journal_v3_entries WHERE name LIKE '%/pay'").await;
        // How `{"card":` begins in Base64.
        assert!(rig.fixture().contains("eyJjYXJkIj") && !(carts + &paying).contains("eyJjYXJkIj"));
        assert_eq!(rig.database.all_of("SELECT name FROM shopeazy_journal_v3_entries WHERE operation = 'checkout'").await, "");

        let damaged = rig.database.all_of("SELECT details FROM shopeazy_journal_v3_carts WHERE name = 'damaged-cart'").await;
        assert!(rig.fixture().contains(&damaged.replace(&rig.fake.url(), "https://api.shopeazy.co")));

        // `{"card":"card of in-doubt-charged"}`.
        let card = "eyJjYXJkIjoiY2FyZCBvZiBpbi1kb3VidC1jaGFyZ2VkIn0";
        assert!(rig.fixture().contains(card) && !rig.database.files_hold(card));
    }

    async fn the_first_carts_of_version_1_open_whole(rig: Rig) {
        let (tables, _) = rig.fixture().split_once("INSERT INTO shopeazy_journal_carts").unwrap();
        rig.restore(&format!("{tables}{}", include_str!("../data/carts-v1.sql"))).await;
        let rig = rig.open_at(after_the_migration()).await;
        for (name, stage) in [
            ("acknowledged", Stage::Paid),
            ("paid", Stage::Started),
            ("declined", Stage::NotPaid),
            ("review", Stage::InDoubt),
            ("in doubt", Stage::InDoubt),
            ("not paid", Stage::NotPaid),
        ] {
            assert_eq!(rig.journal.cart_status(name).await.unwrap().unwrap().state(), stage, "{name}");
        }
        assert_eq!(rig.journal.carts_of_order("order_2").await.unwrap(), ["paid"]);
        let payments = rig.journal.payments(|_| async { Ok::<_, String>(Standing::Paid) });
        let events = reported(&payments.recovery(&rig.shop).pass().await.unwrap());
        assert_eq!(events, ["paid order_6 x1", "not paid", "paid order_2 x2", "paid order_4 x1"]);
    }
}
