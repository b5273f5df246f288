//! How a list is split into pages, as data.

use crate::cause::Cause;

/// Tells [`Call::paginate`](crate::Call::paginate) where a page's items are, and how to ask for the
/// next page.
///
/// Places in a response are [JSON Pointers](https://www.rfc-editor.org/rfc/rfc6901), such as
/// `/meta/next`. The first page is the call as you built it, so a `query` of your own can start the
/// list anywhere. Choose one of the six ways to go on; with none, there is one page.
///
/// Without a cursor, a page can start with the last items of the one before it. If they have an
/// `id` they are given once, and otherwise that is an error. Name the flag or the total that the
/// server gives: only that can show that an empty page is not the last, or that the list has shrunk.
///
/// ```
/// use shopeazy_core::Paging;
///
/// let by_cursor = Paging::items_at("/data").cursor("cursor", "/nextCursor");
/// let by_last_id = Paging::items_at("/data").after_item("after", "/id").has_more_at("/hasMore");
/// let by_number = Paging::items_at("/data").page_number("page", 1).total_pages_at("/meta/pages");
/// let by_offset = Paging::items_at("").offset("offset");
/// let by_url = Paging::items_at("/results").next_url("/next");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Paging {
    pub(crate) items: String,
    pub(crate) items_may_be_missing: bool,
    /// The query parameter, and where its next value comes from.
    pub(crate) step: Option<(String, Step)>,
    /// The parameters to keep after the first page, if not all.
    pub(crate) kept: Option<Vec<String>>,
    backward: Option<String>,
    pub(crate) has_more: Option<String>,
    pub(crate) current_page: Option<String>,
    pub(crate) total_pages: Option<String>,
    pub(crate) total_items: Option<String>,
    pub(crate) checked_total: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Cursor { at: String },
    AfterItem { at: String },
    PageNumber { first: u64 },
    Offset,
    Url { at: String },
    Link { at: String },
}

impl Paging {
    /// Where the array of items is: `""` if it is the whole body. `null` there is an empty page.
    pub fn items_at(pointer: impl Into<String>) -> Self {
        Self {
            items: pointer.into(),
            items_may_be_missing: false,
            step: None,
            kept: None,
            backward: None,
            has_more: None,
            current_page: None,
            total_pages: None,
            total_items: None,
            checked_total: None,
        }
    }

    /// Sends the string or number at `next` in the query parameter `parameter`.
    ///
    /// A cursor that is missing, `null` or empty ends the list, and an empty page does not. One
    /// that was seen before is an error, after that page's items. But an empty page that repeats its
    /// own cursor is the end. A page that has its cursor only in another spelling of `next`, such as
    /// `nextCursor` for `next_cursor`, is an error.
    pub fn cursor(self, parameter: impl Into<String>, next: impl Into<String>) -> Self {
        self.step(parameter.into(), Step::Cursor { at: next.into() })
    }

    /// Sends the value at `id` within a page's last item as the cursor. An empty page ends the
    /// list, or is an error if the server says that there is more.
    pub fn after_item(self, parameter: impl Into<String>, id: impl Into<String>) -> Self {
        self.step(parameter.into(), Step::AfterItem { at: id.into() })
    }

    /// Counts pages up from `first`, which is the page that the server gives when it is not asked
    /// for one. An empty page ends the list, unless the server says that there is more.
    pub fn page_number(self, parameter: impl Into<String>, first: u64) -> Self {
        self.step(parameter.into(), Step::PageNumber { first })
    }

    /// Sends the number of items to skip. An empty page ends the list, or is an error if the server
    /// says that there is more.
    pub fn offset(self, parameter: impl Into<String>) -> Self {
        self.step(parameter.into(), Step::Offset)
    }

    /// Asks for the URL at `next`, which may be relative. It ends a list as a [cursor](Self::cursor)
    /// does.
    ///
    /// A URL that is not under the client's base URL is an error, and nothing is sent to it.
    pub fn next_url(self, next: impl Into<String>) -> Self {
        self.step(String::new(), Step::Url { at: next.into() })
    }

