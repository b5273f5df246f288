//! Which version of a name of `latest` may be sent. Nothing here does I/O.

use serde::{Deserialize, Serialize};

use super::entry::{Action, Entry, Progress, check_key_lives};
use super::rules::Attempt;
use crate::keys::RequestHash;

/// The highest version that may have been written before the entry's own.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Previous {
    /// Format 2 did not store it.
    #[default]
    Unknown,
    Nothing,
    Version(u64),
}

/// Why a version is not sent.
pub(super) enum HeldBack {
    /// This higher version has been written, or may have been.
    Superseded(u64),
    /// A copy of an earlier request may still land.
    OlderInDoubt,
    /// The version has been sent with other content.
    OtherContent,
}

impl Previous {
    pub(super) fn is_unknown(&self) -> bool {
        *self == Self::Unknown
    }
}

impl Entry {
    /// The highest version that has been written, or may have been. One that was refused does not count.
    pub(super) fn highest_version(&self) -> Option<u64> {
        let has_done_nothing = self.action.is_some() && self.live_action().is_none();
        match self.previous {
            Previous::Nothing if has_done_nothing => None,
            Previous::Version(previous) if has_done_nothing => Some(previous),
            _ => self.version,
        }
    }

    /// Makes `version` the entry's own, and drops the action that it replaces.
    pub(super) fn move_to(
        &mut self,
        version: u64,
        request: &RequestHash,
        now: u64,
    ) -> Result<(), HeldBack> {
        let highest = self.highest_version();
        if let Some(higher) = highest.filter(|highest| *highest > version) {
            return Err(HeldBack::Superseded(higher));
        }
        // Writing a value again does no harm, so a version whose key has expired starts afresh.
        if self.version == Some(version) && !self.has_expired_doubt(now) {
            if self.live_action().is_some_and(|action| action.has_other_content_than(request)) {
                return Err(HeldBack::OtherContent);
            }
            return Ok(());
        }
        let doubt = self.action.as_ref().and_then(Action::doubt);
        if doubt.is_some_and(|doubt| doubt.may_still_land(now)) {
            return Err(HeldBack::OlderInDoubt);
        }
        self.previous = highest.map_or(Previous::Nothing, Previous::Version);
        self.version = Some(version);
        self.action = None;
        Ok(())
    }

    /// Whether the entry's version was sent before, by an action that has been dropped.
    pub(super) fn repeats_a_version(&self) -> bool {
        self.version.is_some_and(|version| self.previous == Previous::Version(version))
    }

    /// Whether a higher version has taken the attempt's place, or its own under a newer key.
    pub(super) fn has_replaced(&self, attempt: &Attempt) -> bool {
        let has_newer_key = self.repeats_a_version()
            && self.live_action().is_some_and(|action| action.key != attempt.key);
        self.version > attempt.version || (self.version == attempt.version && has_newer_key)
    }

    fn has_expired_doubt(&self, now: u64) -> bool {
        let has_expired = |action: &Action| check_key_lives(action.first_sent, now).is_err();
        self.is_in_doubt() && self.action.as_ref().is_some_and(has_expired)
    }
}

impl Action {
    fn has_other_content_than(&self, request: &RequestHash) -> bool {
        match &self.progress {
            Progress::Done(success) => success.as_ref().is_some_and(|it| it.request != *request),
            Progress::NotDone(doubt) => !doubt.requests.is_empty() && !doubt.has(request),
        }
    }
}
