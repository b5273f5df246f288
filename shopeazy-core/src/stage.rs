//! How far a call and its clones have come.

use std::sync::{Arc, Mutex};

use crate::lock::lock;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stage {
    /// The key, query and body may still change.
    #[default]
    Building,
    /// One of them has been awaited or saved.
    Sent,
    /// A journal has taken one of them, and it alone knows what became of it.
    Journalled,
}

/// The one stage of a call and its clones.
#[derive(Clone, Default)]
pub(crate) struct SharedStage(Arc<Mutex<Stage>>);

impl SharedStage {
    pub(crate) fn get(&self) -> Stage {
        *lock(&self.0)
    }

    /// Ends the building. `false` if it has already ended in the other way.
    pub(crate) fn move_to(&self, next: Stage) -> bool {
        let mut stage = lock(&self.0);
        if *stage == Stage::Building {
            *stage = next;
        }
        *stage == next
    }

    /// Whether the two belong to clones of one call.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
