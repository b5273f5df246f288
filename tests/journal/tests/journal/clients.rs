//! What a journal makes of the clients' own features: odd JSON, forks, keys and hooks.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use shopeazy_journal::{Lookup, Standing};
use storefront_client::{ClientBuilder, Method, new_idempotency_key};
use tests::wire::{Mishap, answer};

use crate::support::*;

async fn rig() -> Rig {
    Rig::on(Database::sqlite()).await
}

#[tokio::test]
async fn a_response_with_a_byte_order_mark_and_a_cut_character_is_stored_and_replayed() {
    let body = concat!("\u{feff}", r#"{"id":"Thandi \ud83d","accessToken":"t"}"#);
    let (rig, _wire) = rig().await.through([Mishap::AnswerAfterWork(answer(201, &[], body))]).await;
    for _tap in 0..2 {
        assert_eq!(rig.order().await.unwrap().id, "Thandi \u{fffd}");
    }
    let stored = rig.journal.response::<Value>(&rig.shop, ORDER).await.unwrap().unwrap();
    assert_eq!(stored["id"], "Thandi \u{fffd}");
    assert_eq!(rig.fake.ledger().orders.len(), 1);
}

#[tokio::test]
async fn a_byte_order_mark_alone_is_an_empty_body_and_no_payment() {
    let empty = Mishap::Answer(answer(200, &[], "\u{feff}"));
    let (rig, _wire) = rig().await.through([Mishap::None, empty]).await;
    assert!(rig.pay("good").await.unwrap_err().may_have_applied());
    rig.pay("good").await.unwrap();
    assert_eq!(rig.fake.ledger().payments.len(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn a_forked_child_is_told_to_open_its_own_journal_and_can() {
    let (fake, folder) = (FakeShopEazy::start().await, tempfile::TempDir::new().unwrap());
    let mut probe = std::process::Command::new(env!("CARGO_BIN_EXE_journal-probe"));
    probe.args(["fork-and-order", &fake.url()]).current_dir(&folder);
    let output = tokio::task::spawn_blocking(move || probe.output()).await.unwrap().unwrap();
    let output = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.matches("open the journal again in the child").count(), 1, "{output}");
    assert_eq!((output.matches("order_").count(), fake.ledger().orders.len()), (2, 3), "{output}");
}

#[tokio::test]
async fn a_call_with_a_text_key_is_taken_and_has_only_the_doubt_of_its_name() {
    let rig = rig().await;
    rig.order().await.unwrap();
    let pay = |card| rig.journal.once(PAY, rig.payment(card).idempotency_key("from-a-form"));
    assert!(!pay(EMPTY).await.unwrap_err().may_have_applied());
    pay("good").await.unwrap();
    assert_eq!(rig.fake.ledger().payments.len(), 1);
}

#[tokio::test]
async fn a_call_whose_key_is_in_doubt_is_refused_and_no_key_is_marked() {
    let (rig, key) = (rig().await, new_idempotency_key());
    let order = || rig.shop.orders().create(&input()).idempotency_key(&key);
    rig.journal.once("one", order()).await.unwrap();
    rig.fake.inject(Fault::Reject(StatusCode::UNAUTHORIZED));
    assert!(!order().await.unwrap_err().may_have_applied());
    rig.journal.once("two", order()).await.unwrap();

    rig.fake.inject(Fault::LoseAnswer);
    order().await.unwrap_err();
    let refused = rig.not_sent(rig.journal.once("three", order()), "outside the journal").await;
    assert_eq!((refused.advice(), rig.fake.ledger().orders.len()), (CheckFirst, 3));
}

#[tokio::test]
async fn the_error_of_a_journalled_calls_clone_passes_no_key_to_a_correction() {
    let rig = rig().await;
    let call = rig.shop.orders().create(&input());
    rig.journal.once(ORDER, call.clone()).await.unwrap();
    let error = call.await.unwrap_err();
    rig.not_sent(rig.shop.orders().create(&input()).correcting(&error).send(), "journal").await;
}

fn builder(rig: &Rig) -> ClientBuilder {
    Client::builder("sez_pub_test").base_url(rig.fake.url())
}

#[tokio::test]
async fn once_and_latest_take_the_default_policy_and_store_no_default_header() {
    let rig = rig().await;
    let builder = builder(&rig).default_retry(&quick()).default_header("x-partner", "acme");
    let shop = builder.build().unwrap();
    let order = || shop.orders().create(&input());
    rig.fake.inject(Fault::LoseAnswer);
    assert_eq!(rig.journal.once("once", order()).await.unwrap().attempts(), 2);
    rig.fake.inject(Fault::LoseAnswer);
    assert_eq!(rig.journal.latest("latest", 1, order()).await.unwrap().unwrap().attempts(), 2);

    rig.fake.inject(Fault::LoseAnswer);
    rig.journal.once("own", order().retry(&quick().max_attempts(1))).await.unwrap_err();
    assert!(rig.fake.requests().iter().all(|request| request.header("x-partner") == Some("acme")));
    let stored = rig.database.details().await;
    assert!(stored.contains("orders.create") && !stored.contains("x-partner"), "{stored}");
}

#[tokio::test]
async fn a_checkout_and_its_lookup_take_neither_the_default_policy_nor_the_servers_message() {
    let (rig, retries) = (rig().await, Arc::<AtomicU32>::default());
    let counter = Arc::clone(&retries);
    let policy = quick().on_retry(move |_| _ = counter.fetch_add(1, SeqCst));
    let shop = builder(&rig).default_retry(&policy).show_server_messages(true).build().unwrap();
    rig.fake.add_endpoint(Endpoint::storefront(Method::GET, "/test/read"));
    rig.fake
        .respond("GET /test/read", |_, _| Reply::error(StatusCode::BAD_GATEWAY, "down", "QUOTED"));
    for route in [route::CREATE_ORDER, route::PAY_ORDER] {
        rig.fake.inject_at(route, Fault::KeyStoreDown);
    }

    let errors = Arc::<Mutex<Vec<String>>>::default();
    let seen = Arc::clone(&errors);
    let payments = rig.journal.payments(move |lookup: Lookup| {
        let seen = Arc::clone(&seen);
        async move {
            let error = lookup.shop().get("/test/read").await.unwrap_err();
            seen.lock().unwrap().push(error.to_string());
            Ok::<_, Error>(Standing::NotYet)
        }
    });
    let _outcome = payments.checkout(&shop, "cart").pay(&input(), &test_data::card("good")).await;

    assert_eq!((rig.fake.ledger().payments.len(), retries.load(SeqCst)), (1, 0));
    let errors = errors.lock().unwrap().concat();
    assert!(errors.contains("502 down") && !errors.contains("QUOTED"), "{errors}");
}
