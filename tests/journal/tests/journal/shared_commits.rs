//! The journal's own I/O, and the commits that callers share.

use std::pin::pin;
use std::task::{Context, Waker};

use futures_util::future::{join_all, try_join_all};
use futures_util::{StreamExt, stream};

use crate::support::*;

on_both_databases! {
    async fn a_lone_write_makes_two_commits_and_many_share_theirs(rig: Rig) {
        rig.order().await.unwrap();
        assert_eq!(rig.journal.__commits(), 2);
        try_join_all((0..200).map(|cart| rig.order_as(cart))).await.unwrap();
        assert!(rig.journal.__commits() < 400);
        assert_eq!((rig.fake.ledger().orders.len(), rig.unfinished().await.len()), (201, 0));
    }

    async fn futures_that_nobody_polls_hold_nothing(rig: Rig) {
        let mut orders = stream::iter(0..24).map(|cart| rig.order_as(cart / 2)).buffer_unordered(16);
        let mut carts = 100..;
        while orders.next().await.is_some() {
            rig.order_as(carts.next().unwrap()).await.unwrap();
        }
        assert_eq!(rig.fake.ledger().orders.len(), 12 + 24);
    }

    async fn a_write_that_the_database_rejects_does_not_fail_its_neighbours(rig: Rig) {
        rig.database.run(match rig.database.file() {
            Some(_) => "CREATE TRIGGER picky BEFORE INSERT ON shopeazy_journal_v3_entries WHEN new.name = '20'
                        BEGIN SELECT raise(ABORT, 'picky'); END",
            None => "ALTER TABLE shopeazy_journal_v3_entries ADD CONSTRAINT picky CHECK (name <> '20')",
        }).await;
        let mut results = join_all((0..40).map(|cart| rig.order_as(cart))).await;
        let error = format!("{:?}", results.remove(20).unwrap_err());
        assert!(error.contains("picky") && !error.contains("base64"), "{error}");
        assert!(results.iter().all(Result::is_ok));
        assert_eq!(rig.fake.ledger().orders.len(), 39);
    }

    async fn taps_during_an_outage_take_linear_work_and_a_bounded_entry(rig: Rig) {
        rig.order().await.unwrap();
        let mut sizes = Vec::new();
        for _ in 0..2 {
            rig.fake.inject_all([Fault::Reject(StatusCode::BAD_GATEWAY); 100]);
            let taps = (0..100).map(|_| rig.journal.once(PAY, rig.payment("first")));
            assert!(join_all(taps).await.iter().all(|tap| tap.as_ref().unwrap_err().kind() == ErrorKind::Api));
            sizes.push(rig.database.details().await.len());
        }
        assert!(rig.journal.__commits() <= 402 && sizes.iter().all(|size| *size < 3000), "{sizes:?}");
        rig.pay("first").await.unwrap();
        assert_eq!(rig.cards(), ["first"]);
    }

    async fn it_needs_no_runtime(rig: Rig) {
        rig.order().await.unwrap();
        let forget = || {
            let mut forgetting = pin!(rig.journal.forget(ORDER));
            loop {
                if let std::task::Poll::Ready(result) = forgetting.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    return result;
                }
            }
        };
        assert!(std::thread::scope(|scope| scope.spawn(forget).join()).unwrap().unwrap());
    }
}
