//! Numbers and unlisted fields, through the serde features that users apply to models.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use storefront_client::models::{Order, OrderLine, PayOrder};
use storefront_client::{ErrorKind, Method};

use crate::support::*;

#[tokio::test]
async fn a_whole_float_is_an_integer_and_a_fraction_is_not() {
    let line = |quantity| answers(200, &format!(r#"{{"itemId":"a","quantity":{quantity}}}"#));
    let rig = Rig::with(["1.0", "1e3", "1.5", "1e300", "\"1\""].map(line)).await;
    let read = async || rig.shop.get("/line").decode_as::<OrderLine>().await;
    assert_eq!((read().await.unwrap().quantity, read().await.unwrap().quantity), (1, 1000));
    for _ in 0..3 {
        assert_eq!(read().await.unwrap_err().kind(), ErrorKind::Decode);
    }
}

#[tokio::test]
async fn an_f32_is_sent_as_it_is_written() {
    let rig = Rig::with_order([]).await;
    let tip = test_data::payment().with_extra("tip", 19.99f32).with_extra("split", [0.1f32]);
    rig.shop.orders().pay("order_1", &tip).await.unwrap();
    assert_eq!(rig.fake.requests()[1].body, br#"{"split":[0.1],"tip":19.99}"#);
}

#[test]
fn unlisted_fields_survive_flatten_untagged_and_another_format() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Count(u8),
        Row {
            shelf: u8,
            #[serde(flatten)]
            order: Order,
        },
    }
    let json = json!({
        "shelf": 1, "id": "o", "accessToken": "t", "none": null, "empty": [{}, []],
        "nested": {"a\"b": [1, -2, 0.5, true, "thé\n", u64::MAX]},
    });
    let stored: Stored = serde_json::from_str(&json.to_string()).unwrap();
    assert_eq!(serde_json::to_value(&stored).unwrap(), json);

    let mut cbor = Vec::new();
    ciborium::into_writer(&stored, &mut cbor).unwrap();
    assert_eq!(ciborium::from_reader::<Stored, _>(&cbor[..]).unwrap(), stored);
}

#[test]
fn models_are_equal_whatever_the_order_of_their_unlisted_fields() {
    let read = |text| serde_json::from_str::<PayOrder>(text).unwrap();
    let built = test_data::payment().with_extra("x", json!({"a": 1, "b": 2})).with_extra("y", 3);
    assert_eq!(read(r#"{"y":0,"y":3,"x":{"b":2,"a":1}}"#), built);
    assert_ne!(read(r#"{"y":3,"x":{"b":2,"a":0}}"#), built);
}

#[tokio::test]
async fn an_extra_and_a_raw_body_go_out_with_every_digit() {
    let decimal = || RawValue::from_string("0.10000000000000000000010".into()).unwrap();
    let numbers = || (u128::MAX, [i128::MIN], decimal());
    let expected = format!("[{},[{}],{}]", u128::MAX, i128::MIN, decimal());

    let rig = Rig::with_order([]).await;
    let pay = test_data::payment().with_extra("n", numbers());
    rig.shop.orders().pay("order_1", &pay).await.unwrap();
    rig.shop.write_unkeyed(Method::POST, UNKEYED).json(&numbers()).await.unwrap();
    let requests = rig.fake.requests();
    assert_eq!(requests[1].body, format!(r#"{{"n":{expected}}}"#).as_bytes());
    assert_eq!(requests[2].body, expected.as_bytes());
    assert_ne!(
        test_data::payment().with_extra("n", u128::MAX),
        test_data::payment().with_extra("n", u128::MAX - 1)
    );
}

#[tokio::test]
async fn an_empty_array_is_an_empty_object() {
    let rig = Rig::with(["[]", "[1]", "[]"].map(|body| answers(200, body))).await;
    assert_eq!(rig.update().await.unwrap().title, None);
    assert_eq!(rig.update().await.unwrap_err().kind(), ErrorKind::Decode);
    assert!(rig.create().await.unwrap_err().to_string().contains("missing field `id`"));
}

#[test]
fn the_last_setter_of_a_field_wins() {
    use merchant_client::models::ProductUpdate;

    let cleared = ProductUpdate::new().title("Old").with_extra("title", json!(null));
    assert_eq!(json!(cleared), json!({"title": null}));
    assert_eq!(cleared.clone().title("New"), ProductUpdate::new().title("New"));
    assert_eq!(json!(cleared.with_extra("sku", 7).title("New")), json!({"title": "New", "sku": 7}));
    let mended = ProductUpdate::new().with_extra("title", f64::NAN).title("New");
    assert_eq!(json!(mended), json!({"title": "New"}));
}
