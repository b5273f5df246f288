//! Finding the parts of a page whose absence would end a list.

use serde_json::value::RawValue;

use super::bad_page;
use crate::cause::Cause;
use crate::json::{Level, at, scalar_text};

/// What `pointer` leads to. It is an error if only another spelling of it leads to a value, since
/// a misspelt pointer would otherwise pass for the end of the list.
pub(super) fn find<'a>(page: &'a RawValue, pointer: &str) -> Result<Option<&'a RawValue>, Cause> {
    let found = at(page, pointer);
    if found.is_none()
        && let Some(spelling) = other_spelling(page, pointer)
    {
        return Err(bad_page(format!(
            "has nothing at {pointer:?} but has {spelling:?}, so the paging is wrong"
        )));
    }
    Ok(found)
}

/// A pointer to a value that differs from this one only in case and punctuation.
fn other_spelling(page: &RawValue, pointer: &str) -> Option<String> {
    let (mut json, mut spelling) = (page, String::new());
    for step in pointer.split('/').skip(1) {
        let Level::Object(fields) = Level::of(json) else { return None };
        let wanted = letters(step);
        let (name, value) = fields.into_iter().find(|(name, _)| letters(name) == wanted)?;
        spelling = format!("{spelling}/{name}");
        json = value;
    }
    let is_blank = matches!(json.get(), "null" | r#""""#);
    if is_blank { None } else { Some(spelling) }
}

fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The `href` of the link whose `rel` is `next`.
pub(super) fn next_href(links: Option<&RawValue>) -> Result<Option<&RawValue>, Cause> {
    let Some(links) = links.filter(|links| links.get() != "null") else { return Ok(None) };
    let Level::Array(links) = Level::of(links) else {
        return Err(bad_page("has links that are not an array"));
    };
    let is_next = |link: &&RawValue| {
        at(link, "/rel").and_then(scalar_text).is_some_and(|rel| rel.eq_ignore_ascii_case("next"))
    };
    match links.into_iter().find(is_next) {
        Some(link) => {
            at(link, "/href").map(Some).ok_or_else(|| bad_page("has a next link with no `href`"))
        }
        None => Ok(None),
    }
}
