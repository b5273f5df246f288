//! The records of 0.1.1 and 0.1.2, as far as the migration reads them.

use std::collections::BTreeMap;

use serde::Deserialize;
use shopeazy_core::__private::KeyScope;
use shopeazy_core::__private::journal::Expected;
use shopeazy_core::{IdempotencyKey, SavedCall};

use crate::format::{Digest, LastResponse, StoredResponse};

/// The operation of an entry by which a cart kept `once` from taking the name `{cart}/pay`.
pub(super) const CLAIM: &str = "checkout";

#[derive(Deserialize)]
pub(super) struct OldEntry {
    pub key: IdempotencyKey,
    pub scope: KeyScope,
    pub state: OldEntryState,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OldEntryState {
    InDoubt(OldDoubt),
    /// The request's digest is empty if a person marked it.
    Done {
        request: Digest,
        response: StoredResponse,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OldDoubt {
    /// Oldest first.
    pub attempts: Vec<OldAttempt>,
    /// By their digests.
    pub requests: BTreeMap<String, OldRequest>,
    pub key_reused: bool,
    #[serde(default, rename = "v2")]
    pub notes: DoubtNotes,
}

/// What 0.1.2 added.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DoubtNotes {
    pub is_held_for_good: bool,
    pub heard: Option<LastResponse>,
}

#[derive(Deserialize)]
pub(super) struct OldAttempt {
    pub request: Digest,
    pub stopped: bool,
    #[serde(default, rename = "v2")]
    pub notes: AttemptNotes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AttemptNotes {
    /// It was stopped, until something was seen to hold the key.
    pub lifted: bool,
    /// What it sent, if its headers are not those of the stored request.
    pub variant: Option<OldRequest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OldRequest {
    pub call: SavedCall,
    pub expects: Expected,
    pub is_upload: bool,
    #[serde(default, rename = "v2MayBeEmpty")]
    pub may_be_empty: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OldCart {
    pub version: u64,
    pub seal: OldSeal,
    /// The scope that `inherit` added, under the seal's key.
    pub heir: Option<KeyScope>,
    pub created: u64,
    pub active: u64,
    pub orders: Vec<OldOrder>,
    /// Required, so that damage to its name cannot hide it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub payment: Option<OldPayment>,
    /// The keys of the payments that `reopen` gave up.
    pub retired: Vec<IdempotencyKey>,
    pub calls: OldCalls,
    pub declines: Vec<OldDecline>,
    pub report: Option<OldReport>,
    pub heard: Option<LastResponse>,
}

#[derive(Deserialize)]
pub(super) struct OldSeal {
    pub key: IdempotencyKey,
    pub scope: KeyScope,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OldOrder {
    pub key: IdempotencyKey,
    pub first_sent: u64,
    pub request: Digest,
    pub input: String,
    pub state: OldOrderState,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OldOrderState {
    InDoubt(serde::de::IgnoredAny),
    Placed { id: String, response: StoredResponse },
}

#[derive(Deserialize)]
pub(super) struct OldPayment {
    pub key: IdempotencyKey,
    pub doubt: OldDoubt,
    /// The key of the order that each request pays for, by the request's digest.
    pub orders: BTreeMap<String, IdempotencyKey>,
}

#[derive(Deserialize)]
pub(super) struct OldCalls {
    /// How many are owed an event.
    pub open: u32,
    /// The steps at which the latest call began, and the latest that was declined.
    pub latest: u64,
    pub declined: u64,
}

#[derive(Deserialize)]
pub(super) struct OldDecline {
    pub response: StoredResponse,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OldReport {
    pub verdict: OldVerdict,
    pub is_acknowledged: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OldVerdict {
    /// By the order of this key. There is no response if a person marked it.
    Paid {
        order: IdempotencyKey,
        response: Option<StoredResponse>,
    },
    NotPaid,
    NeedsReview(String),
}

impl OldDoubt {
    pub(super) fn is_open(&self) -> bool {
        !self.attempts.is_empty() || self.key_reused
    }
}

impl OldCart {
    /// What its row's label must be, unless the record is damaged.
    pub(super) fn label(&self) -> &'static str {
        let is_in_doubt = self.payment.as_ref().is_some_and(|payment| payment.doubt.is_open());
        match self.report.as_ref().map(|report| &report.verdict) {
            Some(OldVerdict::Paid { .. }) => "paid",
            Some(OldVerdict::NeedsReview(_)) => "needsReview",
            None if is_in_doubt || self.calls.open > 0 => "inDoubt",
            Some(OldVerdict::NotPaid) | None => "notPaid",
        }
    }
}
