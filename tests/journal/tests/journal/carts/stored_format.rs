//! What the table of carts holds.

use std::time::SystemTime;

use super::*;

/// Version 1, with a cart in every state. Never edit or regenerate it: every release must open it.
const VERSION_1: &str = include_str!("../data/carts-v1.sql");
/// An hour after that file was written.
const THEN: Duration = Duration::from_secs(1_798_761_600 + 3600);

on_both_databases! {
    async fn version_1_opens_whole(rig: Rig) {
        rig.database.run(VERSION_1.replace("https://api.shopeazy.co", &rig.fake.url())).await;
        let journal = Journal::builder(&rig.database.url).clock(|| SystemTime::UNIX_EPOCH + THEN).open();
        let till = Till(Rig { journal: journal.await.unwrap(), ..rig });
        let cart = |name| till.journal.checkout(&till.shop, name);
        for (name, outcome) in [
            ("acknowledged", "paid order_1 x1"),
            ("paid", "paid order_2 x2"),
            ("declined", "declined"),
            ("review", "pending"),
            ("in doubt", "pending"),
        ] {
            assert_eq!(shown(&cart(name).outcome().await.unwrap().unwrap()), outcome, "{name}");
        }
        assert!(cart("not paid").outcome().await.unwrap().is_none());
        assert_eq!(till.journal.open_carts().await.unwrap().len(), 4);

        // Its request is whole: something holds the key, so recovery resends it.
        till.say_reused();
        till.fake.respond(route::PAY_ORDER, |_, _| Reply::new(StatusCode::OK, json!({})));
        let mut events = reported(&till.journal.recovery(&till.shop).pass().await.unwrap());
        events.sort();
        assert_eq!(events, ["not paid", "paid order_2 x2", "paid order_6 x1", "review CannotAsk"]);
        assert_eq!(till.sent(), ["?", "in doubt"]);
        assert!(VERSION_1.contains(till.fake.requests()[1].key().unwrap()));
    }
}
