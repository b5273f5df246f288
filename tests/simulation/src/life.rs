//! What can befall a process while it works.

use std::pin::pin;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{sleep, timeout};

use crate::database::Database;
use crate::world::{HOUR, MINUTE, SECOND};

pub const MILLISECOND: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub enum Life {
    Whole,
    /// Its future is dropped after this long.
    Dropped(Duration),
    /// The same, and it has no chance to give up its lease.
    Killed(Duration),
    /// It stands still from then on, for longer than its lease.
    Paused {
        after: Duration,
        time: Duration,
    },
}

impl Life {
    pub fn random(random: &mut Rng) -> Self {
        let soon = MILLISECOND * random.u32(..60);
        let after = random.choice([soon, soon, SECOND / 2, 40 * SECOND]).unwrap();
        let time = random.choice([7 * SECOND, MINUTE, 20 * MINUTE, 40 * MINUTE]).unwrap();
        match random.u8(..10) {
            0 => Self::Dropped(after),
            1 | 2 => Self::Killed(after),
            3 | 4 => Self::Paused { after, time },
            _ => Self::Whole,
        }
    }

    /// `None` if `work` was cut short.
    pub async fn of<T>(
        self,
        database: &Database,
        caller: usize,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut work = pin!(work);
        if let Self::Dropped(after) | Self::Killed(after) | Self::Paused { after, .. } = self
            && let Ok(result) = timeout(after, &mut work).await
        {
            return Some(result);
        }
        match self {
            Self::Whole => {}
            Self::Dropped(_) => return None,
            Self::Killed(_) => {
                database.table().killed.push(caller);
                return None;
            }
            Self::Paused { time, .. } => sleep(time).await,
        }
        Some(timeout(HOUR, work).await.expect("every call ends"))
    }
}
