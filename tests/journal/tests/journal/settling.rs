//! What makes an action done, whose clock and store key it goes by, and what is logged of it.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use shopeazy_core::__private::WallClock;
use sqlx::Executor;
use storefront_client::{Conflict, Credentials, Method, Token, new_idempotency_key};
use tests::faults::answers;
use tests::log::Log;
use tests::wire::Mishap;

use crate::support::*;

/// Gives `sez_pub_0`, and the next after each 401.
fn rotating(rig: &Rig) -> Client {
    let next = AtomicU32::new(0);
    let fetch = move || {
        std::future::ready(Ok::<_, String>(Token::new(format!(
            "sez_pub_{}",
            next.fetch_add(1, SeqCst)
        ))))
    };
    rig.shop.with_credentials(Credentials::cached("store-17", fetch)).unwrap()
}

on_both_databases! {
    async fn finish_does_not_store_a_proxys_200_as_the_order(rig: Rig) {
        let (rig, _wire) = rig.through([Mishap::LoseAnswer, answers(200, r#"{"error":"login required"}"#)]).await;
        rig.order().await.unwrap_err();
        let finished = rig.journal.finish(&rig.shop, ORDER, &quick()).await;
        let again = rig.order().await;
        assert!(again.is_ok(), "orders {}; finish: {}; unfinished {:?}; once: {}", rig.fake.ledger().orders.len(), told(&finished), rig.unfinished().await, told(&again));
    }

    async fn finish_does_not_store_what_once_would_not_take_for_a_payment(rig: Rig) {
        let blocked = || answers(200, r#""blocked""#);
        let (rig, _wire) = rig.through([Mishap::None, blocked(), blocked()]).await;
        assert_eq!(rig.pay("good").await.unwrap_err().kind(), ErrorKind::Decode);
        let finished = rig.finish().await;
        let again = rig.pay("good").await;
        assert_eq!(rig.cards(), ["good"], "finish: {}; once: {}", told(&finished), told(&again));
    }

    async fn a_proxys_200_settles_nothing(rig: Rig) {
        let (login, empty) = (answers(200, r#"{"error":"login required"}"#), || answers(200, ""));
        let (rig, _wire) = rig.through([login, Mishap::None, empty(), empty()]).await;
        for error in [rig.order().await.unwrap_err(), rig.pay("good").await.unwrap_err(), rig.finish().await.unwrap_err()] {
            assert_eq!((error.kind(), verdict(&error)), (ErrorKind::Decode, (false, true, CheckFirst)));
        }
        rig.pay("good").await.unwrap();
        assert_eq!((rig.fake.ledger().orders.len(), rig.cards()), (1, vec![json!("good")]));
    }

    async fn an_empty_response_counts_as_a_204_a_replay_or_where_no_model_is_expected(rig: Rig) {
        let replay = Mishap::Answer(tests::wire::answer(200, &["idempotent-replay: true"], ""));
        let (rig, _wire) = rig.through([answers(204, ""), replay, answers(200, ""), Mishap::Reset, answers(200, "")]).await;
        let raw = || rig.shop.write(Method::POST, "/test", new_idempotency_key());
        rig.journal.once("no content", rig.payment("good")).await.unwrap();
        rig.journal.once("replay", rig.payment("good")).await.unwrap();
        rig.journal.once("raw", raw()).await.unwrap();
        rig.journal.once(PAY, raw()).await.unwrap_err();
        rig.finish().await.unwrap();
        assert!(rig.unfinished().await.is_empty());
    }

    async fn a_success_whose_entry_has_vanished_is_stored_with_a_warning(rig: Rig) {
        let (log, _capturing) = Log::capture();
        rig.fake.inject(Fault::Slow(Duration::from_secs(1)));
        let vanish = async {
            rig.has_had_requests(1).await;
            rig.database.run("DELETE FROM shopeazy_journal_v3_entries").await;
        };
        tokio::join!(rig.order(), vanish).0.unwrap();
        assert_eq!((rig.order().await.unwrap().attempts(), rig.fake.ledger().orders.len()), (0, 1));
        assert!(log.text().lines().any(|line| line.contains("WARN") && line.contains("vanished")));
    }

    async fn a_store_key_may_rotate_during_a_call_that_is_not_in_doubt(rig: Rig) {
        rig.fake.revoke_token("sez_pub_0");
        let shop = rotating(&rig);
        let order = || rig.journal.once(ORDER, shop.orders().create(&input()).retry(&quick()));
        assert_eq!([order().await.unwrap().attempts(), order().await.unwrap().attempts()], [2, 0]);
        assert_eq!(rig.fake.ledger().orders.len(), 1);
    }

    async fn a_call_in_doubt_does_not_follow_a_new_store_key(rig: Rig) {
        rig.fake.inject_all([Fault::LoseAnswer, Fault::Reject(StatusCode::UNAUTHORIZED)]);
        let error = rig.journal.once(ORDER, rotating(&rig).orders().create(&input()).retry(&quick())).await.unwrap_err();
        assert_eq!((error.conflict(), error.advice()), (Some(Conflict::OtherOwner), CheckFirst));
        assert_eq!(rig.fake.ledger().orders.len(), 1);
    }

    async fn a_slow_database_does_not_delay_a_send_past_max_elapsed(rig: Rig) {
        let mut other = rig.database.connect().await;
        let lock = if rig.database.file().is_some() { "BEGIN IMMEDIATE" } else { "BEGIN; LOCK shopeazy_journal_v3_entries" };
        other.execute(lock).await.unwrap();
        let unlock = async {
            tokio::time::sleep(Duration::from_secs(2)).await;
            other.execute("ROLLBACK").await.unwrap();
        };
        let call = rig.shop.orders().create(&input()).retry(&quick().max_elapsed(Duration::from_secs(1)));
        let error = tokio::join!(rig.not_sent(rig.journal.once(ORDER, call), "ran out of time"), unlock).0;
        assert_eq!((verdict(&error), rig.unfinished().await.len()), ((false, false, Retry), 0));
    }

    async fn the_one_error_is_logged_once_and_nothing_contradicts_it(rig: Rig) {
        rig.order().await.unwrap();
        let (log, _capturing) = Log::capture();
        rig.fake.inject(Fault::KeyStoreDown);
        let error = rig.journal.once(PAY, rig.payment(EMPTY).retry(&quick())).await.unwrap_err();
        let text = log.text();
        let warnings = Vec::from_iter(text.lines().filter(|line| line.contains("WARN")));
        let [retried, ended] = warnings[..] else { panic!("{text}") };
        assert!(retried.contains("503") && !retried.contains("may_have_applied") && !retried.contains("try again"), "{retried}");
        assert!(ended.contains(&error.to_string()) && ended.contains("may_have_applied=false"), "{ended}");
    }

    async fn each_conflict_has_its_name(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        let other = rig.shop.with_credentials("sez_pub_other").unwrap();
        let changed = test_data::order_for("Sipho Dlamini", 2);
        let conflicts = [
            rig.journal.once(ORDER, rig.shop.orders().create(&changed)).await.unwrap_err(),
            rig.journal.once(ORDER, other.orders().create(&input())).await.unwrap_err(),
            rig.journal.once(ORDER, rig.payment("good")).await.unwrap_err(),
            rig.journal.finish(&rig.shop, "new", &quick()).await.unwrap_err(),
            rig.journal.forget(PAY).await.unwrap_err(),
        ];
        use Conflict::*;
        assert_eq!(conflicts.map(|error| error.conflict().unwrap()), [Changed, OtherOwner, OtherOperation, NothingToResend, InDoubt]);
        assert_eq!(rig.journal.once("", rig.payment("good")).await.unwrap_err().conflict(), None);
    }
}

struct TwoHoursSlow;

impl WallClock for TwoHoursSlow {
    fn now(&self) -> SystemTime {
        SystemTime::now() - HOUR * 2
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server in JOURNAL_TEST_POSTGRES"]
async fn a_keys_age_is_told_by_the_databases_clock() {
    let rig = Rig::on(Database::postgres().await).await.killed_after_the_work("first").await;
    rig.pass(HOUR * 24).await;
    let rig = Rig { journal: rig.journal.__on_machine(TwoHoursSlow), ..rig };
    assert_eq!(rig.not_sent(rig.pay("first"), "expired").await.kind(), ErrorKind::KeyExpired);
    rig.journal
        .once("new", rig.shop.orders().create(&input()))
        .await
        .expect("its own writes go on");
    assert_eq!(rig.cards(), ["first"]);
}
