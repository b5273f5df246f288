//! Pages that poll `confirm`. These count lookups and commits.

use futures_util::future::join_all;

use super::*;

on_both_databases! {
    async fn a_flood_of_polls_shares_one_lookup_a_second_and_makes_no_commit(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        let (lookups, commits, began) = (till.lookups(), till.journal.__commits(), std::time::Instant::now());
        let polls = (0..120).map(async |poll| {
            tokio::time::sleep(SECOND / 100 * poll).await;
            shown(&till.cart().confirm().await.unwrap())
        });
        assert_eq!(join_all(polls).await, ["started order_1 x1"; 120]);
        // A slow machine only raises the allowance.
        assert!((till.lookups() - lookups) as u64 <= began.elapsed().as_secs() + 1);
        assert_eq!(till.journal.__commits(), commits);
    }

    async fn a_poll_never_shares_a_lookup_that_began_before_it(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.abandon(till.start(1, "a").await.id()).await;
        let before = till.fake.requests().len();
        till.fake.inject_at(route::READ_ORDER, Fault::Slow(A_WHILE));
        let second = async {
            till.has_had_requests(before + 1).await;
            till.fake.complete_page("order_1");
            shown(&till.cart().confirm().await.unwrap())
        };
        assert_eq!(tokio::join!(till.confirm(), second).1, "paid order_1 x1");
    }

    async fn polls_through_an_outage_make_one_commit(rig: Rig) {
        let till = Till::with_pages(rig).await;
        till.start(1, "a").await;
        till.set_lookups_down(true);
        let commits = till.journal.__commits();
        for _ in 0..5 {
            assert_eq!(till.confirm().await, "pending");
        }
        assert_eq!(till.journal.__commits(), commits + 1);
    }
}
