//! Lists by page number or offset. Nothing ties such a page to the one before it, so an item can be
//! missed or come twice. These checks notice that.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::value::RawValue;

use super::bad_page;
use crate::cause::Cause;
use crate::json::at;

/// The items of the latest page that had any, as hashes.
#[derive(Default)]
pub(super) struct LastItems(Vec<u64>);

impl LastItems {
    /// Notes a page, and says how many of its first items were the last of the page before. That
    /// happens when an item is added in front, or the server filters a page after it has cut it.
    pub(super) fn overlap(&mut self, items: &[&RawValue]) -> Result<usize, Cause> {
        let hashes: Vec<_> = items.iter().map(|item| hash(item.get())).collect();
        let Some(first) = hashes.first() else { return Ok(0) };
        if hashes == self.0 {
            return Err(bad_page("repeats the one before it, so the paging is wrong"));
        }
        let tail = self.0.iter().position(|hash| hash == first).map(|from| &self.0[from..]);
        let overlap = tail.filter(|tail| hashes.starts_with(tail)).map_or(0, <[_]>::len);
        self.0 = hashes;
        // Without an id they may be other items that look the same, so dropping them could lose some.
        if items[..overlap].iter().any(|item| at(item, "/id").is_none()) {
            return Err(bad_page("starts with the last items of the one before it"));
        }
        Ok(overlap)
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// How long the server has said that the list is, and how much of it has gone by.
#[derive(Default)]
pub(super) struct Totals {
    /// The items before the next page. It is not known for a list that starts at a later page.
    pub passed: Option<u64>,
    items: Option<u64>,
    pages: Option<u64>,
}

impl Totals {
    pub(super) fn starting_after(passed: Option<u64>) -> Self {
        Self { passed, ..Self::default() }
    }

    /// Notes a page of `length` items, with its totals. When a list shrinks, its later items move
    /// onto pages that have been read.
    pub(super) fn note(
        &mut self,
        length: u64,
        items: Option<u64>,
        pages: Option<u64>,
    ) -> Result<(), Cause> {
        let was_unfinished = self.passed.is_none() || self.has_more_items();
        let totals = [(self.items.filter(|_| was_unfinished), items), (self.pages, pages)];
        for (before, now) in totals.into_iter().filter_map(|(before, now)| before.zip(now)) {
            if now < before {
                return Err(bad_page(format!(
                    "has a total that fell from {before} to {now} while the list was read, \
                     so items may have been skipped"
                )));
            }
        }
        self.passed = self.passed.map(|passed| passed.saturating_add(length));
        (self.items, self.pages) = (items.or(self.items), pages.or(self.pages));
        Ok(())
    }

    pub(super) fn has_more_items(&self) -> bool {
        self.passed.zip(self.items).is_some_and(|(passed, total)| passed < total)
    }

    /// `None` if the server has not said how many pages there are.
    pub(super) fn has_pages_after(&self, done: u64) -> Option<bool> {
        self.pages.map(|total| done < total)
    }
}
