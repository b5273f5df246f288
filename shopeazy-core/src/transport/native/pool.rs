//! Leaving dead connections behind.
//!
//! reqwest cannot drop one connection, and what killed one, such as a NAT that forgot us, has often
//! killed its neighbours. So a whole pool is replaced. Requests that are running keep the old one.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::setup;
use crate::cause::Cause;
use crate::clock::Instant;
use crate::lock::lock;
use crate::runtime::{PerRuntime, forks};
use crate::transport::{BaseUrl, TransportSettings};

/// A replacement is kept this long, so that a steady trickle of failures is no storm of handshakes.
const LEAST_LIFE_IF_SILENT: Duration = Duration::from_secs(1);
const LEAST_LIFE_IF_ANSWERING: Duration = Duration::from_secs(10);

pub(super) struct Pools {
    settings: TransportSettings,
    base_url: BaseUrl,
    current: PerRuntime<Mutex<Option<Arc<HttpPool>>>>,
}

struct HttpPool {
    client: reqwest::Client,
    /// When it replaced another pool, if it did.
    replaced_at: Option<Instant>,
    /// Requests that ended well. It wraps, since only a change matters.
    answered: AtomicU32,
    is_suspect: AtomicBool,
    forks: usize,
}

/// One request's use of a pool. Unless that ends well, the pool is suspected. A timeout is a drop.
pub(super) struct PoolUse {
    pool: Arc<HttpPool>,
    answered_before: u32,
    /// Nothing suggests a dead connection.
    pub ended_well: bool,
}

impl Pools {
    /// Fails now if the settings cannot be used.
    pub(super) fn new(settings: TransportSettings, base_url: BaseUrl) -> Result<Self, Cause> {
        let pools = Self { settings, base_url, current: PerRuntime::default() };
        pools.acquire()?.ended_well = true;
        Ok(pools)
    }

    pub(super) fn acquire(&self) -> Result<PoolUse, Cause> {
        let mut current = lock(self.current.current());
        // Its connections are the parent process's, to use and to close.
        std::mem::forget(current.take_if(|pool| pool.forks != forks()));
        let pool = match &*current {
            None => current.insert(self.open(None)?),
            // Setting up TLS reads files, which can fail. The old pool is then better than none.
            Some(old) if old.is_suspect.swap(false, Relaxed) => {
                let new = self.open(Some(Instant::now())).unwrap_or_else(|_| Arc::clone(old));
                current.insert(new)
            }
            Some(pool) => pool,
        };
        let answered_before = pool.answered.load(Relaxed);
        Ok(PoolUse { pool: Arc::clone(pool), answered_before, ended_well: false })
    }

    fn open(&self, replaced_at: Option<Instant>) -> Result<Arc<HttpPool>, Cause> {
        let client = setup::client(&self.settings, &self.base_url)?;
        Ok(Arc::new(HttpPool {
            client,
            replaced_at,
            answered: 0.into(),
            is_suspect: false.into(),
            forks: forks(),
        }))
    }
}

impl PoolUse {
    pub(super) fn client(&self) -> &reqwest::Client {
        &self.pool.client
    }
}

impl Drop for PoolUse {
    fn drop(&mut self) {
        let HttpPool { replaced_at, answered, is_suspect, .. } = &*self.pool;
        if self.ended_well {
            answered.fetch_add(1, Relaxed);
            return;
        }
        let is_silent = answered.load(Relaxed) == self.answered_before;
        let least_life = if is_silent { LEAST_LIFE_IF_SILENT } else { LEAST_LIFE_IF_ANSWERING };
        if replaced_at.is_none_or(|at| at.elapsed() >= least_life) {
            is_suspect.store(true, Relaxed);
        }
    }
}
