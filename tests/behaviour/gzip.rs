//! Compressed responses.

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use storefront_client::{Advice, Client, ErrorKind};
use tests::wire::Mishap;

use crate::support::*;

const ORDER: &str = r#"{"id":"order_7","accessToken":"token"}"#;

fn gzip(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzipped(status: u16, body: &[u8]) -> Mishap {
    let length = body.len();
    let head = format!("HTTP/1.1 {status} X\r\ncontent-encoding: gzip\r\ncontent-length: {length}");
    Mishap::Answer([head.as_bytes(), b"\r\n\r\n", body].concat())
}

#[tokio::test]
async fn gzip_is_asked_for_and_inflated_also_in_an_error() {
    let in_flight = gzip(r#"{"error":{"code":"in_flight"}}"#);
    let rig = Rig::with([gzipped(409, &in_flight), gzipped(201, &gzip(ORDER))]).await;
    assert_eq!(rig.create().retry(&quick()).await.unwrap().id, "order_7");
    rig.create().await.unwrap();
    assert_eq!(rig.fake.requests()[0].header("accept-encoding"), Some("gzip"));
}

#[tokio::test]
async fn the_size_limit_is_on_the_inflated_body() {
    let padded =
        |length| gzipped(201, &gzip(&(ORDER.to_owned() + &" ".repeat(length - ORDER.len()))));
    let rig = Rig::with([padded(100_000), padded(100_001), padded(5_000_000)]).await;
    let shop = Client::builder(STORE_KEY).base_url(&rig.wire.url).max_answer_size(100_000);
    let shop = shop.build().unwrap();
    shop.orders().create(&input()).await.unwrap();
    for _ in 0..2 {
        let error = shop.orders().create(&input()).await.unwrap_err();
        assert!(error.to_string().contains("size limit"), "{error}");
        assert_eq!((error.body().unwrap().len(), error.advice()), (100_000, Advice::CheckFirst));
    }
}

#[tokio::test]
async fn cut_gzip_is_retried_and_bad_gzip_is_not() {
    let rig = Rig::with([gzipped(201, &gzip(ORDER)[..20]), gzipped(201, ORDER.as_bytes())]).await;
    let error = rig.create().retry(&quick()).await.unwrap_err();
    assert_eq!((error.kind(), error.attempts()), (ErrorKind::Decode, 2));
}

#[tokio::test]
async fn bytes_are_inflated_too_whoever_asked() {
    let rig = Rig::with([gzipped(200, &gzip(ORDER))]).await;
    let call = rig.api.get("/export").header("accept-encoding", "gzip").bytes();
    assert_eq!(*call.await.unwrap(), ORDER.as_bytes());
}

#[tokio::test]
async fn json_is_inflated_under_either_name_whoever_asked() {
    for (name, chosen) in
        [("x-gzip", "x-other"), ("X-Gzip", "accept-encoding"), ("gzip", "accept-encoding")]
    {
        let body = gzip(ORDER);
        let head = format!(
            "HTTP/1.1 201 X\r\ncontent-encoding: {name}\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let rig = Rig::with([Mishap::Answer([head.as_bytes(), &body].concat())]).await;
        assert!(ORDER.contains(&rig.create().header(chosen, "gzip").await.unwrap().id));
    }
}
