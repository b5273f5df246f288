//! What a key remembers, and shares with its clones and with every call under it.

use std::panic::RefUnwindSafe;
use std::sync::{Arc, Mutex};

use crate::cause::Cause;
use crate::history::History;
use crate::lineage::{Lineage, Member};
use crate::lock::lock;

/// The trait object hides the locks from Clippy, whose `mutable_key_type` would otherwise warn each
/// app that keeps keys in a map. A key hashes by its text alone, so the warning would be false.
#[derive(Clone)]
pub(crate) struct Memory(Arc<dyn AsRef<Contents> + Send + Sync + RefUnwindSafe>);

struct Contents {
    history: Arc<History>,
    /// Empty until a call under the key is corrected, or corrects another. There are several only
    /// if an app gives one key to the corrections of unrelated calls.
    lineages: Mutex<Vec<Arc<Lineage>>>,
}

impl AsRef<Self> for Contents {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl Memory {
    pub(crate) fn new(history: Arc<History>) -> Self {
        Self(Arc::new(Contents { history, lineages: Mutex::default() }))
    }

    pub(crate) fn history(&self) -> &Arc<History> {
        &self.contents().history
    }

    /// The lineage of a call under this key that has `failed`, and is being corrected.
    pub(crate) fn lineage_of(&self, failed: &Member) -> Arc<Lineage> {
        let mut lineages = lock(&self.contents().lineages);
        if let Some(latest) = lineages.last() {
            return Arc::clone(latest);
        }
        let lineage = Arc::new(Lineage::new(failed.clone()));
        lineages.push(Arc::clone(&lineage));
        lineage
    }

    pub(crate) fn join(&self, lineage: &Arc<Lineage>) {
        let mut lineages = lock(&self.contents().lineages);
        if !lineages.iter().any(|known| Arc::ptr_eq(known, lineage)) {
            lineages.push(Arc::clone(lineage));
        }
    }

    /// Makes this key part of every action that `other` is part of.
    pub(crate) fn join_actions_of(&self, other: &Self) {
        let lineages = lock(&other.contents().lineages).clone();
        for lineage in &lineages {
            self.join(lineage);
        }
    }

    /// See [`Lineage::admit`]. Most keys are in no lineage, and never make their `member`.
    pub(crate) fn admit(&self, member: impl Fn() -> Member) -> Result<(), Cause> {
        for lineage in lock(&self.contents().lineages).iter() {
            lineage.admit(member())?;
        }
        Ok(())
    }

    /// Whether the same action may have written under another key.
    pub(crate) fn has_doubt_under_another_key(&self) -> bool {
        let Contents { history, lineages } = self.contents();
        lock(lineages).iter().any(|lineage| lineage.casts_doubt_on(history))
    }

    fn contents(&self) -> &Contents {
        (*self.0).as_ref()
    }
}
