//! What is sent: users' text stays text, and a mistake sends nothing.

use std::convert::Infallible;

use futures_util::stream;
use merchant_client::{ErrorKind, FilePart, Method, Multipart, new_idempotency_key};
use serde_json::json;

use crate::support::*;

const MISTAKE: ErrorKind = ErrorKind::InvalidRequest;

#[tokio::test]
async fn the_documented_requests_are_sent_as_documented() {
    let rig = Rig::start().await;
    rig.create().await.unwrap();
    rig.update().await.unwrap();
    let [order, update] = &rig.fake.requests()[..] else { panic!("two requests") };
    assert_eq!((&order.method, &*order.path), (&Method::POST, "/v1/store/orders"));
    assert_eq!(order.header("authorization"), Some("Bearer sez_pub_test"));
    assert_eq!(order.header("content-type"), Some("application/json"));
    assert_eq!(
        order.body,
        br#"{"lines":[{"itemId":"item_456","quantity":1}],"customer":{"name":"Sipho Dlamini"}}"#
    );
    assert_eq!(update.body, br#"{"title":"Rooibos tea"}"#);
}

#[tokio::test]
async fn an_id_is_one_encoded_segment() {
    let rig = Rig::start().await;
    let ids = [
        ("a/b", "a%2Fb"),
        ("a?b#c", "a%3Fb%23c"),
        ("50%", "50%25"),
        ("thé", "th%C3%A9"),
        ("%2e%2e", "%252e%252e"),
        ("{productId}", "%7BproductId%7D"),
    ];
    for (id, encoded) in ids {
        rig.api.update_product(id, id, &patch(), new_idempotency_key()).await.unwrap();
        assert_eq!(
            rig.fake.requests().pop().unwrap().path,
            format!("/v1/stores/{encoded}/products/{encoded}")
        );
        assert_eq!(rig.fake.ledger().product_updates.pop().unwrap().product_id, id);
    }
}

#[tokio::test]
async fn an_id_that_would_move_the_path_is_refused() {
    let rig = Rig::start().await;
    for (id, cause) in
        [("", "is empty"), (".", "'.'"), ("..", "'..'"), (".\t.", "control"), ("a\n", "control")]
    {
        rig.assert_refused(rig.shop.orders().pay(id, &payment()).await, MISTAKE, cause);
        rig.assert_refused(rig.api.get("/x/{id}").path_param("id", id).await, MISTAKE, cause);
    }
}

#[tokio::test]
async fn a_raw_path_cannot_leave_the_base_url() {
    let rig = Rig::start().await;
    let own_host = rig.wire.url.trim_start_matches("http:");
    for path in [
        &rig.wire.url,
        own_host,
        "v1/x",
        "",
        "/a/../b",
        "/a/%2E%2e/b",
        "/a\\b",
        "/a/.\t./b",
        "/a?b=1",
        "/{unset}",
    ] {
        rig.assert_refused(rig.api.get(path).await, MISTAKE, "path");
    }
    rig.assert_refused(rig.api.get("/x").path_param("absent", 1).await, MISTAKE, "absent");
}

#[tokio::test]
async fn other_mistakes_come_back_from_the_await() {
    let rig = Rig::start().await;
    let write = |method| rig.api.write(method, UPLOAD, new_idempotency_key());
    rig.assert_refused(write(Method::GET).await, MISTAKE, "GET is not a write");
    rig.assert_refused(
        rig.shop.write_unkeyed(Method::GET, UNKEYED).await,
        MISTAKE,
        "GET is not a write",
    );
    rig.assert_refused(rig.api.get("/x").json(&1).await, MISTAKE, "a read has no body");
    rig.assert_refused(write(Method::POST).json(&[f64::NAN]).await, MISTAKE, "NaN");
    rig.assert_refused(
        rig.shop.orders().create(&input().with_extra("tip", f64::INFINITY)).await,
        MISTAKE,
        "tip",
    );
    rig.assert_refused(rig.create().header("x-note", "a\r\nx-admin: 1").await, MISTAKE, "x-note");
    rig.assert_refused(rig.create().header("bad name", "a").await, MISTAKE, "name");
    let file = FilePart::new("a", "b").content_type("a\r\nb");
    rig.assert_refused(
        write(Method::POST).multipart(Multipart::new().file("f", file)).await,
        MISTAKE,
        "content type",
    );
}

#[tokio::test]
async fn a_url_too_long_to_send_applied_nothing() {
    let rig = Rig::start().await;
    let error = rig.create().query("note", "n".repeat(100_000)).retry(&quick()).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_applied(), rig.wire.requests()), (MISTAKE, false, 0));
}

