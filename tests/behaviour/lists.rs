//! Lists, by each kind of paging.

use futures_util::{FutureExt, StreamExt};
use merchant_client::{Error, ErrorKind, Items, Method, Paging, RawCall, new_idempotency_key};
use serde_json::{Value, json};
use shopeazy_fake::{Endpoint, Fault, Reply, StatusCode};

use crate::support::*;

const LIST: &str = "/test/list";

/// Serves each body under its query.
async fn serving(pages: &[(&str, &str)]) -> Rig {
    let rig = Rig::start().await;
    let parse = |(query, body): &(&str, &str)| (query.to_string(), body.parse::<Value>().unwrap());
    let pages: std::collections::HashMap<_, _> = pages.iter().map(parse).collect();
    rig.fake.add_endpoint(Endpoint::merchant(Method::GET, LIST));
    rig.fake.respond(&format!("GET {LIST}"), move |request, _| {
        Reply::new(StatusCode::OK, pages[&request.query].clone())
    });
    rig
}

fn by_cursor() -> Paging {
    Paging::items_at("/data").cursor("cursor", "/next")
}

/// The items, and the error that ended them.
async fn drain<T>(mut list: Items<T>) -> (Vec<T>, Option<Error>) {
    let mut items = Vec::new();
    loop {
        match list.next().await {
            Some(Ok(item)) => items.push(item),
            end => {
                assert!(list.next().await.is_none());
                return (items, end.and_then(Result::err));
            }
        }
    }
}

/// Checks that exactly these pages are fetched, in order, and give the items from 1 to `count`.
async fn check(
    start: fn(RawCall<Value>) -> RawCall<Value>,
    paging: Paging,
    pages: &[(&str, &str)],
    count: u32,
    cause: &str,
) {
    let rig = serving(pages).await;
    let (items, error) = drain(start(rig.api.get(LIST)).paginate::<u32>(paging)).await;
    let error = error.map(|error| error.to_string()).unwrap_or_default();
    assert!(error.contains(cause) && error.is_empty() == cause.is_empty(), "{pages:?}: {error}");
    assert_eq!(items, Vec::from_iter(1..=count), "{pages:?}");
    let queries: Vec<_> = rig.fake.requests().into_iter().map(|request| request.query).collect();
    assert_eq!(queries, Vec::from_iter(pages.iter().map(|(query, _)| *query)));
}

