//! Connections that die without a word, and how many are opened.

use std::time::Duration;

use futures_util::future::try_join_all;
use shopeazy_fake::{FakeShopEazy, Fault};
use storefront_client::{Client, ClientBuilder, RetryPolicy};
use tests::front::{Front, HTTP_1, HTTP_2, LOOPBACK};

use crate::support::*;

async fn behind_tls(protocol: &str) -> (FakeShopEazy, Front, ClientBuilder) {
    let fake = FakeShopEazy::start().await;
    let front = Front::relay(LOOPBACK, protocol, &fake.url()).await.unwrap();
    let builder = Client::builder(STORE_KEY).base_url(&front.url).root_certificate(&front.root);
    (fake, front, builder)
}

/// How many attempts each order took.
async fn place(shop: &Client, orders: usize, timeout: Duration) -> Vec<u32> {
    let order = |_| shop.orders().create(&input()).timeout(timeout).retry(&quick()).send();
    let placed = try_join_all((0..orders).map(order)).await.unwrap();
    placed.iter().map(|order| order.attempts()).collect()
}

#[tokio::test]
async fn the_attempt_after_a_silent_connection_goes_on_a_fresh_one() {
    for protocol in [HTTP_1, HTTP_2] {
        let (fake, front, builder) = behind_tls(protocol).await;
        let shop = builder.build().unwrap();
        for _ in 0..2 {
            fake.inject_all([Fault::Slow(BRIEF); 8]);
            place(&shop, 8, BRIEF * 60).await;
            front.silence();
            assert_eq!(place(&shop, 1, BRIEF * 3).await, [2], "{protocol}");
        }
        assert_eq!(fake.ledger().orders.len(), 18);
    }
}

#[tokio::test]
async fn a_cold_start_and_many_timeouts_take_few_http2_handshakes() {
    let (fake, front, builder) = behind_tls(HTTP_2).await;
    let shop = builder.build().unwrap();
    place(&shop, 2000, BRIEF * 60).await;
    assert!(front.handshakes() <= 3, "{}", front.handshakes());
    front.silence();
    place(&shop, 200, BRIEF * 4).await;
    assert!(front.handshakes() <= 6, "{}", front.handshakes());
    assert_eq!(fake.ledger().orders.len(), 2200);
}

#[tokio::test]
async fn a_call_that_is_running_survives_the_replacement_of_its_connection() {
    let (fake, front, builder) = behind_tls(HTTP_2).await;
    let shop = builder.build().unwrap();
    fake.inject_all([Fault::Slow(BRIEF * 4); 2]);
    let patient = shop.orders().create(&input()).send();
    let hasty = shop.orders().create(&input()).timeout(BRIEF * 2).retry(&RetryPolicy::default());
    let (patient, _) = tokio::try_join!(patient, hasty.send()).unwrap();
    assert_eq!((patient.attempts(), fake.ledger().orders.len()), (1, 2));
    assert!(front.handshakes() >= 2);
}

#[tokio::test]
async fn idle_connections_are_limited() {
    let (fake, front, builder) = behind_tls(HTTP_1).await;
    let shop = builder.max_idle_connections(2).build().unwrap();
    for handshakes in [10, 18] {
        fake.inject_all([Fault::Slow(BRIEF * 2); 10]);
        place(&shop, 10, BRIEF * 60).await;
        assert_eq!(front.handshakes(), handshakes);
    }
}