#[tokio::test]
async fn a_query_is_encoded_and_a_header_is_replaced() {
    let rig = Rig::start().await;
    let call = rig.create().query("a&b", "c=d #é+").query("limit", 10);
    call.header("X-Note", "first").header("x-note", "second").await.unwrap();
    let request = rig.fake.requests().remove(0);
    assert_eq!(request.query, "a%26b=c%3Dd%20%23%C3%A9%2B&limit=10");
    assert_eq!(request.headers.get_all("x-note").iter().collect::<Vec<_>>(), ["second"]);
}

#[tokio::test]
async fn a_post_with_no_body_says_so() {
    let rig = Rig::start().await;
    rig.api.write(Method::POST, UPLOAD, new_idempotency_key()).await.unwrap();
    assert_eq!(rig.fake.requests()[0].header("content-length"), Some("0"));
}

#[tokio::test]
async fn an_extra_replaces_a_listed_field_once() {
    let rig = Rig::start().await;
    let patch = patch().with_extra("title", "first").with_extra("title", json!(null));
    rig.api.update_product("s", "p", &patch, new_idempotency_key()).await.unwrap();
    assert_eq!(rig.fake.requests()[0].body, br#"{"title":null}"#);
}

#[tokio::test]
async fn a_file_name_stays_a_file_name() {
    let rig = Rig::start().await;
    let file =
        FilePart::new("a\"; name=\"b\r\nX-Evil: thé.png", b"\x00\r\n--").content_type("image/png");
    let form = Multipart::new().text("caption", "Rooibos").file("photo", file);
    rig.api.write(Method::POST, UPLOAD, new_idempotency_key()).multipart(form).await.unwrap();

    let request = rig.fake.requests().remove(0);
    let boundary = multer::parse_boundary(request.header("content-type").unwrap()).unwrap();
    let mut parts =
        multer::Multipart::new(stream::iter([Ok::<_, Infallible>(request.body)]), boundary);
    assert_eq!(parts.next_field().await.unwrap().unwrap().text().await.unwrap(), "Rooibos");
    let photo = parts.next_field().await.unwrap().unwrap();
    assert_eq!((photo.name(), photo.headers().len()), (Some("photo"), 2));
    assert_eq!(photo.file_name(), Some("a%22; name=%22b%0D%0AX-Evil: thé.png"));
    assert_eq!(photo.bytes().await.unwrap(), b"\x00\r\n--"[..]);
    assert!(parts.next_field().await.unwrap().is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn every_operation_runs_inside_spawn() {
    let Rig { fake, shop, api, wire: _wire } = Rig::start().await;
    let task = tokio::spawn(async move {
        let order = shop.orders().create(&input()).await?;
        let pay = shop.orders().pay(&order.id, &payment());
        shop.resume::<serde_json::Value>(pay.save()?).await?;
        pay.retry(&quick()).await?;
        shop.write_unkeyed(Method::POST, UNKEYED).await?;
        update(&api).await?;
        api.write(Method::POST, UPLOAD, new_idempotency_key()).await?;
        api.get("/v1/stores/s/products/p").await?;
        api.get_product("s", "p").await
    });
    task.await.unwrap().unwrap();
    assert_eq!((fake.requests().len(), fake.ledger().payments.len()), (8, 1));
}

#[tokio::test]
async fn a_raw_call_sends_plain_bytes_with_their_media_type_also_when_resumed() {
    let rig = Rig::start().await;
    let upload = || rig.api.write(Method::POST, UPLOAD, new_idempotency_key());
    for (media_type, cause) in [("", "empty"), ("image/png\r\nx: y", "control")] {
        rig.assert_refused(upload().body(media_type, "x").await, ErrorKind::InvalidRequest, cause);
    }
    let read = rig.api.get("/").body("image/png", "x");
    rig.assert_refused(read.await, ErrorKind::InvalidRequest, "no body");

    let call = upload().body("image/png", b"\x89PNG\0\xff");
    let saved = call.save().unwrap();
    call.await.unwrap();
    assert!(rig.api.resume::<()>(saved).await.unwrap().replayed());
    for request in rig.fake.requests() {
        assert_eq!(request.header("content-type"), Some("image/png"));
        assert_eq!(request.body[..], *b"\x89PNG\0\xff");
    }
}
