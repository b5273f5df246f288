//! Tokens: malformed, expiring, and of many tenants.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use futures_util::future::try_join_all;
use merchant_client::{
    Advice, Client, Credentials, ErrorKind, Method, StatusCode, TemporaryError, Token,
    new_idempotency_key,
};
use shopeazy_fake::{Fault, Owner};
use tests::wire::Mishap;

use crate::support::*;

/// Gives `token-0`, `token-1` and so on, and fails once it has given `tokens`.
fn rotating(tokens: u32) -> Credentials {
    let next = AtomicU32::new(0);
    Credentials::from_fn("connection-17", move || {
        let number = next.fetch_add(1, SeqCst);
        async move {
            if number < tokens { Ok(format!("token-{number}")) } else { Err("the vault is shut") }
        }
    })
}

#[tokio::test]
async fn a_malformed_token_is_named_by_its_fault_and_not_quoted() {
    let rig = Rig::start().await;
    for (token, cause) in [
        ("", "empty"),
        ("SECRET\n", "newline"),
        ("Bearer SECRET", "whitespace"),
        ("SECRÉT", "non-ASCII"),
    ] {
        let built = Client::builder(token).base_url(&rig.wire.url).build();
        assert!(!format!("{built:?}").contains("SECR"));
        rig.assert_refused(built, ErrorKind::Credentials, cause);
        rig.assert_refused(rig.api.with_credentials(token), ErrorKind::Credentials, cause);

        let fetched =
            Credentials::from_fn("someone", move || async move { Ok::<_, String>(token) });
        rig.assert_refused(
            update(&rig.api.with_credentials(fetched).unwrap()).await,
            ErrorKind::Credentials,
            cause,
        );
    }
}

#[tokio::test]
async fn the_next_attempt_has_the_new_token_and_the_old_key() {
    let rig = Rig::start().await;
    for token in ["token-0", "token-1"] {
        rig.fake.issue_token(token, Owner::Connection("17".into()));
    }
    rig.fake.inject(Fault::LoseAnswer);
    let product =
        update(&rig.api.with_credentials(rotating(2)).unwrap()).retry(&quick()).await.unwrap();

    let key = product.idempotency_key().map(|key| key.as_str());
    let requests = rig.fake.requests();
    let sent: Vec<_> =
        requests.iter().map(|r| (r.header("authorization").unwrap(), r.key())).collect();
    assert_eq!(sent, [("Bearer token-0", key), ("Bearer token-1", key)]);
    assert_eq!(rig.fake.ledger().product_updates.len(), 1);
}

#[tokio::test]
async fn a_401_to_an_uncached_token_is_never_resent() {
    let rig = Rig::start().await;
    rig.fake.revoke_token("token-0");
    let error =
        update(&rig.api.with_credentials(rotating(9)).unwrap()).retry(&quick()).await.unwrap_err();
    assert_eq!((error.advice(), rig.wire.requests()), (Advice::FixRequest, 1));
    assert!(error.to_string().ends_with("fix the credentials"), "{error}");
}

#[tokio::test]
async fn a_failed_token_function_sends_nothing_and_is_the_source() {
    let rig = Rig::start().await;
    let result = update(&rig.api.with_credentials(rotating(0)).unwrap()).retry(&quick()).await;
    assert_eq!(result.as_ref().unwrap_err().source().unwrap().to_string(), "the vault is shut");
    rig.assert_refused(result, ErrorKind::Credentials, "token function failed");
}

#[tokio::test]
async fn a_token_function_that_fails_after_a_lost_answer_leaves_doubt() {
    let rig = Rig::start().await;
    rig.fake.inject(Fault::LoseAnswer);
    let error =
        update(&rig.api.with_credentials(rotating(1)).unwrap()).retry(&quick()).await.unwrap_err();
    assert_eq!(
        (error.kind(), verdict(&error)),
        (ErrorKind::Credentials, (true, Advice::CheckFirst))
    );
}

#[tokio::test]
async fn tenants_never_send_each_others_token() {
    let rig = Rig::start().await;
    rig.fake.inject_all([Fault::LoseAnswer; 30]);
    let shared_key = new_idempotency_key();
    let api = with_few_connections(&rig);
    let calls = (0..50).map(|number| {
        let credentials = Credentials::from_fn(format!("tenant-{number}"), move || async move {
            tokio::task::yield_now().await;
            Ok::<_, String>(format!("token-{number}"))
        });
        let tenant = api.with_credentials(credentials).unwrap();
        tenant
            .update_product(number.to_string(), "prod_1", &patch(), &shared_key)
            .retry(&quick().max_attempts(40))
            .send()
    });
    try_join_all(calls).await.unwrap();

    for request in rig.fake.requests() {
        let store = request.path.split('/').nth(3).unwrap();
        assert_eq!(request.header("authorization").unwrap(), format!("Bearer token-{store}"));
    }
    assert_eq!(rig.fake.ledger().product_updates.len(), 50);
}

