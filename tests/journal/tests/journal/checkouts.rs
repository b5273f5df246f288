//! A checkout through declines, kills and twins.

use std::process::Command;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};

use crate::support::*;

on_both_databases! {
    async fn a_finished_checkout_runs_again_two_days_later(rig: Rig) {
        let first = rig.pay("good").await.unwrap();
        rig.pass(HOUR * 48).await;
        let again = rig.pay("good").await.unwrap();
        assert_eq!((&*again, again.replayed(), again.attempts()), (&*first, true, 0));
        assert_eq!((again.request_id(), again.idempotency_key()), (first.request_id(), first.idempotency_key()));
        let changed = rig.not_sent(rig.pay("other"), "already been done").await;
        assert_eq!((verdict(&changed), rig.fake.requests().len()), ((false, true, CheckFirst), 2));
    }

    async fn a_declined_card_and_then_another(rig: Rig) {
        let error = rig.pay(EMPTY).await.unwrap_err();
        assert_eq!((verdict(&error), error.message()), ((true, false, FixRequest), Some("No funds")));
        assert!(rig.unfinished().await.is_empty());
        let paid = rig.pay("good").await.unwrap();
        assert_eq!(paid.idempotency_key(), error.idempotency_key());
        assert_eq!(rig.cards(), ["good"]);
    }

    async fn killed_while_a_card_is_being_declined(rig: Rig) {
        let rig = rig.killed_after_the_work(EMPTY).await;
        let error = rig.pay(EMPTY).await.unwrap_err();
        assert_eq!(verdict(&error), (true, true, CheckFirst));
        assert!(error.to_string().ends_with("correct the request and keep the name"), "{error}");
        rig.pay("good").await.unwrap();
        assert_eq!((rig.cards(), rig.unfinished().await.len()), (vec!["good".into()], 0));
    }

    async fn killed_after_paying_and_then_another_card(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        let error = rig.pay("second").await.unwrap_err();
        assert_eq!(error.code(), Some(&ErrorCode::IdempotencyKeyReused));
        assert_eq!(verdict(&error), (false, true, CheckFirst));
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.fake.requests().pop().unwrap().json()["card"], "first");
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn killed_before_paying_and_then_another_card(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        rig.pay("second").await.unwrap();
        rig.finish().await.unwrap();
        assert_eq!(rig.cards(), ["second"]);
    }

    async fn killed_after_paying_and_then_a_401(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        rig.fake.inject(Fault::Reject(StatusCode::UNAUTHORIZED));
        assert_eq!(verdict(&rig.pay("first").await.unwrap_err()), (true, true, CheckFirst));
        assert!(rig.pay("second").await.unwrap_err().may_have_applied());
        assert_eq!(rig.finish().await.unwrap()["fakePaymentNumber"], 1);
        let stored = rig.journal.response::<Payment>(&rig.shop, PAY).await.unwrap().unwrap();
        assert_eq!((stored.field("fakePaymentNumber"), rig.cards()), (Some(json!(1)), vec!["first".into()]));
    }

    async fn finish_does_not_charge_a_card_from_before_a_decline(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        assert!(rig.pay(EMPTY).await.unwrap_err().refused());
        assert!(rig.not_sent(rig.finish(), "declined").await.may_have_applied());
        assert_eq!((rig.cards().len(), rig.unfinished().await), (0, vec![PAY.to_owned()]));
    }

    async fn finish_resends_it_once_something_is_seen_to_hold_the_key(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        rig.fake.refuse(route::PAY_ORDER, StatusCode::BAD_REQUEST, "bad_card", "From a gateway");
        rig.pay("second").await.unwrap_err();
        rig.not_sent(rig.finish(), "declined").await;
        rig.pay("third").await.unwrap_err();
        assert!(rig.finish().await.unwrap().replayed());
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn no_decline_is_shown_while_finish_may_still_charge(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        rig.fake.inject(Fault::RateLimit(Duration::from_secs(1)));
        let second = async {
            rig.has_had_requests(3).await;
            rig.pay(EMPTY).await.unwrap_err()
        };
        let (finished, second) = tokio::join!(rig.finish(), second);
        assert!(finished.is_ok() && !second.declined() && second.may_have_applied());
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn twins_with_their_own_connections_pay_once(rig: Rig) {
        let journals = try_join_all((0..4).map(|_| Journal::open(&rig.database.url))).await.unwrap();
        rig.fake.inject_all([Fault::Slow(Duration::from_millis(50)); 8]);
        let checkouts = journals.iter().zip(["a", "b", "a", "c"]).map(async |(journal, card)| {
            let policy = quick().max_attempts(20);
            journal.once(ORDER, rig.shop.orders().create(&input()).retry(&policy)).await?;
            journal.once(PAY, rig.payment(card).retry(&policy)).await
        });
        let results = join_all(checkouts).await;
        assert!(results.iter().any(Result::is_ok));
        assert!(results.iter().filter_map(|r| r.as_ref().err()).all(|e| e.may_have_applied() && !e.refused()));
        assert_eq!((rig.fake.ledger().orders.len(), rig.cards().len()), (1, 1));
    }

    async fn three_processes_that_are_killed_at_random_pay_once(rig: Rig) {
        let mut soak = Command::new(env!("CARGO_BIN_EXE_journal-tests"));
        let output = soak.args([&rig.database.url, "--checkouts", "12"]).output().unwrap();
        let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(report.contains("12 orders for 12 carts, 12 payments for 12 orders"), "{report}");
    }

    async fn a_success_of_the_wrong_shape_is_done_once_the_server_replays_it(rig: Rig) {
        rig.fake.respond(route::CREATE_ORDER, |_, usual| Reply::new(usual.status, json!({ "data": 1 })));
        for _ in 0..3 {
            let error = rig.order().await.unwrap_err();
            assert_eq!((error.kind(), verdict(&error)), (ErrorKind::Decode, (false, true, CheckFirst)));
        }
        assert_eq!((rig.fake.requests().len(), rig.unfinished().await.len()), (2, 0));
        assert_eq!(rig.fake.ledger().orders.len(), 1);
    }
}

#[tokio::test]
async fn a_portals_page_is_no_success() {
    let portal = [tests::wire::Mishap::None, tests::faults::answers(200, "<html>Sign in</html>")];
    let (rig, _wire) = Rig::on(Database::sqlite()).await.through(portal).await;
    rig.order().await.unwrap();
    let pay = || rig.journal.once(PAY, rig.payment("good"));
    assert_eq!(pay().await.unwrap_err().kind(), ErrorKind::Decode);
    assert!(!pay().await.unwrap().replayed());
    assert_eq!(rig.cards(), ["good"]);
}
