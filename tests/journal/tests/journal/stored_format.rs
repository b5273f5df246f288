//! What the tables hold.

use std::time::SystemTime;

use storefront_client::{FilePart, Method, Multipart, new_idempotency_key};

use crate::support::*;

/// Version 1 of the tables. Never edit or regenerate it: every release must open it.
const VERSION_1: &str = include_str!("data/journal-v1.sql");

fn upload(rig: &Rig) -> Call<Value> {
    rig.fake.add_endpoint(Endpoint::storefront(Method::POST, "/upload"));
    let form = Multipart::new().file("photo", FilePart::new("tea.png", [0, 255, 13]));
    rig.shop.write(Method::POST, "/upload", new_idempotency_key()).multipart(form).into()
}

on_both_databases! {
    async fn version_1_opens_whole(rig: Rig) {
        rig.database.run("DROP TABLE shopeazy_journal_entries; DROP TABLE shopeazy_journal_schema").await;
        // Only the port and the date cannot be those of the file.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        rig.database.run(VERSION_1.replace("https://api.shopeazy.co", &rig.fake.url())).await;
        rig.database.run(format!("UPDATE shopeazy_journal_entries SET first_sent = {now}")).await;
        let rig = Rig { journal: Journal::open(&rig.database.url).await.unwrap(), ..rig };

        let order = rig.order().await.unwrap();
        assert_eq!((&*order.id, order.request_id(), order.http_status().as_u16()), ("order_1", Some("req_1"), 201));
        assert!(rig.journal.once("photo", upload(&rig)).await.unwrap().replayed());
        assert_eq!((rig.unfinished().await, rig.fake.requests().len()), (vec![PAY.into(), "cart-18/pay".into()], 0));

        rig.shop.orders().create(&input()).await.unwrap();
        rig.not_sent(rig.journal.finish(&rig.shop, "cart-18/pay", &quick()), "declined").await;
        let paid = rig.finish().await.unwrap();
        assert!(VERSION_1.contains(paid.idempotency_key().unwrap().as_str()));
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn a_request_is_held_only_while_in_doubt_and_a_credential_never(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        let details = rig.database.details().await;
        // `{"card":"first"}` in Base64.
        let request = "eyJjYXJkIjoiZmlyc3QifQ==";
        assert!(details.contains(request) && !details.contains("sez_pub"), "{details}");
        rig.finish().await.unwrap();
        assert!(!rig.database.details().await.contains(request));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_new_file() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::on(Database::sqlite()).await;
    rig.order().await.unwrap();
    let files = std::fs::read_dir(rig.database.file().unwrap().parent().unwrap()).unwrap();
    let modes: Vec<_> =
        files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 3], "the database, its log and its index");
}
