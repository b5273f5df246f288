//! The open rows of a table, a page at a time, so that no list takes long or much memory.

use shopeazy_core::__private::Cause;

use super::database::{Listed, Query, Table};
use super::queue::Store;

/// Each page sorts the rows that share its first time, so a small one would be slow among many.
const PAGE: u16 = 4096;

/// The rows that are not finished and whose time is at most `until`, by their time.
pub(crate) struct OpenRows<'a> {
    store: &'a Store,
    table: Table,
    until: i64,
    /// The time and the name of the last row so far. `None` once there are no more.
    after: Option<(i64, String)>,
}

impl<'a> OpenRows<'a> {
    pub(crate) fn new(store: &'a Store, table: Table, until: i64) -> Self {
        Self { store, table, until, after: Some((-i64::MAX, String::new())) }
    }

    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<Listed>>, Cause> {
        let Some(after) = self.after.take() else { return Ok(None) };
        let query = Query::Open { until: self.until, after: after.clone(), limit: PAGE };
        let page = self.store.list(self.table, query).await?;
        if page.len() == usize::from(PAGE) {
            let last = page.last().map(|row| (row.time, row.name.clone()));
            // A time that is damaged must not make the list go round for ever.
            self.after = last.filter(|last| last.0 >= after.0 && *last != after);
        }
        Ok(Some(page))
    }

    /// The rows of every page, for a caller that needs them all.
    pub(crate) async fn all(mut self) -> Result<Vec<Listed>, Cause> {
        let mut rows = Vec::new();
        while let Some(page) = self.next_page().await? {
            rows.extend(page);
        }
        Ok(rows)
    }
}
