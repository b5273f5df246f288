//! Common conventions for paging, told by their names.
//!
//! A wrong guess must fail loudly, and never cut a list short. So a count such as `total` only
//! checks a list and never ends it: some APIs count the page by that name.

use crate::generator::model::{
    By, Field, Location, Models, Operation, Paging, Parameter, Safety, Type,
};
use crate::generator::name::words;

const ITEMS: &[&str] =
    &["data", "items", "results", "records", "entries", "content", "edges", "nodes"];
const NOT_ITEMS: &[&str] = &["links", "errors", "warnings", "included", "sort"];
/// Objects that hold a page, or facts about it.
const WRAPPERS: &[&str] = &[
    "data",
    "result",
    "meta",
    "metadata",
    "pagination",
    "paging",
    "page",
    "pageinfo",
    "cursor",
    "cursors",
    "responsemetadata",
    "links",
    "embedded",
];
const CURSOR_PARAMETERS: &[&str] = &[
    "cursor",
    "pagecursor",
    "nextcursor",
    "startcursor",
    "pagetoken",
    "nextpagetoken",
    "nexttoken",
    "continuationtoken",
    "marker",
    "next",
    "after",
    "pageafter",
    "startingafter",
];
const NEXT_CURSORS: &[&str] = &[
    "nextcursor",
    "nextpagecursor",
    "endcursor",
    "nextpagetoken",
    "nexttoken",
    "continuationtoken",
    "nextcontinuationtoken",
    "nextmarker",
];
const BACKWARD_PARAMETERS: &[&str] = &[
    "endingbefore",
    "pagebefore",
    "prevcursor",
    "previouscursor",
    "prevpagetoken",
    "previouspagetoken",
    "before",
];
const NEXT_URLS: &[&str] =
    &["nexturl", "nextpageurl", "nextlink", "nextpagelink", "nextpageuri", "odatanextlink"];
const PAGE_PARAMETERS: &[&str] = &["page", "pagenumber", "pagenum", "pageno", "pageindex"];
const OFFSET_PARAMETERS: &[&str] = &["offset", "skip", "pageoffset"];
const SIZE_PARAMETERS: &[&str] = &["limit", "perpage", "pagesize", "maxresults"];
const HAS_MORE: &[&str] = &["hasmore", "hasnext", "hasnextpage"];
const CURRENT_PAGE: &[&str] = &["page", "currentpage", "pagenumber"];
const TOTAL_PAGES: &[&str] = &["totalpages", "pagecount", "pages", "maxpage"];
const TOTAL_ITEMS: &[&str] =
    &["total", "totalcount", "totalitems", "totalresults", "totalelements", "totalrecords"];

/// A field of a response, or of a wrapper in it.
struct Found<'a> {
    pointer: String,
    name: String,
    field: &'a Field,
}

/// Whether an operation takes a parameter that lists usually have, or is a search that has its
/// position in its body.
pub fn looks_paged(operation: &Operation, models: &Models) -> bool {
    let positions = [CURSOR_PARAMETERS, PAGE_PARAMETERS, OFFSET_PARAMETERS].concat();
    let body = operation.body.as_ref().and_then(|body| body.ty.as_ref());
    let in_body = body.map(|body| fields(body, "", models)).unwrap_or_default();
    parameter(operation, &positions).or(parameter(operation, SIZE_PARAMETERS)).is_some()
        || in_body.iter().any(|field| positions.contains(&&*field.name))
}

