//! What is made of an answer.

use serde_json::json;
use storefront_client::models::Order;
use storefront_client::{Advice, Client, ErrorCode, ErrorKind, StatusCode};
use tests::wire::{Mishap, answer};

use crate::support::*;

#[tokio::test]
async fn a_body_of_the_wrong_shape_names_the_field_and_is_kept() {
    for (body, named) in [
        (r#"{"id":7,"accessToken":"t"}"#, "`id`"),
        (r#"{"id":"o"}"#, "`accessToken`"),
        ("<html>", "not valid JSON"),
    ] {
        let rig = Rig::with([answers(201, body)]).await;
        let error = rig.create().retry(&quick()).await.unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
        assert_eq!((error.kind(), error.advice()), (ErrorKind::Decode, Advice::CheckFirst));
        assert_eq!(
            (error.body(), error.http_status()),
            (Some(body.as_bytes()), Some(StatusCode::CREATED))
        );
        assert_eq!(rig.wire.requests(), 1);
    }
}

#[tokio::test]
async fn no_body_is_a_success_where_nothing_is_required() {
    let rig =
        Rig::with([answers(204, ""), answers(200, ""), answers(204, ""), answers(200, "")]).await;
    assert_eq!(rig.update().await.unwrap().title, None);
    assert_eq!(rig.shop.orders().pay("order_1", &payment()).await.unwrap().http_status(), 200);
    assert_eq!(*rig.api.get("/anything").await.unwrap(), json!(null));
    assert_eq!(rig.create().await.unwrap_err().kind(), ErrorKind::Decode);
}

#[tokio::test]
async fn an_unknown_field_is_kept_and_written_back() {
    let body = json!({"id": "o", "accessToken": "t", "notInAnySpec": {"cents": 4500, "rate": 0.1}, "note": null});
    let rig = Rig::with([answers(201, &body.to_string())]).await;
    let order: Order = rig.create().await.unwrap().into_inner();
    assert_eq!(order.field("notInAnySpec"), Some(body["notInAnySpec"].clone()));
    assert_eq!((order.field("id"), order.field("other")), (Some(json!("o")), None));
    assert_eq!(serde_json::to_value(&order).unwrap(), body);
}

#[tokio::test]
async fn an_unknown_error_code_is_kept_and_written_back() {
    let rig = Rig::with([coded(422, "out_of_stock")]).await;
    let error = rig.create().await.unwrap_err();
    assert_eq!(error.code().map(ErrorCode::as_str), Some("out_of_stock"));
    assert_eq!(serde_json::to_value(error.code()).unwrap(), "out_of_stock");
}

#[tokio::test]
async fn an_answer_over_the_size_limit_is_not_read_on() {
    let endless =
        format!("HTTP/1.1 201 X\r\ncontent-length: 99999999999\r\n\r\n{}", " ".repeat(5000));
    let rig = Rig::with([Mishap::Answer(endless.into()), answers(503, &" ".repeat(5000))]).await;
    let shop =
        Client::builder(STORE_KEY).base_url(&rig.wire.url).max_answer_size(1000).build().unwrap();

    let error = shop.orders().create(&input()).retry(&quick()).await.unwrap_err();
    assert!(error.to_string().contains("size limit of 1000 bytes"), "{error}");
    assert_eq!((error.kind(), verdict(&error)), (ErrorKind::Decode, (true, Advice::CheckFirst)));
    assert_eq!((error.body().unwrap().len(), error.attempts()), (1000, 1));
    assert_eq!(shop.orders().create(&input()).await.unwrap_err().advice(), Advice::Retry);
}

#[tokio::test]
async fn a_dripping_body_is_timed_out() {
    let rig = Rig::with([Mishap::Drip]).await;
    let error = rig.create().timeout(BRIEF).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.http_status()),
        (ErrorKind::Timeout, Some(StatusCode::CREATED))
    );
}

#[tokio::test]
async fn a_deeply_nested_body_is_an_error_and_not_a_crash() {
    let nested = format!(r#"{{"extra":{}"#, "[".repeat(100_000));
    let rig = Rig::with([answers(201, &nested), answers(400, &nested)]).await;
    assert_eq!(rig.create().await.unwrap_err().kind(), ErrorKind::Decode);
    assert_eq!(rig.create().await.unwrap_err().code(), None);
}

#[tokio::test]
async fn an_answer_can_be_read_as_bytes_or_as_a_type_of_ones_own() {
    #[derive(serde::Deserialize)]
    struct Mine {
        id: String,
    }
    let rig = Rig::with([Mishap::Answer(answer(200, &["content-type: text/csv"], "a,b"))]).await;
    let csv = rig.api.get("/export").bytes().await.unwrap();
    assert_eq!(
        (&csv[..], csv.headers()["content-type"].to_str().unwrap()),
        (&b"a,b"[..], "text/csv")
    );
    assert_eq!(rig.create().decode_as::<Mine>().await.unwrap().id, "order_1");
}

#[tokio::test]
async fn json_that_breaks_off_with_no_stated_length_is_a_cut_body() {
    let unframed = |status, body| format!("HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}");
    for (status, body) in [(201, r#"{"id":"ord"#), (201, ""), (409, r#"{"error":{"co"#)] {
        let rig = Rig::with([Mishap::CloseAfterWork(unframed(status, body).into())]).await;
        assert!(rig.create().retry(&quick()).await.unwrap().replayed());
        assert_eq!(rig.orders(), 1);
    }
    let rig = Rig::with([Mishap::CloseAfterWork(unframed(201, "<html>").into())]).await;
    assert_eq!(rig.create().await.unwrap_err().advice(), Advice::CheckFirst);
}
