//! What a journal makes of the clients' own features: odd JSON, forks, keys and hooks.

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