pub fn paging(operation: &Operation, models: &Models) -> Option<Paging> {
    let page = operation.received_type()?.without_null();
    if operation.safety != Safety::Read {
        return None;
    }
    let fields = fields(page, "", models);
    let (items, item) = match page {
        Type::List(item) => (String::new(), &**item),
        _ => items(&fields)?,
    };
    let find = |names: &[&str], suits: fn(&Type) -> bool| {
        let is_it =
            |it: &&Found<'_>| names.contains(&&*it.name) && suits(it.field.ty.without_null());
        fields.iter().find(is_it).map(|it| it.pointer.clone())
    };
    let has_more = find(HAS_MORE, |ty| *ty == Type::Bool);
    let by = |by, parameter: &Parameter| Paging {
        by,
        items: items.clone(),
        parameter: parameter.wire_name.clone(),
        has_more: has_more.clone(),
        ..Paging::default()
    };

    if let Some(cursor) = parameter(operation, CURSOR_PARAMETERS) {
        // `before` may also be a date.
        let is_a_cursor = |it: &&Parameter| {
            plain(&it.wire_name) != "before" || mentions(&it.docs.text, &["cursor"])
        };
        let backward = parameter(operation, BACKWARD_PARAMETERS).filter(is_a_cursor);
        let drops_filters = refuses_filters(&cursor.docs.text);
        let size = parameter(operation, SIZE_PARAMETERS).filter(|_| drops_filters);
        let by = |way, cursor| Paging {
            backward: backward.map(|it| it.wire_name.clone()),
            drops_filters,
            size: size.map(|it| it.wire_name.clone()),
            ..by(way, cursor)
        };
        if let Some(next) = fields.iter().find(|it| is_next_cursor(it, cursor)) {
            return Some(Paging { next: Some(next.pointer.clone()), ..by(By::Cursor, cursor) });
        }
        // `after` may also be a date.
        let takes_an_id = match &*plain(&cursor.wire_name) {
            "startingafter" => true,
            name => name == "after" && mentions(&cursor.docs.text, &["cursor", "id"]),
        };
        let has_id = item.model().is_some_and(|id| models[id].field("id").is_some());
        if takes_an_id && has_id && has_more.is_some() {
            return Some(Paging { next: Some("/id".into()), ..by(By::LastItem, cursor) });
        }
    }
    let checked_total = fields.iter().find(|it| is_total(it)).map(|it| it.pointer.clone());
    let current_page = find(CURRENT_PAGE, is_number);
    let number = parameter(operation, PAGE_PARAMETERS);
    if let Some(number) = number.filter(|it| is_number(&it.ty) || current_page.is_some()) {
        return Some(Paging {
            first: number.starts_at,
            current_page: current_page.filter(|_| number.starts_at.is_none()),
            total_pages: find(TOTAL_PAGES, is_number),
            checked_total,
            ..by(By::Page, number)
        });
    }
    if let Some(offset) = parameter(operation, OFFSET_PARAMETERS).filter(|it| is_number(&it.ty)) {
        return Some(Paging { checked_total, ..by(By::Offset, offset) });
    }
    // Last, since a server behind a proxy may not know its own address.
    if let Some(next) = fields.iter().find_map(|it| next_url(it, models)) {
        return Some(Paging {
            by: By::Url,
            items,
            next: Some(next),
            has_more,
            ..Paging::default()
        });
    }
    // A single resource has links too, and may well have one array.
    let has_usual_items = fields.iter().any(|it| it.pointer == items && ITEMS.contains(&&*it.name));
    let is_a_list = has_usual_items || looks_paged(operation, models);
    let links =
        fields.iter().find(|it| is_a_list && it.pointer != items && are_links(it, models))?;
    let next = Some(links.pointer.clone());
    Some(Paging { by: By::Link, items, next, has_more, ..Paging::default() })
}

/// Whether this is an array of `{"rel": .., "href": ..}`.
fn are_links(found: &Found<'_>, models: &Models) -> bool {
    let Type::List(link) = found.field.ty.without_null() else { return false };
    let has = |name| link.model().is_some_and(|id| models[id].field(name).is_some());
    has("rel") && has("href")
}

/// Only where it is said in so many words: dropping filters wrongly would list too much in silence.
fn refuses_filters(about: &str) -> bool {
    let text = words(about).join(" ");
    let mut verbs = ["combined with", "used with", "used together with", "sent with"].iter();
    let others = ["filter", "other filter", "other parameters", "other query parameters"];
    verbs.any(|verb| {
        let rest = text
            .split_once(&format!("not be {verb} "))
            .map(|(_, rest)| rest.trim_start_matches("any "));
        rest.is_some_and(|rest| others.iter().any(|other| rest.starts_with(other)))
    })
}

fn is_total(found: &Found<'_>) -> bool {
    let is_named = TOTAL_ITEMS.contains(&&*found.name)
        || (found.name == "count" && mentions(&found.field.docs.text, &["total"]));
    is_named && is_number(found.field.ty.without_null())
}

