//! The retry budget.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use shopeazy_fake::Fault;
use storefront_client::{RetryBudget, RetryPolicy, StatusCode};

use crate::support::*;

const DOWN: Fault = Fault::Reject(StatusCode::SERVICE_UNAVAILABLE);

/// How many requests it takes for this many calls to fail, each with a clone of the policy.
async fn requests_in_an_outage(rig: &Rig, policy: &RetryPolicy, calls: usize) -> usize {
    let calls = stream::iter(0..calls).map(|_| rig.create().retry(&policy.clone()).send());
    calls.buffer_unordered(8).for_each(async |result| assert!(result.is_err())).await;
    rig.wire.requests()
}

#[tokio::test]
async fn a_budget_bounds_an_outage_and_refills_after_it() {
    let rig = Rig::start().await;
    let policy = quick().budget(RetryBudget::default());
    rig.fake.inject_all([DOWN; 1100]);
    assert_eq!(requests_in_an_outage(&rig, &policy, 1000).await, 1100);

    for _ in 0..3 {
        rig.create().retry(&policy).await.unwrap();
    }
    rig.fake.inject_all([DOWN; 3]);
    assert_eq!(rig.create().retry(&policy).await.unwrap().attempts(), 4);
    assert_eq!(rig.orders(), 4);
}

#[tokio::test]
async fn without_a_budget_every_call_makes_all_its_attempts() {
    let rig = Rig::start().await;
    rig.fake.inject_all([DOWN; 800]);
    assert_eq!(requests_in_an_outage(&rig, &quick().max_delay(Duration::ZERO), 100).await, 800);
}
