//! What a decline stops, what it does not, and what lifts it.

use futures_util::future::join_all;
use storefront_client::Conflict;
use tests::faults::{answers, coded};
use tests::wire::{Mishap, answer};

use crate::relay::Relay;
use crate::support::*;

/// A proxy's copy does the work, and the request itself is told that it is in flight.
fn in_flight_after_work() -> Mishap {
    Mishap::AnswerAfterWork(answer(409, &[], r#"{"error":{"code":"in_flight"}}"#))
}

/// The first tap holds the key for a while, and the second follows at once.
async fn two_taps(
    rig: &Rig,
    [first, second]: [Call<Payment>; 2],
) -> [Result<Response<Payment>, Error>; 2] {
    rig.order().await.unwrap();
    let requests = rig.fake.requests().len();
    rig.fake.inject(Fault::Slow(A_WHILE));
    let later = async {
        rig.has_had_requests(requests + 1).await;
        rig.journal.once(PAY, second).await
    };
    tokio::join!(rig.journal.once(PAY, first), later).into()
}

/// A soft card is in doubt, and has since been declined. Resending it would charge it.
async fn with_a_declined_card_in_doubt(rig: Rig) -> Rig {
    let rig = rig.killed_before_it_arrived(SOFT).await;
    assert!(rig.pay(SOFT).await.unwrap_err().declined());
    rig
}

on_both_databases! {
    async fn twins_share_the_decline_of_a_soft_card(rig: Rig) {
        let taps = [(); 2].map(|()| rig.payment(SOFT).retry(&patient()));
        for result in two_taps(&rig, taps).await {
            let error = result.unwrap_err();
            assert_eq!((error.declined(), error.message()), (true, Some("No funds")), "{error}");
        }
        assert_eq!((rig.cards().len(), rig.unfinished().await.len()), (0, 0));
        rig.pay(SOFT).await.expect("a later tap is a new request");
    }

    async fn taps_that_are_all_declined_leave_no_doubt_and_no_card(rig: Rig) {
        for second in [rig.payment(EMPTY).retry(&patient()), rig.payment(EMPTY)] {
            let results = two_taps(&rig, [rig.payment(EMPTY), second]).await;
            assert!(results.iter().any(|result| !result.as_ref().unwrap_err().may_have_applied()));
            assert!(rig.unfinished().await.is_empty());
            assert!(!rig.database.details().await.contains("orders.pay"));
        }
    }

    async fn a_lone_in_flight_stays_in_doubt(rig: Rig) {
        let (rig, _wire) = rig.through([Mishap::None, in_flight_after_work()]).await;
        assert!(rig.pay("first").await.unwrap_err().may_have_applied());
        assert!(rig.pay("second").await.unwrap_err().may_have_applied());
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn twins_that_only_meet_in_flight_stay_in_doubt(rig: Rig) {
        let (rig, _wire) = rig.through([Mishap::None, in_flight_after_work(), in_flight_after_work()]).await;
        rig.order().await.unwrap();
        join_all([rig.pay("first"), rig.pay("first")]).await;
        assert!(rig.pay("second").await.unwrap_err().may_have_applied());
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn a_refusal_that_is_no_decline_does_not_hide_a_payment(rig: Rig) {
        let refusals = [coded(421, "misdirected"), answers(404, "<html>"), coded(407, "proxy"), coded(425, "early")];
        let (rig, _wire) = rig.through([Mishap::None, Mishap::LoseAnswer].into_iter().chain(refusals)).await;
        rig.pay("first").await.unwrap_err();
        for _ in 0..4 {
            let error = rig.finish().await.unwrap_err();
            assert_eq!((verdict(&error), error.declined()), ((true, true, CheckFirst), false));
        }
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn a_decline_does_not_stop_a_later_card(rig: Rig) {
        rig.order().await.unwrap();
        rig.fake.inject_all([Fault::Slow(A_WHILE), Fault::LoseAnswer]);
        let later = async {
            rig.has_had_requests(2).await;
            // The server has freed the key, and its decline is still on the way.
            rig.fake.advance_clock(A_WHILE);
            rig.pay("later").await
        };
        let (declined, lost) = tokio::join!(rig.pay(EMPTY), later);
        assert!(declined.unwrap_err().declined() && lost.is_err());
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.cards(), ["later"]);
    }

    async fn no_decline_is_shown_while_an_earlier_card_waits_to_retry(rig: Rig) {
        rig.order().await.unwrap();
        rig.fake.inject(Fault::KeyStoreDown);
        let later = async {
            rig.has_had_requests(2).await;
            rig.pay(EMPTY).await
        };
        let (earlier, later) = tokio::join!(rig.journal.once(PAY, rig.payment("earlier").retry(&patient())), later);
        assert!(earlier.is_ok());
        assert_eq!((later.unwrap_err().conflict(), rig.cards()), (Some(Conflict::Changed), vec![json!("earlier")]));
    }

    async fn a_mention_of_a_reused_key_lifts_nothing(rig: Rig) {
        let mention = answers(409, r#"{"error":{"message":"not idempotency_key_reused"}}"#);
        let (rig, _wire) = rig.through([Mishap::None, Mishap::None, Mishap::None, mention]).await;
        let rig = with_a_declined_card_in_doubt(rig).await;
        assert_eq!(rig.pay("other").await.unwrap_err().code(), Some(&ErrorCode::IdempotencyKeyReused));
        let error = rig.not_sent(rig.finish(), "declined").await;
        assert_eq!((error.conflict(), rig.cards().len()), (Some(Conflict::NothingToResend), 0));
    }

    async fn a_reused_key_that_overlapped_another_attempt_lifts_nothing(rig: Rig) {
        let rig = with_a_declined_card_in_doubt(rig).await;
        rig.fake.inject(Fault::Slow(HOUR));
        tokio::select! {
            _ = rig.pay(EMPTY) => panic!("it was to hang"),
            () = rig.has_had_requests(4) => {}
        }
        assert_eq!(rig.pay("other").await.unwrap_err().code(), Some(&ErrorCode::IdempotencyKeyReused));
        assert_eq!(rig.finish().await.unwrap_err().code(), Some(&ErrorCode::InFlight));

        // `finish` passes over the holder, and must not go on to the soft card.
        rig.fake.advance_clock(HOUR);
        rig.fake.refuse(route::PAY_ORDER, StatusCode::CONFLICT, "idempotency_key_reused", "");
        rig.finish().await.unwrap_err();
        assert!(rig.cards().is_empty());
    }

    async fn finish_sends_the_headers_of_the_request_in_doubt(rig: Rig) {
        rig.fake.respond(route::PAY_ORDER, |request, usual| match request.header("x-token") {
            Some("right") => usual,
            _ => Reply::error(StatusCode::FORBIDDEN, "forbidden", ""),
        });
        rig.order().await.unwrap();
        let taps = [[("right", true), ("wrong", false)], [("right", true), ("wrong", true)], [("wrong", true), ("right", true)]];
        for (paid, taps) in taps.into_iter().enumerate() {
            let name = paid.to_string();
            for (token, is_lost) in taps {
                rig.fake.inject_all(is_lost.then_some(Fault::LoseRequest));
                rig.journal.once(&name, rig.payment("good").header("x-token", token)).await.unwrap_err();
            }
            rig.journal.finish(&rig.shop, &name, &quick()).await.unwrap();
            assert_eq!(rig.cards().len(), paid + 1);
        }
    }

    async fn twins_that_did_nothing_do_not_oust_the_writers_headers(rig: Rig) {
        rig.order().await.unwrap();
        let tap = |token| rig.journal.once(PAY, rig.payment("good").header("x-token", token));
        for (token, fault) in [("wrong", Fault::LoseRequest), ("right", Fault::LoseAnswer)] {
            rig.fake.inject(fault);
            tap(token).await.unwrap_err();
        }
        rig.fake.inject_all([Fault::Reject(StatusCode::FORBIDDEN); 5]);
        futures_util::future::join_all(["right"; 5].map(tap)).await;
        rig.finish().await.unwrap();
        assert_eq!(rig.fake.requests().last().unwrap().header("x-token"), Some("right"));
        assert_eq!(rig.cards(), ["good"]);
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_first_commit_that_lands_late_brings_no_declined_card_back() {
    let rig = Rig::on(Database::postgres().await).await;
    let relay = Relay::before(&rig.database).await;
    let stalled = Journal::open(&relay.url).await.unwrap();
    rig.order().await.unwrap();
    tokio::select! {
        biased;
        () = relay.hold(PAY) => {}
        _ = stalled.once(PAY, rig.payment(SOFT)) => panic!("its commit was to be held"),
    }
    assert!(rig.pay(SOFT).await.unwrap_err().declined());
    relay.release();
    tokio::time::sleep(A_WHILE).await;
    rig.not_sent(rig.finish(), "nothing to resend").await;
    assert!(rig.cards().is_empty());
}
