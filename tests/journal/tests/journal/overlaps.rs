//! Attempts that overlap: late requests, proxies' copies, and crowds of taps.

use std::time::Duration;

use futures_util::future::join_all;
use tests::wire::{Mishap, answer};

use crate::support::*;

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
        rig.fake.inject_at(route::PAY_ORDER, Fault::LoseRequest);
        let key = rig.pay(EMPTY).await.unwrap_err().idempotency_key().unwrap().clone();
        rig.fake.inject(Fault::LoseRequest);
        rig.pay(SOFT).await.unwrap_err();
        assert!(rig.pay(SOFT).await.unwrap_err().declined());

        // The first request arrives only now.
        rig.fake.inject(Fault::Slow(A_WHILE * 2));
        let meanwhile = async {
            rig.has_had_requests(5).await;
            assert_eq!(rig.pay("other").await.unwrap_err().code(), Some(&ErrorCode::IdempotencyKeyReused));
        };
        tokio::join!(rig.payment(EMPTY).idempotency_key(&key).send(), meanwhile).0.unwrap_err();
        let finished = rig.finish().await;
        assert!(rig.cards().is_empty(), "charged {:?}; finish: {}", rig.cards(), told(&finished));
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

    async fn five_hundred_twins_share_one_request_and_its_two_commits(rig: Rig) {
        rig.order().await.unwrap();
        for (card, are_declined) in [(SOFT, true), ("good", false)] {
            let (requests, commits) = (rig.fake.requests().len(), rig.journal.__commits());
            rig.fake.inject(Fault::Slow(A_WHILE));
            let results = join_all((0..500).map(|_| rig.journal.once(PAY, rig.payment(card)))).await;
            assert!(results.iter().all(|it| it.as_ref().map_or_else(Error::declined, |_| false) == are_declined));
            // A slow machine may renew the lease as well.
            assert!((2..=4).contains(&(rig.journal.__commits() - commits)));
            assert_eq!((rig.fake.requests().len() - requests, rig.unfinished().await.len()), (1, 0));
            assert!(!rig.database.details().await.contains("orders.pay"), "a card is still stored");
        }
        assert_eq!(rig.cards(), ["good"]);
    }
}
