//! How a list operation pages.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Type;

/// As the pin file states it. Places in a response are JSON Pointers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    pub by: By,
    /// Empty if the items are the whole response.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub items: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub parameter: String,
    /// The parameter that pages backward.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backward: Option<String>,
    /// After the first page, only the cursor and `size` are sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drops_filters: bool,
    /// The parameter for a page's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// The cursor, the URL or the array of links: in the response, or for `last_item`, in an item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// The number of the first page, which is 1 if it is not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_page: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_more: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_pages: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_items: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_total: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// It does not page, whatever it looks like.
    #[default]
    None,
    Cursor,
    LastItem,
    Page,
    Offset,
    Url,
    Link,
}

impl Paging {
    /// The pointers that say where a page stands, each with its name here and in the core.
    pub fn hints(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let hints = [
            ("current_page", &self.current_page),
            ("has_more", &self.has_more),
            ("total_pages", &self.total_pages),
            ("total_items", &self.total_items),
            ("checked_total", &self.checked_total),
        ];
        hints.into_iter().filter_map(|(name, pointer)| Some((name, pointer.as_deref()?)))
    }
}

/// On one line, as the pin file would take it.
impl fmt::Display for Paging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = yaml_serde::to_string(self).map_err(|_| fmt::Error)?;
        write!(f, "{{ {} }}", text.lines().collect::<Vec<_>>().join(", "))
    }
}

/// What an operation's paging leads to in its response.
#[derive(Clone, Debug)]
pub struct Listed {
    pub item: Type,
    pub may_be_missing: bool,
}
