//! `latest`: the highest version is the last to take effect.

use std::time::Duration;

use futures_util::future::try_join_all;
use merchant_client::models::{Product, ProductUpdate};
use merchant_client::new_idempotency_key;
use shopeazy_journal::Conflict;

use crate::support::*;

impl Rig {
    fn rename(&self, product: &str, title: &str) -> Call<Product> {
        let api =
            merchant_client::Client::builder("token").base_url(self.fake.url()).build().unwrap();
        api.update_product("s", product, &ProductUpdate::new().title(title), new_idempotency_key())
    }

    /// Says whether it was the latest.
    async fn sync(&self, version: u64, title: &str) -> Result<bool, Error> {
        Ok(self.journal.latest("p", version, self.rename("p", title)).await?.is_some())
    }

    fn titles(&self) -> Vec<Value> {
        self.fake.ledger().product_updates.iter().map(|it| it.body["title"].clone()).collect()
    }
}

on_both_databases! {
    async fn the_retry_of_an_old_value_does_not_land_last(rig: Rig) {
        rig.fake.inject(Fault::RateLimit(Duration::from_secs(1)));
        let newer = async {
            rig.has_had_requests(1).await;
            rig.sync(2, "two").await
        };
        let (older, newer) = tokio::join!(rig.journal.latest("p", 1, rig.rename("p", "five").retry(&quick())), newer);
        assert!(older.is_ok() && newer.unwrap() && !rig.sync(1, "five").await.unwrap());
        assert_eq!(rig.titles(), ["five", "two"]);
    }

    async fn a_copy_that_a_proxy_lets_go_after_a_newer_value_is_only_replayed(rig: Rig) {
        rig.fake.inject(Fault::LoseRequest);
        let key = rig.sync(1, "old").await.unwrap_err().idempotency_key().unwrap().clone();
        assert!(rig.sync(2, "new").await.unwrap());
        assert!(rig.rename("p", "old").idempotency_key(&key).await.unwrap().replayed());
        assert_eq!(rig.titles(), ["old", "new"]);
    }

    async fn a_newer_value_waits_until_a_killed_one_is_done_or_quiet(rig: Rig) {
        let rig = rig.on_the_fakes_clock().await;
        rig.fake.inject(Fault::LoseRequest);
        tokio::select! {
            _ = rig.journal.latest("p", 1, rig.rename("p", "old").retry(&patient())) => panic!("it was to wait"),
            () = rig.has_had_requests(1) => {}
        }
        rig.fake.inject(Fault::Reject(StatusCode::FORBIDDEN));
        assert_eq!(verdict(&rig.sync(2, "new").await.unwrap_err()), (false, false, Retry));
        rig.fake.advance_clock(Duration::from_mins(16));
        assert!(rig.sync(2, "new").await.unwrap());
        assert_eq!(rig.titles(), ["new"]);
    }

    async fn a_run_that_overlaps_later_edits_leaves_none_stale(rig: Rig) {
        let sync = async |(product, version): (u64, u64)| {
            let name = product.to_string();
            rig.journal.latest(&name, version, rig.rename(&name, &version.to_string()).retry(&quick().max_attempts(20))).await
        };
        rig.fake.inject_all([Fault::LoseAnswer, Fault::KeyStoreDown, Fault::LoseRequest].repeat(4));
        // Half of the edits come before the run gets to their product.
        let writes = (0..5).map(|it| (it, 2)).chain((0..30).map(|it| (it, 1))).chain((5..10).map(|it| (it, 2)));
        try_join_all(writes.map(sync)).await.unwrap();
        let updates = rig.fake.ledger().product_updates;
        for product in 0..30 {
            let last = updates.iter().rfind(|it| it.product_id == product.to_string()).unwrap();
            assert_eq!(last.body["title"], if product < 10 { "2" } else { "1" });
        }
    }

    async fn a_value_can_come_back_and_prune_keeps_its_version(rig: Rig) {
        let rig = rig.on_the_fakes_clock().await;
        for (version, title) in [(1, "A"), (2, "B"), (3, "A"), (3, "A")] {
            assert!(rig.sync(version, title).await.unwrap());
        }
        assert_eq!(rig.sync(3, "C").await.unwrap_err().conflict(), Some(Conflict::Changed));
        rig.fake.advance_clock(HOUR * 25);
        assert_eq!(rig.journal.prune(HOUR * 24).await.unwrap(), 1);
        assert!(rig.journal.latest_blocking("p", 2, rig.rename("p", "B")).unwrap().is_none());
        assert!(rig.journal.latest_blocking("p", 4, rig.rename("p", "D")).unwrap().is_some());
        rig.not_sent(rig.journal.once("p", rig.rename("p", "E")), "another method").await;
        assert_eq!(rig.titles(), ["A", "B", "A", "D"]);
    }

    async fn a_nightly_job_mends_a_version_that_got_one_502(rig: Rig) {
        let rig = rig.on_the_fakes_clock().await;
        assert!(rig.sync(1, "old").await.unwrap());
        rig.fake.inject(Fault::Reject(StatusCode::BAD_GATEWAY));
        let only_once = RetryPolicy::default().max_attempts(1);
        rig.journal.latest("p", 2, rig.rename("p", "new").retry(&only_once)).await.unwrap_err();
        for _night in 0..2 {
            rig.fake.advance_clock(HOUR * 24);
            assert!(rig.sync(2, "new").await.unwrap());
        }
        assert_eq!(rig.titles(), ["old", "new"]);
        assert!(rig.unfinished().await.is_empty());
    }

    async fn a_version_from_the_future_that_is_refused_holds_back_no_other(rig: Rig) {
        let rig = rig.on_the_fakes_clock().await;
        assert!(rig.sync(5, "five").await.unwrap());
        for (version, title) in [(6, "six"), (7, "seven")] {
            rig.fake.inject(Fault::Reject(StatusCode::UNPROCESSABLE_ENTITY));
            assert!(rig.sync(u64::MAX, "future").await.unwrap_err().refused());
            if version == 7 {
                rig.fake.advance_clock(HOUR * 25);
                assert_eq!(rig.journal.prune(HOUR * 24).await.unwrap(), 1);
            }
            assert!(!rig.sync(4, "four").await.unwrap());
            assert!(rig.sync(version, title).await.unwrap());
        }
        assert_eq!(rig.titles(), ["five", "six", "seven"]);
    }

    async fn a_version_from_the_future_that_is_written_shows_in_the_status(rig: Rig) {
        let rig = rig.on_the_fakes_clock().await;
        assert!(rig.sync(9_000, "future").await.unwrap());
        for _before_and_after_prune in 0..2 {
            assert!(!rig.sync(2, "today").await.unwrap());
            assert_eq!(rig.journal.status("p").await.unwrap().unwrap().version(), Some(9_000));
            rig.fake.advance_clock(HOUR * 25);
            rig.journal.prune(HOUR * 24).await.unwrap();
        }
    }

    async fn a_version_that_is_run_again_after_forget_is_written(rig: Rig) {
        rig.sync(2, "today").await.unwrap();
        rig.sync(9_000, "future").await.unwrap();
        rig.journal.forget("p").await.unwrap();
        assert!(rig.sync(2, "today").await.unwrap());
        assert_eq!(rig.titles(), ["today", "future", "today"]);
    }

    async fn the_same_version_with_other_content_is_not_sent_and_says_so(rig: Rig) {
        assert!(rig.sync(1, "done").await.unwrap());
        let error = rig.not_sent(rig.sync(1, "other"), "the version must grow").await;
        assert_eq!(verdict(&error), (false, false, FixRequest));

        rig.fake.inject(Fault::LoseRequest);
        let only_once = RetryPolicy::default().max_attempts(1);
        rig.journal.latest("p", 2, rig.rename("p", "in doubt").retry(&only_once)).await.unwrap_err();
        let error = rig.not_sent(rig.sync(2, "other"), "the version must grow").await;
        assert_eq!(verdict(&error), (false, false, FixRequest));
        assert_eq!(rig.titles(), ["done"]);
    }

    async fn a_write_that_the_database_has_forgotten_is_not_done_again(rig: Rig) {
        for is_again in [false, true] {
            assert_eq!(rig.order().await.unwrap().replayed(), is_again);
            assert!(rig.sync(1, "A").await.unwrap());
            rig.database.run("DELETE FROM shopeazy_journal_v3_entries").await;
        }
        assert_eq!((rig.fake.ledger().orders.len(), rig.titles().len()), (1, 1));
        rig.journal.forget(ORDER).await.unwrap();
        assert!(!rig.order().await.unwrap().replayed());
    }
}
