//! Where a list has got to: from a page to its items, and to the query of the next page.

use std::collections::HashSet;

use serde_json::value::RawValue;

use super::bad_page;
use super::counted::{LastItems, Totals};
use super::pointers::{find, next_href};
use crate::cause::Cause;
use crate::json::{self, at, scalar_text};
use crate::paging::{Paging, Step};
use crate::request::Request;
use crate::transport::BaseUrl;

/// So that a server which promises more and gives no items cannot hold `next` for ever.
const MOST_EMPTY_PAGES: u32 = 1000;

pub(super) struct Position {
    paging: Paging,
    /// The value of the query parameter in the latest request.
    sent: Option<String>,
    seen_cursors: HashSet<String>,
    empty_pages: u32,
    /// The number of the first page, which the server may have corrected.
    first_page: Option<u64>,
    last_items: LastItems,
    totals: Totals,
}

pub(super) struct PageItems<'a> {
    pub items: Vec<&'a RawValue>,
    /// Whether there is another page. An error comes after this one's items.
    pub goes_on: Result<bool, Cause>,
}

impl Position {
    pub(super) fn start(paging: Paging, request: &Request) -> Result<Self, Cause> {
        paging.check()?;
        let sent = paging.step.as_ref().and_then(|(parameter, _)| request.query_value(parameter));
        if let Some(name) =
            paging.backward_cursors().iter().find(|it| request.query_value(it).is_some())
        {
            return Err(Cause::invalid_request(format!(
                "a list pages forward, so it cannot have the backward cursor {name:?}"
            )));
        }
        let is_counted = matches!(paging.step, Some((_, Step::PageNumber { .. } | Step::Offset)));
        if is_counted && sent.as_ref().is_some_and(|start| start.parse::<u64>().is_err()) {
            return Err(Cause::invalid_request("the first page or offset is not a whole number"));
        }
        let passed = match (&paging.step, sent.as_ref().and_then(|start| start.parse().ok())) {
            (Some((_, Step::PageNumber { first })), Some(start)) if start != *first => None,
            (Some((_, Step::Offset)), Some(start)) => Some(start),
            _ => Some(0),
        };
        Ok(Self {
            paging,
            sent,
            seen_cursors: HashSet::new(),
            empty_pages: 0,
            first_page: None,
            last_items: LastItems::default(),
            totals: Totals::starting_after(passed),
        })
    }

