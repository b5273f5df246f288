//! The calls of one process that are for the same name. They wait here, in the order in which they
//! came, so that only the first has to ask the database.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shopeazy_core::__private::{Instant, timeout};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use crate::lease::LEASE;
use crate::store::Key;

/// After this, the lease of a call that gives no sign of life has lapsed.
const SILENCE: Duration = Duration::from_secs(LEASE + 1);

#[derive(Default)]
pub(crate) struct Queues(Mutex<HashMap<Key, Queue>>);

struct Queue {
    front: Arc<AsyncMutex<()>>,
    members: usize,
    /// The turn that the call at the front has taken, until that call returns.
    turn: Option<u64>,
    /// When the call at the front last did something.
    last_active: Instant,
}

/// A call's place in its queue.
pub(crate) struct Ticket {
    queues: Arc<Queues>,
    key: Key,
    front: Option<OwnedMutexGuard<()>>,
}

impl Queues {
    pub(crate) fn join(self: &Arc<Self>, key: &Key) -> Ticket {
        let new =
            || Queue { front: Arc::default(), members: 0, turn: None, last_active: Instant::now() };
        let mut queues = self.lock();
        let queue = queues.entry(key.clone()).or_insert_with(new);
        queue.members += 1;
        let front = Arc::clone(&queue.front).try_lock_owned().ok();
        Ticket { queues: Arc::clone(self), key: key.clone(), front }
    }

    pub(crate) fn note_activity(&self, key: &Key) {
        if let Some(queue) = self.lock().get_mut(key) {
            queue.last_active = Instant::now();
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Queue>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket {
    pub(crate) fn is_at_front(&self) -> bool {
        self.front.is_some()
    }

    pub(crate) fn turn_under_way(&self) -> Option<u64> {
        self.queues.lock().get(&self.key)?.turn
    }

    pub(crate) fn note_turn(&self, turn: u64) {
        if let Some(queue) = self.queues.lock().get_mut(&self.key).filter(|_| self.is_at_front()) {
            queue.turn = Some(turn);
        }
    }

    /// Also ends if the call at the front has gone silent, as when nobody polls its future.
    pub(crate) async fn reach_front(&mut self) {
        let front = self.queues.lock().get(&self.key).map(|queue| Arc::clone(&queue.front));
        let Some(front) = front.filter(|_| !self.is_at_front()) else { return };
        let mut locking = pin!(front.lock_owned());
        while let Some(left) = SILENCE.checked_sub(self.silence()).filter(|left| !left.is_zero()) {
            if let Ok(front) = timeout(left, &mut locking).await {
                self.front = Some(front);
                return self.queues.note_activity(&self.key);
            }
        }
    }

    fn silence(&self) -> Duration {
        self.queues.lock().get(&self.key).map_or(SILENCE, |queue| queue.last_active.elapsed())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut queues = self.queues.lock();
        let Some(queue) = queues.get_mut(&self.key) else { return };
        queue.members -= 1;
        queue.turn.take_if(|_| self.front.is_some());
        if queue.members == 0 {
            queues.remove(&self.key);
        }
    }
}
