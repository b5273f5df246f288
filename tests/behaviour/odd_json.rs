//! JSON that is not quite the standard's, read the same way everywhere.

use serde_json::{Value, json};
use storefront_client::Paging;
use tests::wire::Mishap;

use crate::support::*;

/// The bytes before the JSON, a string's bytes in it, and the text that those stand for.
const ODDITIES: [(&[u8], &[u8], &str); 7] = [
    (b"\xef\xbb\xbf", b"Thandi", "Thandi"),
    (b"", br"Thandi \ud83d", "Thandi \u{fffd}"),
    (b"", br"\uDE00 Thandi", "\u{fffd} Thandi"),
    (b"", br"\ud83d\ud83d\ude00\ud83d\n", "\u{fffd}\u{1f600}\u{fffd}\n"),
    (b"", br"\\ud83d \ud83d\u0041", "\\ud83d \u{fffd}A"),
    (b"", b"Thandi \xf0\x9f", "Thandi \u{fffd}"),
    (b"\xef\xbb\xbf", br"\ud83d", "\u{fffd}"),
];

/// `template` with each `@` replaced, and the text that this should be read as.
fn bodies(template: &str) -> impl Iterator<Item = (Vec<u8>, &'static str)> {
    ODDITIES.into_iter().map(move |(mark, odd, text)| {
        ([mark, &Vec::from_iter(template.split('@').map(str::as_bytes)).join(odd)].concat(), text)
    })
}

fn response(status: u16, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

#[tokio::test]
async fn in_a_model_its_unlisted_fields_and_a_raw_call() {
    for (body, text) in bodies(r#"{"id":"@","accessToken":"t","note":{"@":"@"}}"#) {
        let rig = Rig::with(vec![Mishap::AnswerAfterWork(response(201, &body)); 2]).await;
        let order = rig.create().await.unwrap();
        assert_eq!((order.id.as_str(), &order.field("note").unwrap()[text]), (text, &json!(text)));
        assert_eq!(rig.create().decode_as::<Value>().await.unwrap()["id"], text);
    }
}

#[tokio::test]
async fn in_an_error_whose_body_stays_as_it_came() {
    for (body, text) in bodies(r#"{"error":{"code":"card_declined","message":"@"}}"#) {
        let error =
            Rig::with([Mishap::Answer(response(422, &body))]).await.create().await.unwrap_err();
        assert_eq!(
            (error.message(), error.body(), error.declined()),
            (Some(text), Some(&*body), true)
        );
    }
}

#[tokio::test]
async fn in_a_list() {
    for (body, text) in bodies(r#"{"@":1,"data":["@"],"next":"@"}"#) {
        let rig =
            Rig::with([Mishap::Answer(response(200, &body)), answers(200, r#"{"data":["last"]}"#)])
                .await;
        let mut list = rig
            .api
            .get("/list")
            .paginate::<String>(Paging::items_at("/data").cursor("at", "/next"));
        for item in [text, "last"] {
            assert_eq!(list.next().await.unwrap().unwrap(), item);
        }
    }
}
