//! A limit on retries across many calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A reserve of retries that many calls share, so that a fleet does not multiply an outage.
///
/// Each retry takes one from the reserve, and each successful call puts one back, up to the size
/// it started with. While it is empty, calls make their first attempt and no more. Clones share
/// the reserve.
///
#[doc = example!()]
/// let budget = RetryBudget::new(1);
/// let policy = RetryPolicy::default().initial_delay(Duration::ZERO).budget(budget.clone());
/// fake.inject_all([Fault::KeyStoreDown, Fault::KeyStoreDown]);
///
/// let error = shop.orders().create(&input).retry(&policy).await.unwrap_err();
/// assert_eq!((error.attempts(), budget.remaining()), (2, 0));
///
/// shop.orders().create(&input).retry(&policy).await?;
/// assert_eq!(budget.remaining(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct RetryBudget {
    size: u32,
    remaining: Arc<AtomicU32>,
}

impl RetryBudget {
    /// A full reserve of this many retries. The default is 100.
    pub fn new(retries: u32) -> Self {
        Self { size: retries, remaining: Arc::new(AtomicU32::new(retries)) }
    }

    /// How many retries are left now.
    pub fn remaining(&self) -> u32 {
        self.remaining.load(Relaxed)
    }

    pub(super) fn take(&self) -> bool {
        self.remaining.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    pub(super) fn put_back(&self) {
        self.remaining.update(Relaxed, Relaxed, |left| left.saturating_add(1).min(self.size));
    }
}

impl Default for RetryBudget {
    fn default() -> Self {
        Self::new(100)
    }
}
