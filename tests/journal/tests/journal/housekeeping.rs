//! Listing, expiry, `forget` and `prune`.

use std::time::{Duration, SystemTime};

use crate::support::*;

on_both_databases! {
    async fn an_entry_in_doubt_is_listed_expires_and_can_then_be_forgotten(rig: Rig) {
        let rig = rig.killed_before_it_arrived("first").await;
        rig.pass(HOUR * 22).await;
        rig.fake.inject(Fault::LoseRequest);
        rig.pay("second").await.unwrap_err();
        let [entry] = &rig.journal.unfinished().await.unwrap()[..] else { panic!("one entry") };
        assert_eq!((entry.name(), entry.operation(), entry.age().as_secs() / 3600), (PAY, "orders.pay", 22));
        rig.not_sent(rig.journal.forget(PAY), "has not expired").await;
        assert!(rig.journal.response::<Payment>(&rig.shop, PAY).await.unwrap().is_none());

        // The second attempt did not renew the key.
        rig.pass(HOUR).await;
        for error in [rig.not_sent(rig.pay("second"), "expired").await, rig.not_sent(rig.finish(), "expired").await] {
            assert_eq!((error.kind(), error.advice()), (ErrorKind::KeyExpired, CheckFirst));
        }
        // Only the key has been made older, so the second request left just now.
        rig.not_sent(rig.journal.forget(PAY), "may still land").await;
        let later = || SystemTime::now() + Duration::from_mins(16);
        let rig = Rig { journal: Journal::builder(&rig.database.url).clock(later).open().await.unwrap(), ..rig };
        assert_eq!([rig.journal.forget(PAY).await.unwrap(), rig.journal.forget(PAY).await.unwrap()], [true, false]);
        rig.pay("second").await.unwrap();
        assert_eq!(rig.cards(), ["second"]);
    }

    async fn prune_takes_only_old_finished_entries(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        rig.database.run(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
             INSERT INTO shopeazy_journal_v3_entries SELECT 'old ' || i, i, 'x', 1000000, 1000000, '' FROM n",
        ).await;
        rig.pass(HOUR * 47).await;
        rig.not_sent(rig.journal.prune(HOUR * 23), "24 hours").await;
        for (age, pruned) in [(std::time::Duration::MAX, 0), (HOUR * 48, 2500), (HOUR * 24, 1)] {
            assert_eq!(rig.journal.prune(age).await.unwrap(), pruned);
        }
        assert_eq!(rig.unfinished().await, [PAY]);
    }

    async fn finishing_a_name_with_no_entry_sends_nothing(rig: Rig) {
        assert!(!rig.not_sent(rig.finish(), "no entry").await.may_have_applied());
    }
}