/// Each connection takes four files here, and macOS allows all the tests 256.
fn with_few_connections(rig: &Rig) -> merchant_client::Client {
    let builder = merchant_client::Client::builder("token").base_url(&rig.wire.url);
    builder.max_in_flight(8).build().unwrap()
}

/// Gives `token-1`, `token-2` and so on, and counts them.
fn cached() -> (Credentials, Arc<AtomicU32>) {
    let fetches = Arc::<AtomicU32>::default();
    let counter = Arc::clone(&fetches);
    let credentials = Credentials::cached("connection-17", move || {
        let number = counter.fetch_add(1, SeqCst) + 1;
        async move { Ok::<_, String>(Token::new(format!("token-{number}"))) }
    });
    (credentials, fetches)
}

#[tokio::test]
async fn a_cached_token_that_is_revoked_under_100_calls_is_fetched_once_more() {
    let (rig, (credentials, fetches)) = (Rig::start().await, cached());
    let api = with_few_connections(&rig).with_credentials(credentials).unwrap();
    api.get_product("store_1", "prod_1").await.unwrap();
    rig.fake.revoke_token("token-1");
    try_join_all((0..100).map(|_| update(&api).retry(&quick()).send())).await.unwrap();
    assert_eq!((fetches.load(SeqCst), rig.fake.ledger().product_updates.len()), (2, 100));

    // Without `retry` it is one request, but the next call has a new token.
    rig.fake.revoke_token("token-2");
    let call = update(&api);
    let error = call.clone().await.unwrap_err();
    assert_eq!((verdict(&error), error.attempts()), ((false, Advice::Retry), 1));
    call.await.unwrap();
}

#[tokio::test]
async fn a_401_to_a_cached_token_advises_a_retry_in_doubt_too_until_new_tokens_do_not_help() {
    let rig = Rig::with([Mishap::LoseAnswer].into_iter().chain(vec![answers(401, ""); 3])).await;
    let call = update(&rig.api.with_credentials(cached().0).unwrap());
    for advice in [Advice::Retry, Advice::Retry, Advice::Retry, Advice::CheckFirst] {
        assert_eq!(verdict(&call.clone().await.unwrap_err()), (true, advice));
    }
}

#[tokio::test]
async fn when_every_token_gets_401_there_are_two_requests_with_one_key() {
    let rig = Rig::start().await;
    rig.fake.inject_all([Fault::Reject(StatusCode::UNAUTHORIZED); 9]);
    let api = rig.api.with_credentials(cached().0).unwrap();
    assert_eq!(update(&api).retry(&quick()).await.unwrap_err().advice(), Advice::FixRequest);
    let [first, second] = &rig.fake.requests()[..] else { panic!("not two requests") };
    assert_eq!(first.key(), second.key());
    assert_ne!(first.header("authorization"), second.header("authorization"));
}

#[tokio::test]
async fn an_unkeyed_write_is_resent_after_a_401_only_if_it_is_not_in_doubt() {
    for (in_doubt, requests) in [(false, 2), (true, 1)] {
        let rig = Rig::with([answers(401, "")]).await;
        let same = Credentials::cached("store", async || Ok::<_, String>(Token::new(STORE_KEY)));
        let call = rig.shop.with_credentials(same).unwrap().write_unkeyed(Method::POST, UNKEYED);
        let result = if in_doubt { call.in_doubt() } else { call }.retry(&quick()).await;
        assert_eq!((result.is_err(), rig.wire.requests()), (in_doubt, requests));
    }
}

#[tokio::test]
async fn a_token_function_that_is_slow_or_temporarily_failing_is_asked_again() {
    let (rig, next) = (Rig::start().await, AtomicU32::new(0));
    let credentials = Credentials::from_fn("connection-17", move || {
        let number = next.fetch_add(1, SeqCst);
        async move {
            match number {
                0 => std::future::pending().await,
                1 => Err(anyhow::Error::new(TemporaryError::new("down"))),
                2 => Err(anyhow::Error::new(TemporaryError::new("down")).context("refreshing")),
                _ => Ok("token"),
            }
        }
    });
    let api = rig.api.with_credentials(credentials).unwrap();
    assert_eq!(update(&api).timeout(BRIEF * 2).retry(&quick()).await.unwrap().attempts(), 1);
    assert_eq!(rig.fake.ledger().product_updates.len(), 1);
}

#[tokio::test]
async fn a_token_goes_wherever_credentials_are_taken() {
    let rig = Rig::start().await;
    let token = |text| storefront_client::Token::new(text);
    let fetched =
        Credentials::from_fn("store", move || async move { Ok::<_, String>(token("sez_pub_c")) });
    let built =
        storefront_client::Client::builder(token("sez_pub_a")).base_url(rig.fake.url()).build();
    let lent = token("sez_pub_b");
    for shop in [built, rig.shop.with_credentials(&lent), rig.shop.with_credentials(fetched)] {
        shop.unwrap().orders().create(&input()).await.unwrap();
    }
    let requests = rig.fake.requests();
    let sent = requests.iter().map(|request| request.header("authorization").unwrap());
    assert!(sent.eq(["Bearer sez_pub_a", "Bearer sez_pub_b", "Bearer sez_pub_c"]));
}
