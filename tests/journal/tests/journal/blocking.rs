//! The blocking forms, on a thread whose own runtime has used the same journal.

use crate::support::*;

on_both_databases! {
    async fn a_checkout_meets_each_fault_and_happens_once(rig: Rig) {
        let policy = RetryPolicy::default().initial_delay(std::time::Duration::ZERO);
        let bad_gateway = StatusCode::BAD_GATEWAY;
        let faults =
            [Fault::LoseAnswer, Fault::KeyStoreDown, Fault::Reject(bad_gateway), Fault::FailAfterWork(bad_gateway)];
        for (done, fault) in faults.into_iter().enumerate() {
            let (name, call) = (format!("cart-{done}"), || rig.shop.orders().create(&input()));
            assert!(rig.journal.unfinished().await.unwrap().is_empty());
            rig.fake.inject_all([fault; 2]);
            assert_eq!(rig.journal.once_blocking(&name, call()).unwrap_err().advice(), Retry);
            rig.journal.once_blocking(&name, call().retry(&policy)).unwrap();
            assert_eq!(rig.fake.ledger().orders.len(), done + 1);
        }
    }

    async fn every_method_has_a_blocking_form(rig: Rig) {
        let rig = rig.killed_after_the_work("first").await;
        let journal = Journal::open_blocking(&rig.database.url).unwrap();
        assert_eq!(journal.unfinished_blocking().unwrap()[0].name(), PAY);
        assert!(journal.finish_blocking(&rig.shop, PAY, &RetryPolicy::default()).unwrap().replayed());
        assert!(journal.response_blocking::<Payment>(&rig.shop, PAY).unwrap().is_some());
        assert_eq!(journal.prune_blocking(HOUR * 24).unwrap(), 0);
        assert!(journal.forget_blocking(PAY).unwrap());
        assert_eq!(rig.cards(), ["first"]);
    }
}