/// Where the next page's URL is, if this field is that or a link object such as `{"href": ..}`.
fn next_url(found: &Found<'_>, models: &Models) -> Option<String> {
    if is_next_url(found) {
        return Some(found.pointer.clone());
    }
    let link = found.field.ty.without_null().model().filter(|_| found.name == "next")?;
    let url = ["href", "url", "uri"].into_iter().find_map(|name| models[link].field(name))?;
    url.ty.without_null().is_text().then(|| format!("{}/{}", found.pointer, url.json))
}

fn is_next_url(found: &Found<'_>) -> bool {
    let is_described = found.field.is_url()
        || plain(&found.pointer).contains("links")
        || mentions(&found.field.docs.text, &["url", "uri", "link"]);
    let is_named = NEXT_URLS.contains(&&*found.name)
        || (["next", "nextpage"].contains(&&*found.name) && is_described);
    is_named && found.field.ty.without_null().is_text()
}

fn fields<'a>(owner: &Type, pointer: &str, models: &'a Models) -> Vec<Found<'a>> {
    let own = owner.without_null().model().map(|id| models[id].fields()).unwrap_or_default();
    let mut found: Vec<_> = own
        .iter()
        .map(|field| {
            let step = field.json.replace('~', "~0").replace('/', "~1");
            Found { pointer: format!("{pointer}/{step}"), name: plain(&field.json), field }
        })
        .collect();
    if pointer.matches('/').count() < 2 {
        let wrappers = found.iter().filter(|it| WRAPPERS.contains(&&*it.name));
        let inner: Vec<_> =
            wrappers.flat_map(|it| fields(&it.field.ty, &it.pointer, models)).collect();
        found.extend(inner);
    }
    found
}

/// The outermost array with a usual name, or else the only outermost one.
fn items<'a>(fields: &[Found<'a>]) -> Option<(String, &'a Type)> {
    let arrays = fields.iter().filter_map(|it| match it.field.ty.without_null() {
        Type::List(item) => Some((it, &**item)),
        _ => None,
    });
    let arrays: Vec<_> = arrays.collect();
    let only = |suits: &dyn Fn(&str) -> bool| {
        let mut suitable = arrays.iter().filter(|(it, _)| suits(&it.name));
        let (found, item) = suitable.next()?;
        let depth = |it: &Found<'_>| it.pointer.matches('/').count();
        if suitable.any(|(other, _)| depth(other) <= depth(found)) {
            return None;
        }
        Some((found.pointer.clone(), *item))
    };
    only(&|name| ITEMS.contains(&name)).or_else(|| only(&|name| !NOT_ITEMS.contains(&name)))
}

fn is_next_cursor(found: &Found<'_>, parameter: &Parameter) -> bool {
    let (ty, about) = (found.field.ty.without_null(), &found.field.docs.text);
    let is_nested = found.pointer.matches('/').count() > 1;
    let is_named = match &*found.name {
        // At the top, `next` is more often a URL.
        "next" => (is_nested || plain(&parameter.wire_name) == "next") && ty.is_text(),
        "after" => is_nested && plain(&parameter.wire_name).ends_with("after"),
        // It may only echo the request's.
        "cursor" => mentions(about, &["next", "subsequent"]),
        name => return NEXT_CURSORS.contains(&name),
    };
    is_named
        && (ty.is_text() || is_number(ty))
        && !mentions(about, &["url", "link"])
        && !is_next_url(found)
}

/// By the first of `names` that it has.
fn parameter<'a>(operation: &'a Operation, names: &[&str]) -> Option<&'a Parameter> {
    let query = operation.parameters().filter(|it| it.location == Location::Query);
    let ranked = query.filter_map(|it| {
        let name = plain(&it.wire_name);
        Some((names.iter().position(|usual| *usual == name)?, it))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, parameter)| parameter)
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Integer | Type::Unsigned | Type::Number)
}

/// The same for `page_size`, `pageSize` and `page[size]`.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn mentions(text: &str, any_of: &[&str]) -> bool {
    words(text).iter().any(|word| any_of.contains(&&**word))
}
