//! What the tables hold.

use std::time::SystemTime;

use storefront_client::{FilePart, Method, Multipart, new_idempotency_key};

use crate::support::*;

/// Version 1 of the tables. Never edit or regenerate it: every release must open it.
const VERSION_1: &str = include_str!("data/journal-v1.sql");
/// The same version, with an entry in every state. The same rule holds.
const EVERY_STATE: &str = include_str!("data/journal-0.1.1.sql");

/// Only the port and the date cannot be those of the file.
async fn restored(rig: Rig, dump: &str) -> Rig {
    rig.database
        .run("DROP TABLE shopeazy_journal_entries; DROP TABLE shopeazy_journal_schema")
        .await;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    rig.database.run(dump.replace("https://api.shopeazy.co", &rig.fake.url())).await;
    rig.database.run(format!("UPDATE shopeazy_journal_entries SET first_sent = {now}")).await;
    Rig { journal: Journal::open(&rig.database.url).await.unwrap(), ..rig }
}

fn upload(rig: &Rig) -> Call<Value> {
    rig.fake.add_endpoint(Endpoint::storefront(Method::POST, "/upload").honouring_keys());
    let form = Multipart::new().file("photo", FilePart::new("tea.png", [0, 255, 13]));
    rig.shop.write(Method::POST, "/upload", new_idempotency_key()).multipart(form).into()
}

on_both_databases! {
    async fn version_1_opens_whole(rig: Rig) {
        let rig = restored(rig, VERSION_1).await;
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

    async fn every_state_that_the_release_wrote_means_what_it_did(rig: Rig) {
        let rig = restored(rig, EVERY_STATE).await;
        let api = merchant_client::Client::builder("token").base_url(rig.fake.url()).build().unwrap();
        let order = rig.journal.once("done/order", rig.shop.orders().create(&input())).await.unwrap();
        let payment = rig.journal.once("done/pay", rig.payment("done")).await.unwrap();
        let product = rig.journal.response::<Value>(&api, "done/merchant").await.unwrap().unwrap();
        assert_eq!((&*order.id, payment.attempts(), &product["title"]), ("order_1", 0, &json!("Tea")));
        let in_doubt = ["ended", "key reused", "lifted", "running", "stopped", "two cards", "upload"];
        assert_eq!((rig.unfinished().await, rig.fake.requests().len()), (in_doubt.map(String::from).into(), 0));

        rig.shop.orders().create(&input()).await.unwrap();
        let finish = async |name| rig.journal.finish(&rig.shop, name, &quick()).await;
        for name in ["key reused", "stopped"] {
            rig.not_sent(finish(name), "nothing to resend").await;
        }
        for name in ["lifted", "running", "two cards", "ended"] {
            assert!(EVERY_STATE.contains(finish(name).await.unwrap().idempotency_key().unwrap().as_str()));
        }
        assert_eq!(rig.cards(), ["lifted", "running", "later", "ended"]);
        assert_eq!(rig.fake.requests().pop().unwrap().header("x-order-token"), Some("abc"));
        rig.journal.once("upload", upload(&rig)).await.unwrap();
        assert!(EVERY_STATE.contains(rig.fake.ledger().other_writes[0].key.as_ref().unwrap()));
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