    /// Points `request` at the next page.
    pub(super) fn aim(&self, request: &mut Request, base_url: &BaseUrl) -> Result<(), Cause> {
        match self.paging.step.as_ref().zip(self.sent.as_ref()) {
            Some(((_, Step::Url { .. } | Step::Link { .. }), url)) => {
                let outside = || {
                    bad_page("has a next URL that is not under the base URL, so it is not followed")
                };
                let (path, query) = base_url.follow(&request.path, url).ok_or_else(outside)?;
                request.go_to(path, query).map_err(|_| outside())?;
            }
            Some(((parameter, _), value)) => {
                self.paging.kept.iter().for_each(|kept| request.keep_query(kept));
                request.replace_query(parameter, value);
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn read<'a>(&mut self, body: &'a [u8]) -> Result<PageItems<'a>, Cause> {
        let page = match body.trim_ascii() {
            [] => RawValue::NULL,
            _ => serde_json::from_slice(body).map_err(|error| json::undecodable(&error, None))?,
        };
        let Paging { items: pointer, items_may_be_missing, step, .. } = &self.paging;
        // A 204 is an empty page.
        let may_be_missing = *items_may_be_missing || body.is_empty();
        let items = find(page, pointer)?.or(may_be_missing.then_some(RawValue::NULL));
        let items: Option<Vec<&RawValue>> = items
            .and_then(|items| serde_json::from_str(items.get()).ok())
            .ok_or_else(|| bad_page(format!("has no array of items at {pointer:?}")))?;
        let mut items = items.unwrap_or_default();

        let overlap = match step {
            Some((_, Step::Cursor { .. } | Step::Url { .. } | Step::Link { .. })) => 0,
            _ => self.last_items.overlap(&items)?,
        };
        let goes_on = self.advance(page, &items);
        items.drain(..overlap);
        Ok(PageItems { items, goes_on })
    }

    /// Moves on to the next page, if there is one.
    fn advance(&mut self, page: &RawValue, items: &[&RawValue]) -> Result<bool, Cause> {
        let has_more = self.paging.has_more.as_ref().and_then(|pointer| at(page, pointer));
        let has_more = has_more.and_then(|flag| flag.get().parse::<bool>().ok());
        let length = items.len() as u64;
        let next = match self.paging.step.clone().map(|(_, step)| step) {
            Some(Step::PageNumber { first }) => self.next_number(page, length, first, has_more)?,
            Some(Step::Offset) => self.next_offset(page, length, has_more)?,
            _ if has_more == Some(false) => None,
            Some(Step::Cursor { at: pointer } | Step::Url { at: pointer }) => {
                self.given_by_page(find(page, &pointer)?, items.is_empty(), has_more)?
            }
            Some(Step::Link { at: pointer }) => {
                let href = next_href(find(page, &pointer)?)?;
                self.given_by_page(href, items.is_empty(), has_more)?
            }
            Some(Step::AfterItem { at: pointer }) => {
                let next = cursor(items.last().and_then(|last| at(last, &pointer)))?;
                self.unseen(next, has_more == Some(true) || !items.is_empty())?
            }
            None => self.unseen(None, has_more == Some(true))?,
        };
        self.sent = next;
        self.empty_pages = if items.is_empty() { self.empty_pages + 1 } else { 0 };
        if self.sent.is_some() && self.empty_pages > MOST_EMPTY_PAGES {
            return Err(bad_page(format!("is empty, as were the {MOST_EMPTY_PAGES} before it")));
        }
        Ok(self.sent.is_some())
    }

    /// The cursor or URL that a page gives for the next one, unless it ends the list.
    fn given_by_page(
        &mut self,
        given: Option<&RawValue>,
        is_empty: bool,
        has_more: Option<bool>,
    ) -> Result<Option<String>, Cause> {
        let next = cursor(given)?;
        // Some servers end a list with an empty page that echoes its cursor.
        let is_echo = next == self.sent && is_empty;
        self.unseen(next.filter(|_| !is_echo), has_more == Some(true))
    }

    /// Checks that a cursor is new, and that there is one if the list goes on.
    fn unseen(&mut self, next: Option<String>, has_more: bool) -> Result<Option<String>, Cause> {
        self.seen_cursors.extend(self.sent.take());
        match next {
            None if has_more => Err(bad_page("is not the last, but has no cursor")),
            Some(cursor) if self.seen_cursors.contains(&cursor) => {
                Err(bad_page("has a cursor that was seen before, so the list would never end"))
            }
            next => Ok(next),
        }
    }

    fn next_number(
        &mut self,
        page: &RawValue,
        length: u64,
        first: u64,
        has_more: Option<bool>,
    ) -> Result<Option<String>, Cause> {
        self.note_totals(page, length)?;
        let sent = self.sent.as_ref().and_then(|sent| sent.parse().ok());
        let current = number(page, &self.paging.current_page).or(sent).unwrap_or(first);
        let first = *self.first_page.get_or_insert(sent.map_or(current, |_| first));
        let done = current.saturating_sub(first).saturating_add(1);
        let goes_on = match has_more.or(self.totals.has_pages_after(done)) {
            Some(goes_on) => goes_on,
            None if length == 0 && self.totals.has_more_items() => return Err(empty_too_soon()),
            None => length > 0,
        };
        Ok(goes_on.then(|| current.saturating_add(1).to_string()))
    }

    fn next_offset(
        &mut self,
        page: &RawValue,
        length: u64,
        has_more: Option<bool>,
    ) -> Result<Option<String>, Cause> {
        self.note_totals(page, length)?;
        let passed = self.totals.passed.unwrap_or_default();
        let by_total = number(page, &self.paging.total_items).map(|total| passed < total);
        match has_more.or(by_total).unwrap_or(length > 0 || self.totals.has_more_items()) {
            // Nothing says how many items an empty page has passed over.
            true if length == 0 => Err(empty_too_soon()),
            goes_on => Ok(goes_on.then(|| passed.to_string())),
        }
    }

    fn note_totals(&mut self, page: &RawValue, length: u64) -> Result<(), Cause> {
        let Paging { total_items, checked_total, total_pages, .. } = &self.paging;
        // Some APIs count only the page under such a name.
        let checked = number(page, checked_total).filter(|total| *total != length);
        self.totals.note(length, number(page, total_items).or(checked), number(page, total_pages))
    }
}

fn number(page: &RawValue, pointer: &Option<String>) -> Option<u64> {
    scalar_text(at(page, pointer.as_ref()?)?)?.parse().ok()
}

fn empty_too_soon() -> Cause {
    bad_page("is empty, though the server says that there is more")
}

fn cursor(found: Option<&RawValue>) -> Result<Option<String>, Cause> {
    let Some(found) = found.filter(|found| found.get() != "null") else { return Ok(None) };
    let text =
        scalar_text(found).ok_or_else(|| bad_page("has a cursor that is no string or number"))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}
