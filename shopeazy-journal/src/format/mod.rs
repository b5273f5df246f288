//! What entries and carts share of the stored form: see `docs/internals/formats.md`.

mod digest;
mod response;

pub(crate) use digest::Digest;
pub(crate) use response::{LastResponse, StoredResponse};
use shopeazy_core::__private::{Cause, random_uuid};
use shopeazy_core::ErrorKind;

use crate::store::{Row, Table};

pub(crate) const MINUTE: u64 = 60;
pub(crate) const HOUR: u64 = 60 * MINUTE;
pub(crate) const DAY: u64 = 24 * HOUR;
/// As a time, it never comes. A row that finishes then is never pruned.
pub(crate) const NEVER: u64 = i64::MAX as u64;

/// What a table's rows hold. The default is what a name with no row holds. All times are in Unix
/// seconds.
pub(crate) trait Record: Clone + Default + PartialEq + Send + Sync + 'static {
    const TABLE: Table;

    fn from_row(row: &Row) -> Result<Self, Cause>;

    fn to_row(&self) -> Result<Row, Cause>;

    /// The ids by which the index finds it.
    fn indexed_order_ids(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Brings what follows from its other fields up to date. It is called after every change.
    fn refresh(&mut self, now: u64);
}

/// A new revision of a row.
pub(crate) fn row(
    label: &str,
    time: u64,
    finished: Option<u64>,
    details: &impl serde::Serialize,
) -> Result<Row, Cause> {
    Ok(Row {
        revision: random_id().cast_signed(),
        label: label.to_owned(),
        time: signed(time),
        finished: finished.map(signed),
        details: serde_json::to_string(details).map_err(|_| damaged())?.into(),
        order_ids: None,
    })
}

pub(crate) fn random_id() -> u64 {
    random_uuid().as_u64_pair().1
}

/// A time as a column holds it.
pub(crate) fn signed(time: u64) -> i64 {
    time.min(NEVER).cast_signed()
}

pub(crate) fn unsigned(time: i64) -> u64 {
    time.try_into().unwrap_or_default()
}

/// It stands in for serde's own message, which may quote a body.
pub(crate) fn damaged() -> Cause {
    Cause::new(ErrorKind::Storage, "the journal's record for this name is damaged")
}
