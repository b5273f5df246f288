//! Blocking calls, from wherever they are made. `advice.rs` puts them through the fault table.

use std::thread;

use shopeazy_fake::{FakeShopEazy, Fault};
use storefront_client::{Credentials, Error, Token};

use crate::support::*;

#[test]
fn with_no_runtime_from_many_threads_and_after_a_pause() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let rig = runtime.block_on(Rig::start());
    rig.fake.inject_all([Fault::LoseAnswer; 5]);
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| rig.create().retry(&quick()).send_blocking().unwrap());
        }
    });
    thread::sleep(BRIEF);
    rig.create().send_blocking().unwrap();
    assert_eq!(rig.orders(), 17);
}

#[tokio::test]
async fn inside_a_runtime_that_has_a_connection_of_the_same_client() {
    let fake = FakeShopEazy::start().await;
    let shop = shop_at(&fake.url());
    for _ in 0..2 {
        shop.orders().create(&input()).await.unwrap();
        shop.orders().create(&input()).send_blocking().unwrap();
    }
    assert_eq!(fake.ledger().orders.len(), 4);
}

#[tokio::test]
async fn with_pacing_and_a_token_function_that_itself_blocks() {
    let fake = FakeShopEazy::start().await;
    let api = api_at(&fake.url());
    let credentials = Credentials::cached("someone", move || {
        let fetched = update(&api).send_blocking();
        async move {
            tokio::task::yield_now().await;
            fetched.map(|_| Token::new("token")).map_err(Box::<Error>::new)
        }
    });
    let api = api_at(&fake.url()).with_credentials(credentials).unwrap();
    update(&api).send_blocking().unwrap();
    fake.inject(Fault::RateLimit(std::time::Duration::ZERO));
    assert_eq!(update(&api).retry(&quick()).send_blocking().unwrap().attempts(), 2);
    assert_eq!(fake.ledger().product_updates.len(), 3);
}