#[tokio::test]
async fn a_cursor_is_followed_through_empty_pages_until_it_is_missing_null_or_empty() {
    for last in [r#"{"data":[3]}"#, r#"{"data":[3],"next":null}"#, r#"{"data":[3],"next":""}"#] {
        let pages = [
            ("cursor=a&limit=2", r#"{"data":[1,2],"next":"b&x=+"}"#),
            ("limit=2&cursor=b%26x%3D%2B", r#"{"data":[],"next":9007199254740993}"#),
            ("limit=2&cursor=9007199254740993", last),
        ];
        check(|call| call.query("cursor", "a").query("limit", 2), by_cursor(), &pages, 3, "").await;
    }
}

#[tokio::test]
async fn a_page_that_cannot_be_followed_is_one_error_after_its_items() {
    for (second, count, cause) in [
        (r#"{"data":[2],"next":"a"}"#, 2, "seen before"),
        (r#"{"data":[2],"next":{}}"#, 2, "no string or number"),
        (r#"{"data":[2],"more":true}"#, 2, "has no cursor"),
        (r#"{"data":[2,"three",4],"next":"b"}"#, 2, "could not be decoded"),
        (r#"{"items":[2]}"#, 1, "no array of items"),
    ] {
        let pages = [("", r#"{"data":[1],"next":"a"}"#), ("cursor=a", second)];
        check(|call| call, by_cursor().has_more_at("/more"), &pages, count, cause).await;
    }
}

#[tokio::test]
async fn page_numbers_offsets_and_last_items_end_where_they_should() {
    let whole = || Paging::items_at("");
    for (paging, queries) in [
        (whole().page_number("page", 1), ["page=2", "page=3"]),
        (whole().page_number("page", 0), ["page=1", "page=2"]),
        (whole().offset("skip"), ["skip=2", "skip=3"]),
        (whole().after_item("after", ""), ["after=2", "after=3"]),
    ] {
        let pages = [("", "[1,2]"), (queries[0], "[3]"), (queries[1], "[]")];
        check(|call| call, paging.clone(), &pages, 3, "").await;
        // A server that ignores the parameter.
        check(|call| call, paging, &[pages[0], (queries[0], "[1,2]")], 2, "repeats").await;
    }
    let (first, last) =
        (r#"{"data":[1],"at":0,"of":2}"#, r#"{"data":[2],"at":1,"of":2,"more":false}"#);
    let data = || Paging::items_at("/data");
    for (paging, query) in [
        (data().page_number("p", 1).total_pages_at("/of"), "p=2"),
        (data().page_number("p", 1).total_pages_at("/of").current_page_at("/at"), "p=1"),
        (data().page_number("p", 1).has_more_at("/more"), "p=2"),
        (data().offset("p").total_items_at("/of"), "p=1"),
    ] {
        check(|call| call, paging, &[("", first), (query, last)], 2, "").await;
    }
    let from_five = [("p=5", "[1]"), ("p=6", "[]")];
    check(|call| call.query("p", 5), whole().offset("p"), &from_five, 1, "").await;
}

const TWO_PAGES: [(&str, &str); 2] =
    [("", r#"{"data":[1,2],"next":"a"}"#), ("cursor=a", r#"{"data":[3]}"#)];

#[tokio::test]
async fn a_page_is_fetched_when_it_is_needed_and_a_503_or_a_dropped_future_loses_nothing() {
    let rig = serving(&TWO_PAGES).await;
    let mut list = rig.api.get(LIST).retry(&quick()).paginate::<u32>(by_cursor());
    for (item, requests_before) in [(1, 0), (2, 1)] {
        assert_eq!(rig.wire.requests(), requests_before);
        assert_eq!(list.next().await.unwrap().unwrap(), item);
    }
    rig.fake.inject(Fault::Reject(StatusCode::SERVICE_UNAVAILABLE));
    assert!(list.next().now_or_never().is_none());
    assert_eq!(list.map(Result::unwrap).collect::<Vec<_>>().await, [3]);
    assert_eq!(rig.wire.requests(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_can_block() {
    let rig = serving(&TWO_PAGES).await;
    let list = rig.api.get(LIST).paginate::<u32>(by_cursor()).blocking();
    assert_eq!(list.collect::<Result<Vec<_>, _>>().unwrap(), [1, 2, 3]);
}

#[tokio::test]
async fn endless_empty_pages_end_in_an_error() {
    for paging in [by_cursor(), by_cursor().page_number("p", 1).has_more_at("/more")] {
        let rig = Rig::start().await;
        rig.fake.add_endpoint(Endpoint::merchant(Method::GET, LIST));
        rig.fake.respond(&format!("GET {LIST}"), |_, _| {
            let page = json!({"data": [], "next": new_idempotency_key(), "more": true});
            Reply::new(StatusCode::OK, page)
        });
        let (_, error) = drain(rig.api.get(LIST).paginate::<u32>(paging)).await;
        assert_eq!((error.unwrap().kind(), rig.wire.requests()), (ErrorKind::Decode, 1001));
    }
}

#[tokio::test]
async fn a_write_or_a_bad_pointer_is_refused() {
    let rig = Rig::start().await;
    for (call, paging, cause) in [
        (rig.api.write(Method::POST, UPLOAD, new_idempotency_key()), by_cursor(), "only a read"),
        (rig.shop.get(LIST), Paging::items_at("data"), "must start with '/'"),
        (rig.api.get(LIST).query("p", "x"), by_cursor().offset("p"), "whole number"),
    ] {
        let result = call.paginate::<u32>(paging).next().await.unwrap();
        rig.assert_refused(result, ErrorKind::InvalidRequest, cause);
    }
}

#[tokio::test]
async fn a_next_url_is_followed_whether_absolute_or_relative() {
    let rig = Rig::start().await;
    rig.fake.add_endpoint(Endpoint::merchant(Method::GET, LIST));
    let base = rig.wire.url.clone();
    rig.fake.respond(&format!("GET {LIST}"), move |request, _| {
        let (item, next) = match request.query.as_str() {
            "tea=red" => (1, format!("{base}{LIST}?at=a%2Fb#top")),
            "at=a%2Fb" => (2, format!("{LIST}?at=c")),
            "at=c" => (3, "?at=d".into()),
            _ => (4, String::new()),
        };
        Reply::new(StatusCode::OK, json!({"data": [item], "next": next}))
    });
    let list = rig
        .api
        .get(LIST)
        .query("tea", "red")
        .paginate::<u32>(Paging::items_at("/data").next_url("/next"));
    let (items, error) = drain(list).await;
    assert_eq!((items, error.is_none()), (vec![1, 2, 3, 4], true));
}

#[tokio::test]
async fn a_next_url_that_leaves_the_base_url_is_an_error_and_gets_no_token() {
    let other = Rig::start().await;
    let host = other.wire.url.trim_start_matches("http://");
    for link in [
        "http://OTHER/api/list",
        "//OTHER/api/list",
        r"/\\OTHER/api/list",
        "http://OWN@OTHER/api/list",
        "http://user@OWN/api/list",
        "https://OWN/api/list",
        "/apix/list",
        "/api/../list",
        "/api/%2e%2e/list",
        "../list",
        "http://[",
    ] {
        let rig = Rig::start().await;
        let next =
            link.replace("OTHER", host).replace("OWN", rig.wire.url.trim_start_matches("http://"));
        rig.fake.add_endpoint(
            Endpoint::merchant(Method::GET, "/api/list")
                .answering(json!({"data": [1], "next": next})),
        );
        let call = api_at(&format!("{}/api", rig.wire.url)).get("/list");
        let (items, error) =
            drain(call.paginate::<u32>(Paging::items_at("/data").next_url("/next"))).await;
        assert!(error.unwrap().to_string().contains("not under the base URL"), "{link}");
        assert_eq!((items, rig.wire.requests(), other.wire.requests()), (vec![1], 1, 0));
    }
}

#[tokio::test]
async fn filters_can_be_dropped_after_the_first_page() {
    let pages = [
        ("tea=red&limit=1", r#"{"data":[1],"next":"a"}"#),
        ("limit=1&cursor=a", r#"{"data":[2]}"#),
    ];
    check(
        |call| call.query("tea", "red").query("limit", 1),
        by_cursor().drop_filters(&["limit"]),
        &pages,
        2,
        "",
    )
    .await;
}

#[tokio::test]
async fn a_backward_cursor_is_refused_before_any_request() {
    let by_id = |parameter| Paging::items_at("/data").after_item(parameter, "/id");
    check(
        |call| call.query("ending_before", 9),
        by_id("starting_after"),
        &[],
        0,
        "backward cursor",
    )
    .await;
    check(|call| call.query("page[before]", 9), by_id("page[after]"), &[], 0, "backward cursor")
        .await;
    check(
        |call| call.query("back", 9),
        by_cursor().backward_cursor("back"),
        &[],
        0,
        "backward cursor",
    )
    .await;
    check(|call| call.query("before", 9), by_cursor(), &[("before=9", r#"{"data":[1]}"#)], 1, "")
        .await;
}

#[tokio::test]
async fn an_empty_page_that_repeats_its_cursor_is_the_end() {
    let pages = [("", r#"{"data":[1],"next":"a"}"#), ("cursor=a", r#"{"data":[],"next":"a"}"#)];
    check(|call| call, by_cursor(), &pages, 1, "").await;
}

#[tokio::test]
async fn an_empty_page_ends_no_list_that_is_said_to_have_more() {
    let (first, empty, last) = (
        r#"{"data":[1],"more":true,"pages":4,"total":2}"#,
        r#"{"data":[],"more":true,"pages":4,"total":2}"#,
        r#"{"data":[2],"more":false,"pages":4,"total":2}"#,
    );
    let data = || Paging::items_at("/data");
    let by_number = || data().page_number("p", 1);
    for paging in [by_number().has_more_at("/more"), by_number().total_pages_at("/pages")] {
        let pages = [("", first), ("p=2", empty), ("p=3", empty), ("p=4", last)];
        check(|call| call, paging, &pages, 2, "").await;
    }
    for (paging, query, cause) in [
        (by_number().total_items_at("/total"), "p=2", "there is more"),
        (by_number().checked_total_at("/total"), "p=2", "there is more"),
        (data().offset("p").has_more_at("/more"), "p=1", "there is more"),
        (data().offset("p").total_items_at("/total"), "p=1", "there is more"),
        (data().offset("p").checked_total_at("/total"), "p=1", "there is more"),
        (data().after_item("p", "").has_more_at("/more"), "p=1", "is not the last"),
    ] {
        check(|call| call, paging, &[("", first), (query, empty)], 1, cause).await;
    }
    check(|call| call, data().has_more_at("/more"), &[("", first)], 1, "is not the last").await;
}

#[tokio::test]
async fn a_page_that_overlaps_the_one_before_gives_no_item_twice() {
    // The server cuts pages of ten from 20 rows, and then leaves out three.
    let shown = |offset: u64| (offset..20.min(offset + 10)).filter(|id| ![2, 4, 5].contains(id));
    for has_ids in [true, false] {
        let item = move |id| if has_ids { json!({"id": id}) } else { json!(id) };
        let rig = Rig::start().await;
        rig.fake.add_endpoint(Endpoint::merchant(Method::GET, LIST));
        rig.fake.respond(&format!("GET {LIST}"), move |request, _| {
            let offset = request.query.strip_prefix("p=").map_or(0, |it| it.parse().unwrap());
            Reply::new(StatusCode::OK, Value::from_iter(shown(offset).map(item)))
        });
        let list = rig.api.get(LIST).paginate::<Value>(Paging::items_at("").offset("p"));
        let (items, error) = drain(list).await;
        let expected = shown(0).chain(shown(10).filter(|_| has_ids)).map(item);
        assert_eq!((items, error.is_none()), (expected.collect(), has_ids));
    }
}

#[tokio::test]
async fn a_total_that_falls_is_an_error() {
    let (first, second) =
        (r#"{"data":[1,2],"total":6,"pages":3}"#, r#"{"data":[3,4],"total":4,"pages":2}"#);
    let data = || Paging::items_at("/data");
    for (paging, cause) in [
        (data().offset("p").total_items_at("/total"), "fell from 6 to 4"),
        (data().offset("p").checked_total_at("/total"), "fell from 6 to 4"),
        (data().page_number("p", 1).total_items_at("/total"), "fell from 6 to 4"),
        (data().page_number("p", 1).total_pages_at("/pages"), "fell from 3 to 2"),
    ] {
        check(|call| call, paging, &[("", first), ("p=2", second)], 4, cause).await;
    }
}

#[tokio::test]
async fn a_checked_total_that_counts_only_its_page_changes_nothing() {
    let pages = [
        ("", r#"{"data":[1,2],"total":2}"#),
        ("p=2", r#"{"data":[3],"total":1}"#),
        ("p=3", r#"{"data":[],"total":0}"#),
    ];
    let paging = Paging::items_at("/data").offset("p").checked_total_at("/total");
    check(|call| call, paging, &pages, 3, "").await;
}

#[tokio::test]
async fn a_pointer_in_another_spelling_is_an_error_that_names_both() {
    let cursor = |next| Paging::items_at("/data").cursor("cursor", next);
    let pages = [("", r#"{"data":[1],"nextCursor":"b"}"#)];
    let both = r#""/next_cursor" but has "/nextCursor""#;
    check(|call| call, cursor("/next_cursor"), &pages, 1, both).await;
    let pages = [("", r#"{"data":[1],"pageInfo":{"nextUrl":"?b"}}"#)];
    let by_url = Paging::items_at("/data").next_url("/page_info/next_url");
    check(|call| call, by_url, &pages, 1, "/pageInfo/nextUrl").await;
    let lenient = cursor("/next").items_may_be_missing();
    check(|call| call, lenient, &[("", r#"{"Data":[1]}"#)], 0, "/Data").await;

    // The last page loses nothing.
    let pages = [("", r#"{"data":[1],"nextCursor":null}"#)];
    check(|call| call, cursor("/next_cursor"), &pages, 1, "").await;
}

#[tokio::test]
async fn the_link_whose_rel_is_next_is_followed() {
    let by_link = || Paging::items_at("/data").next_link("/links");
    let pages = [
        ("", r#"{"data":[1],"links":[{"rel":"self","href":"?a"},{"rel":"next","href":"?b"}]}"#),
        ("b", r#"{"data":[2],"links":[{"rel":"prev","href":"?a"}]}"#),
    ];
    check(|call| call, by_link(), &pages, 2, "").await;
    for (body, cause) in [
        (r#"{"data":[1],"links":{"next":"?b"}}"#, "not an array"),
        (r#"{"data":[1],"links":[{"rel":"next","url":"?b"}]}"#, "no `href`"),
        (r#"{"data":[1],"links":[{"rel":"next","href":"http://127.0.0.1:1/"}]}"#, "not under"),
    ] {
        check(|call| call, by_link(), &[("", body)], 1, cause).await;
    }
}
