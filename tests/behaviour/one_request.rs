//! Without `retry`, one await is one request, whatever comes back.

use tests::wire::{Mishap, answer};

use crate::support::*;

#[tokio::test]
async fn a_merchant_write_is_sent_once() {
    let redirect = Mishap::Answer(answer(307, &["location: /again"], ""));
    for mishap in
        [answers(503, ""), answers(429, ""), coded(409, "in_flight"), Mishap::Reset, redirect]
    {
        let rig = Rig::with([mishap]).await;
        assert_eq!(rig.update().await.unwrap_err().attempts(), 1);
        assert_eq!(rig.wire.requests(), 1);
    }
}

#[tokio::test]
async fn also_when_a_reused_connection_breaks() {
    let rig = Rig::with([Mishap::None, Mishap::LoseAnswer]).await;
    rig.update().await.unwrap();
    assert!(rig.update().await.unwrap_err().may_have_applied());
    assert_eq!(rig.wire.requests(), 2);
}

#[tokio::test]
async fn a_redirect_is_an_error_and_is_not_followed() {
    let elsewhere = Rig::start().await;
    let location = format!("location: {}/v1/store/orders", elsewhere.wire.url);
    for status in [301, 302, 303, 307, 308] {
        let rig = Rig::with([Mishap::Answer(answer(status, &[&location], ""))]).await;
        assert_eq!(rig.create().retry(&quick()).await.unwrap_err().http_status().unwrap(), status);
    }
    assert_eq!(elsewhere.wire.connections(), 0);
}