    /// As [`next_url`](Self::next_url), for a server that gives an array of `{"rel": .., "href": ..}`
    /// at `links`. It asks for the `href` of the link whose `rel` is `next`.
    pub fn next_link(self, links: impl Into<String>) -> Self {
        self.step(String::new(), Step::Link { at: links.into() })
    }

    /// After the first page, sends the cursor with none of your query but the parameters `except`.
    /// For a server whose cursor holds the filters, and which refuses them beside it.
    pub fn drop_filters(self, except: &[&str]) -> Self {
        Self { kept: Some(except.iter().map(|&name| name.to_owned()).collect()), ..self }
    }

    /// Names the cursor that pages backward. A call that sets it is an error, since lists go forward.
    ///
    /// By default it is the forward cursor's opposite: `before` for `after`, `ending_before` for
    /// `starting_after`, and `prev` or `previous` for `next`.
    pub fn backward_cursor(self, parameter: impl Into<String>) -> Self {
        Self { backward: Some(parameter.into()), ..self }
    }

    /// Ends the list when the value here is `false`, and never while it is `true`.
    pub fn has_more_at(self, pointer: impl Into<String>) -> Self {
        Self { has_more: Some(pointer.into()), ..self }
    }

    /// With page numbers: believes the number that a page gives itself here, so that it does not
    /// matter whether they start at 0 or 1.
    pub fn current_page_at(self, pointer: impl Into<String>) -> Self {
        Self { current_page: Some(pointer.into()), ..self }
    }

    /// With page numbers: ends the list after as many pages as this says there are. If it falls
    /// while the list is read, that is an error.
    pub fn total_pages_at(self, pointer: impl Into<String>) -> Self {
        Self { total_pages: Some(pointer.into()), ..self }
    }

    /// With offsets: ends the list after as many items as this says there are. With offsets or
    /// page numbers, it is an error if it falls while the list is read.
    pub fn total_items_at(self, pointer: impl Into<String>) -> Self {
        Self { total_items: Some(pointer.into()), ..self }
    }

    /// As [`total_items_at`](Self::total_items_at), for a total that may be an estimate or count
    /// only its own page. It never ends the list. It is an error if it falls, or if an empty page
    /// comes before it is reached.
    pub fn checked_total_at(self, pointer: impl Into<String>) -> Self {
        Self { checked_total: Some(pointer.into()), ..self }
    }

    /// Takes a page with no array of items as empty. By default that is an error, so that a wrong
    /// pointer cannot pass for an empty list.
    pub fn items_may_be_missing(self) -> Self {
        Self { items_may_be_missing: true, ..self }
    }

    fn step(self, parameter: String, step: Step) -> Self {
        Self { step: Some((parameter, step)), ..self }
    }

    pub(crate) fn backward_cursors(&self) -> Vec<String> {
        match (&self.backward, &self.step) {
            (Some(named), _) => vec![named.clone()],
            (_, Some((forward, Step::Cursor { .. } | Step::AfterItem { .. }))) => {
                let before = forward
                    .replace("starting", "ending")
                    .replace("after", "before")
                    .replace("After", "Before");
                let opposites =
                    [before, forward.replace("next", "prev"), forward.replace("next", "previous")];
                opposites.into_iter().filter(|name| name != forward).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), Cause> {
        let of_step = match &self.step {
            Some((_, Step::Cursor { at } | Step::AfterItem { at })) => Some(at),
            Some((_, Step::Url { at } | Step::Link { at })) => Some(at),
            _ => None,
        };
        let ends = [
            &self.has_more,
            &self.current_page,
            &self.total_pages,
            &self.total_items,
            &self.checked_total,
        ];
        let mut pointers = ends.into_iter().flatten().chain(of_step).chain([&self.items]);
        match pointers.find(|pointer| !pointer.is_empty() && !pointer.starts_with('/')) {
            Some(bad) => {
                Err(Cause::invalid_request(format!("the pointer {bad:?} must start with '/'")))
            }
            None => Ok(()),
        }
    }
}
