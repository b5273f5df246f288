//! Real TLS, and HTTP/2 over it. Both of rustls's providers are enabled in this program.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use merchant_client::{Advice, Client, ErrorKind};
use tests::front::{Front, HTTP_1, HTTP_2, LOOPBACK};

use crate::support::*;

async fn in_front_of(rig: &Rig, name: &str) -> (String, String) {
    let front = Front::relay(name, HTTP_1, &rig.wire.url).await.unwrap();
    (front.url, front.root)
}

fn trusting(url: &str, root: &str) -> Client {
    Client::builder("token").base_url(url).root_certificate(root).build().unwrap()
}

#[tokio::test]
async fn a_root_of_ones_own_is_trusted() {
    let rig = Rig::start().await;
    let (url, root) = in_front_of(&rig, LOOPBACK).await;
    for pem in [root.clone(), root.replace('\n', "\r\n"), format!("\u{feff}{root}")] {
        update(&trusting(&url, &pem)).await.unwrap();
    }
    assert_eq!(rig.fake.ledger().product_updates.len(), 3);
}

#[tokio::test]
async fn an_untrusted_certificate_or_another_name_is_refused_with_nothing_sent() {
    let rig = Rig::start().await;
    let (url, _) = in_front_of(&rig, LOOPBACK).await;
    let (misnamed, other_root) = in_front_of(&rig, "other.invalid").await;
    for api in [api_at(&url), trusting(&url, &other_root), trusting(&misnamed, &other_root)] {
        assert_set_up_fault(&api, "certificate").await;
    }
    assert_eq!(rig.wire.connections(), 0);
}

#[tokio::test]
async fn a_proxy_that_wants_credentials_is_a_fault_of_the_set_up() {
    let rig = Rig::with([answers(407, ""), answers(407, "")]).await;
    let (tunnelled, _) = in_front_of(&rig, LOOPBACK).await;
    for url in [tunnelled, rig.fake.url()] {
        let api = Client::builder("token").base_url(url).proxy(&rig.wire.url).build().unwrap();
        assert_set_up_fault(&api, "407").await;
    }
    assert_eq!((rig.wire.requests(), rig.fake.requests().len()), (2, 0));
}

async fn assert_set_up_fault(api: &Client, cause: &str) {
    let error = update(api).retry(&quick()).await.unwrap_err();
    let message = error.to_string();
    assert!(message.contains(cause) && message.ends_with("fix the client's set-up"), "{message}");
    assert_eq!((verdict(&error), error.attempts()), ((false, Advice::FixRequest), 1));
}

#[tokio::test]
async fn a_refused_http2_stream_is_one_request() {
    let streams = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&streams);
    let refuse = move |stream| {
        let counter = Arc::clone(&counter);
        async move {
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((_, mut respond))) = connection.accept().await {
                counter.fetch_add(1, SeqCst);
                respond.send_reset(h2::Reason::REFUSED_STREAM);
            }
        }
    };
    let Front { url, root, .. } = Front::serve(LOOPBACK, HTTP_2, refuse).await.unwrap();
    let error = update(&trusting(&url, &root)).await.unwrap_err();
    assert_eq!((error.kind(), error.advice()), (ErrorKind::Transport, Advice::Retry));
    assert_eq!(streams.load(SeqCst), 1);
}
