//! Attempts that overlap: late requests, proxies' copies, and crowds of taps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use storefront_client::{Credentials, Token};
use tests::wire::{Mishap, answer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::support::*;

fn pay(shop: &Client, card: &str) -> Call<Payment> {
    shop.orders().pay("order_1", &PayOrder::new().with_extra("card", card))
}

/// A network that holds a request with `x-late` until it is let go, and never delivers its response.
#[derive(Default)]
struct Late {
    held: Notify,
    go: Notify,
}

async fn with_a_late_request(rig: Rig) -> (Rig, Arc<Late>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let fake = rig.fake.url().trim_start_matches("http://").trim_end_matches('/').to_owned();
    let late = Arc::new(Late::default());
    let shared = late.clone();
    tokio::spawn(async move {
        loop {
            let (mut client, _) = listener.accept().await.unwrap();
            let (mut server, late) = (TcpStream::connect(&fake).await.unwrap(), shared.clone());
            tokio::spawn(async move {
                let (mut up, mut down, mut is_late) = ([0; 8192], [0; 8192], false);
                loop {
                    tokio::select! {
                        read = client.read(&mut up) => {
                            let Ok(count @ 1..) = read else { return };
                            if String::from_utf8_lossy(&up[..count]).contains("x-late") {
                                is_late = true;
                                late.held.notify_one();
                                late.go.notified().await;
                            }
                            _ = server.write_all(&up[..count]).await;
                        }
                        read = server.read(&mut down) => {
                            let (Ok(count @ 1..), false) = (read, is_late) else { return };
                            _ = client.write_all(&down[..count]).await;
                        }
                    }
                }
            });
        }
    });
    let shop = Client::builder("sez_pub_test").base_url(url).build().unwrap();
    (Rig { shop, ..rig }, late)
}

/// The soft card was declined. A tap that timed out then held the key for a while, so a third card
/// got `idempotency_key_reused`. The holder has since been declined, unseen, and the key is free.
async fn after_a_holder_that_timed_out(rig: &Rig) {
    rig.order().await.unwrap();
    rig.fake.inject(Fault::LoseRequest);
    rig.pay(SOFT).await.unwrap_err();
    assert!(rig.pay(SOFT).await.unwrap_err().declined());
    rig.fake.inject(Fault::Slow(Duration::from_secs(60)));
    let timed_out = rig.journal.once(PAY, rig.payment(EMPTY).timeout(A_WHILE)).await;
    assert_eq!(timed_out.unwrap_err().kind(), ErrorKind::Timeout);
    let reused = rig.pay("other").await.unwrap_err();
    assert_eq!(reused.code(), Some(&ErrorCode::IdempotencyKeyReused));
    rig.fake.advance_clock(Duration::from_secs(60));
    assert!(rig.cards().is_empty());
}

on_both_databases! {
    async fn a_holder_that_timed_out_does_not_revive_a_declined_card(rig: Rig) {
        after_a_holder_that_timed_out(&rig).await;
        rig.fake.inject(Fault::Reject(StatusCode::FORBIDDEN));
        let finished = rig.finish().await;
        assert!(rig.cards().is_empty(), "charged {:?}; finish: {}", rig.cards(), told(&finished));
    }

    async fn an_old_lift_does_not_let_a_decline_stop_a_later_payment(rig: Rig) {
        after_a_holder_that_timed_out(&rig).await;
        let (requests, slow) = (rig.fake.requests().len(), A_WHILE * 3);
        rig.fake.inject_all([Fault::Slow(slow), Fault::LoseAnswer]);
        let later = async {
            rig.has_had_requests(requests + 1).await;
            rig.fake.advance_clock(slow);
            rig.pay(SOFT).await
        };
        let (declined, lost) = tokio::join!(rig.pay(EMPTY), later);
        assert!(declined.unwrap_err().declined() && lost.is_err());
        assert_eq!(rig.cards(), [SOFT]);
        let finished = rig.finish().await;
        assert!(finished.is_ok(), "the card was charged; finish: {}", told(&finished));
    }

    async fn a_reused_key_that_overlapped_a_stopped_attempt_lifts_nothing(rig: Rig) {
        let (rig, late) = with_a_late_request(rig).await;
        rig.order().await.unwrap();
        let meanwhile = async {
            late.held.notified().await;
            rig.fake.inject(Fault::LoseRequest);
            rig.pay(SOFT).await.unwrap_err();
            assert!(rig.pay(SOFT).await.unwrap_err().declined());
            rig.fake.inject(Fault::Slow(A_WHILE * 2));
            late.go.notify_one();
            rig.has_had_requests(4).await;
            assert_eq!(rig.pay("other").await.unwrap_err().code(), Some(&ErrorCode::IdempotencyKeyReused));
        };
        let first = rig.journal.once(PAY, rig.payment(EMPTY).header("x-late", "1"));
        tokio::join!(first, meanwhile).0.unwrap_err();
        let finished = rig.finish().await;
        assert!(rig.cards().is_empty(), "charged {:?}; finish: {}", rig.cards(), told(&finished));
    }

    async fn a_new_store_key_does_not_revive_a_stopped_card(rig: Rig) {
        let next = AtomicU32::new(0);
        let fetch = move || std::future::ready(Ok::<_, String>(Token::new(format!("sez_pub_{}", next.fetch_add(1, SeqCst)))));
        let shop = rig.shop.with_credentials(Credentials::cached("store-17", fetch)).unwrap();
        shop.orders().create(&input()).await.unwrap();
        rig.fake.inject(Fault::KeyStoreDown);
        let later = async {
            rig.has_had_requests(2).await;
            assert!(rig.journal.once(PAY, pay(&shop, EMPTY)).await.unwrap_err().declined());
            // Another shopper's call finds that the store key has been replaced.
            rig.fake.revoke_token("sez_pub_0");
            shop.orders().create(&input()).retry(&quick()).await.unwrap();
            assert!(rig.cards().is_empty());
        };
        let earlier = tokio::join!(rig.journal.once(PAY, pay(&shop, "earlier").retry(&patient())), later).0;
        let sent = rig.fake.requests().iter().filter(|it| it.json()["card"] == "earlier").count();
        assert_eq!((sent, rig.cards().len()), (1, 0), "earlier: {}", told(&earlier));
    }

    async fn a_twins_decline_does_not_erase_a_payment_by_a_proxys_copy(rig: Rig) {
        let in_flight = Mishap::AnswerAfterWork(answer(409, &[], r#"{"error":{"code":"in_flight"}}"#));
        let (rig, _wire) = rig.through([Mishap::None, Mishap::None, in_flight]).await;
        rig.order().await.unwrap();
        rig.fake.inject(Fault::Slow(A_WHILE * 2));
        let twin = async {
            rig.has_had_requests(2).await;
            // The server has freed the key, and its decline is still on the way.
            rig.fake.advance_clock(A_WHILE * 2);
            rig.pay(SOFT).await
        };
        let (first, twin) = tokio::join!(rig.pay(SOFT), twin);
        let unfinished = rig.unfinished().await;
        _ = rig.pay("second").await;
        assert_eq!(rig.cards().len(), 1, "charged {:?}; unfinished {unfinished:?}; first: {}; twin: {}", rig.cards(), told(&first), told(&twin));
    }

    async fn many_declined_taps_leave_no_doubt_and_no_card(rig: Rig) {
        rig.order().await.unwrap();
        rig.fake.inject(Fault::Slow(Duration::from_secs(3)));
        let delay = Duration::from_secs(4);
        let wait = RetryPolicy::default().initial_delay(delay).max_delay(delay).max_elapsed(HOUR);
        let tap = async |number| {
            rig.has_had_requests(number).await;
            rig.journal.once(PAY, rig.payment(EMPTY).retry(&wait)).await
        };
        let results = join_all((1..=70).map(tap)).await;
        let declined = results.iter().filter(|it| it.as_ref().unwrap_err().declined()).count();
        let left = (rig.unfinished().await.len(), rig.database.details().await.contains("orders.pay"));
        assert_eq!(left, (0, false), "{declined} of 70 were declined");
    }

    async fn the_decline_of_a_tap_in_a_crowd_does_not_stop_a_later_card(rig: Rig) {
        rig.order().await.unwrap();
        let slow = Duration::from_secs(5);
        rig.fake.inject(Fault::Slow(slow));
        let has_ended = AtomicBool::new(false);
        let wait = RetryPolicy::default().initial_delay(HOUR).max_delay(HOUR).max_elapsed(HOUR * 2);
        let later = async {
            rig.has_had_requests(2).await;
            for count in 3..=66 {
                tokio::select! {
                    _ = rig.journal.once(PAY, rig.payment(EMPTY).retry(&wait)) => panic!("it was to wait"),
                    () = rig.has_had_requests(count) => {}
                }
            }
            rig.fake.advance_clock(slow);
            rig.fake.inject(Fault::LoseAnswer);
            rig.pay("later").await.unwrap_err();
            assert!(!has_ended.load(SeqCst), "the machine was too slow for this test");
        };
        let first = async {
            assert!(rig.pay(EMPTY).await.unwrap_err().declined());
            has_ended.store(true, SeqCst);
        };
        tokio::join!(first, later);
        let finished = rig.finish().await;
        assert!(finished.is_ok(), "charged {:?}; finish: {}", rig.cards(), told(&finished));
    }
}
