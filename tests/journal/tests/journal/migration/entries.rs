//! What each entry of version 1 becomes.

use storefront_client::{FilePart, Method, Multipart, new_idempotency_key};

use super::*;

const VERSION_1: &str = include_str!("../data/journal-v1.sql");
/// The same version, with an entry in every state.
const EVERY_STATE: &str = include_str!("../data/journal-0.1.1.sql");

async fn migrated(rig: Rig, dump: &str, written: u64) -> Rig {
    rig.restore(dump).await;
    rig.open_at(SystemTime::UNIX_EPOCH + Duration::from_secs(written)).await
}

fn upload(rig: &Rig) -> Call<Value> {
    rig.fake.add_endpoint(Endpoint::storefront(Method::POST, "/upload").honouring_keys());
    let form = Multipart::new().file("photo", FilePart::new("tea.png", [0, 255, 13]));
    rig.shop.write(Method::POST, "/upload", new_idempotency_key()).multipart(form).into()
}

fn merchant(rig: &Rig) -> merchant_client::Client {
    merchant_client::Client::builder("token").base_url(rig.fake.url()).build().unwrap()
}

on_both_databases! {
    async fn version_1_opens_whole(rig: Rig) {
        let rig = migrated(rig, VERSION_1, 1_798_272_100).await;
        let order = rig.order().await.unwrap();
        assert_eq!((&*order.id, order.request_id(), order.http_status().as_u16()), ("order_1", Some("req_1"), 201));
        assert!(rig.journal.once("photo", upload(&rig)).await.unwrap().replayed());
        assert_eq!((rig.unfinished().await, rig.fake.requests().len()), (vec![PAY.into(), "cart-18/pay".into()], 0));

        rig.shop.orders().create(&input()).await.unwrap();
        for cart in [CART, "cart-18"] {
            rig.not_sent(rig.journal.finish(&rig.shop, format!("{cart}/pay"), &quick()), "nothing to resend").await;
            assert_eq!(rig.journal.cart_status(cart).await.unwrap().unwrap().reason(), Some(Reason::HeldByOnce));
        }
        // The shopper's own tap keeps its key.
        assert!(VERSION_1.contains(rig.pay("first").await.unwrap().idempotency_key().unwrap().as_str()));
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn every_state_that_0_1_1_wrote_means_what_it_did(rig: Rig) {
        let rig = migrated(rig, EVERY_STATE, 1_798_355_700).await;
        let order = rig.journal.once("done/order", rig.shop.orders().create(&input())).await.unwrap();
        let payment = rig.journal.once("done/pay", rig.payment("done")).await.unwrap();
        let product = rig.journal.response::<Value>(&merchant(&rig), "done/merchant").await.unwrap().unwrap();
        assert_eq!((&*order.id, payment.attempts(), &product["title"]), ("order_1", 0, &json!("Tea")));
        let in_doubt = ["running", "ended", "key reused", "lifted", "stopped", "two cards", "upload"];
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

    async fn every_state_that_0_1_2_wrote_means_what_it_did(rig: Rig) {
        let fixture = rig.fixture();
        let rig = migrated(rig, fixture, THEN.as_secs()).await;
        rig.fake.add_endpoint(Endpoint::storefront(Method::POST, "/upload").honouring_keys());
        for _ in 0..50 {
            rig.shop.orders().create(&input()).await.unwrap();
        }
        let policy = quick();
        let finish = async |name: &str| match name.contains("merchant") {
            true => rig.journal.finish(&merchant(&rig), name, &policy).await,
            false => rig.journal.finish(&rig.shop, name, &policy).await,
        };
        let done = ["entry-done", "entry-inherited", "entry-merchant-done", "entry-upload-done", "once-paid/order", "once-paid/pay"];
        let in_doubt = [
            "entry-in-doubt-applied", "entry-in-doubt-not-applied", "entry-key-reused", "entry-killed",
            "entry-merchant-in-doubt", "entry-several-requests", "entry-upload-in-doubt",
        ];
        for name in done.into_iter().chain(in_doubt) {
            let response = finish(name).await.unwrap_or_else(|error| panic!("{name}: {error}"));
            let line = fixture.lines().find(|line| line.starts_with(&format!("--   {name}:"))).unwrap();
            assert!(line.ends_with(response.idempotency_key().unwrap().as_str()), "{name}");
            assert_eq!(response.attempts(), u32::from(in_doubt.contains(&name)), "{name}");
        }
        for (name, cause) in [
            ("damaged-entry", "damaged"),
            ("entry-in-doubt-key-expired", "expired"),
            ("entry-marked-done", "marked as done"),
            ("entry-resting", "nothing to resend"),
            ("entry-stopped-by-decline", "nothing to resend"),
            ("once-in-doubt/pay", "nothing to resend"),
        ] {
            rig.not_sent(finish(name), cause).await;
        }
        let resting = rig.journal.once("entry-resting", rig.payment("good")).await.unwrap();
        assert!(fixture.contains(resting.idempotency_key().unwrap().as_str()));
    }
}
