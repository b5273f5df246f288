//! Sharing the lookups of `confirm`, so that a page which polls cannot use up the store's rate limit.
//!
//! A round looks up all of a cart's orders. In one process a cart's rounds begin at least a second
//! apart. A caller shares the next round, and never one that has begun, since that could miss money
//! which came before the caller did.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use futures_util::future::{Shared, WeakShared};
use shopeazy_core::__private::{BoxFuture, Cause, sleep};

use super::record::Heard;
use crate::clock::Clock;

const SPACING: Duration = Duration::from_secs(1);

/// The id of each order, with what its lookup has told.
pub(super) type RoundResult = Result<Vec<(String, Heard)>, Cause>;

/// A cart's name, and the fingerprint of the store key that asks.
type RoundKey = (String, String);

#[derive(Default)]
pub(crate) struct Rounds(Mutex<Carts>);

#[derive(Default)]
struct Carts {
    all: HashMap<RoundKey, CartRounds>,
    /// At this size the idle ones are dropped.
    sweep_at: usize,
}

#[derive(Default)]
struct CartRounds {
    last_began: Option<SystemTime>,
    /// Its callers keep it going, so it is dropped with the last of them.
    next: Option<WeakShared<BoxFuture<'static, RoundResult>>>,
}

impl Rounds {
    /// Gives the cart's next round. That is `round`, unless another caller is waiting for one.
    pub(super) fn join(
        self: &Arc<Self>,
        key: RoundKey,
        clock: &Clock,
        round: impl Future<Output = RoundResult> + Send + 'static,
    ) -> Shared<BoxFuture<'static, RoundResult>> {
        let now = clock.local();
        let mut carts = self.carts();
        carts.sweep(now);
        let cart = carts.all.entry(key.clone()).or_default();
        if let Some(next) = cart.next_round() {
            return next;
        }
        let wait = cart.time_to_next_round(now);
        let (rounds, clock) = (Arc::clone(self), clock.clone());
        let in_its_turn = async move {
            if !wait.is_zero() {
                sleep(wait).await;
            }
            let has_begun = CartRounds { last_began: Some(clock.local()), next: None };
            rounds.carts().all.insert(key, has_begun);
            round.await
        };
        let next = in_its_turn.boxed().shared();
        cart.next = next.downgrade();
        next
    }

    fn carts(&self) -> MutexGuard<'_, Carts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Carts {
    fn sweep(&mut self, now: SystemTime) {
        if self.all.len() >= self.sweep_at {
            self.all.retain(|_, cart| {
                cart.next_round().is_some() || !cart.time_to_next_round(now).is_zero()
            });
            self.sweep_at = 2 * self.all.len() + 64;
        }
    }
}

impl CartRounds {
    fn next_round(&self) -> Option<Shared<BoxFuture<'static, RoundResult>>> {
        self.next.as_ref()?.upgrade()
    }

    fn time_to_next_round(&self, now: SystemTime) -> Duration {
        let Some(last_began) = self.last_began else { return Duration::ZERO };
        SPACING.saturating_sub(now.duration_since(last_began).unwrap_or_default())
    }
}
