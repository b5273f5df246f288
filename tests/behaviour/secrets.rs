//! No secret is ever printed.

use std::error::Error as StdError;
use std::iter::successors;

use serde_json::json;
use storefront_client::{Client, Credentials, Error, FilePart, Multipart};
use tests::wire::{Mishap, answer};

use crate::support::*;

const MARKER: &str = "s3cr3t_marker";

fn all_of(error: &Error) -> String {
    let chain = successors(Some::<&dyn StdError>(error), |&error| error.source());
    chain.map(|error| format!("{error} {error:?} {error:#?}")).collect()
}

#[tokio::test]
async fn markers_are_in_no_debug_display_or_trace() {
    let (log, _capturing) = Log::capture();
    let order = json!({"id": "o", "accessToken": MARKER, "unlisted": MARKER}).to_string();
    let failures = [
        Mishap::Reset,
        answers(201, &json!({"id": "o", "accessToken": [MARKER]}).to_string()),
        answers(201, &json!(MARKER).to_string()),
        answers(201, &order[..order.len() - 1]),
        answers(
            401,
            &json!({"error": {"code": format!("no {MARKER}"), "message": MARKER}}).to_string(),
        ),
        Mishap::Answer(answer(302, &[&format!("location: /?{MARKER}")], MARKER)),
    ];
    let success = Mishap::Answer(answer(201, &[&format!("set-cookie: {MARKER}")], &order));
    let rig = Rig::with(failures.iter().cloned().chain([success])).await;
    let (_socket, nowhere) = closed_port();

    let token = format!("sez_pub_{MARKER}");
    let builder = Client::builder(&token).base_url(&rig.wire.url);
    let shop = builder.clone().build().unwrap();
    let input = input().with_extra("card", MARKER);
    let call_by = |shop: &Client| {
        shop.orders().create(&input).header("x-secret", MARKER).query("secret", MARKER)
    };
    let call = call_by(&shop).idempotency_key(MARKER).retry(&quick().max_attempts(1));
    let form = Multipart::new().text("a", MARKER).file("b", FilePart::new("c", MARKER));
    let proxied = builder.clone().proxy(nowhere.replace("//", &format!("//me:{MARKER}@")));

    let mut printed =
        format!("{builder:?} {proxied:?} {shop:?} {:?} {call:?} {input:?} {form:?}", shop.orders());
    printed += &format!("{:?} {:?}", Credentials::from(&token), call.save().unwrap());
    for _ in failures {
        printed += &all_of(&call.clone().await.unwrap_err());
    }
    for unreachable in [proxied, builder.base_url(&nowhere)] {
        printed += &all_of(&call_by(&unreachable.build().unwrap()).await.unwrap_err());
    }
    let response = call.await.unwrap();
    printed += &format!("{response:?} {:?} {:?}", *response, response.access_token);
    printed += &log.text();

    assert!(printed.contains("shopeazy.call") && printed.contains("unlisted"));
    assert!(!printed.contains(MARKER), "{printed}");
    assert_eq!(response.access_token.expose(), MARKER);
    assert_eq!(serde_json::to_value(&*response).unwrap()["accessToken"], MARKER);
}

#[tokio::test]
async fn a_saved_call_never_holds_the_credential() {
    let rig = Rig::start().await;
    let call = update(&rig.api.with_credentials(MARKER).unwrap());
    assert!(!serde_json::to_string(&call.save().unwrap()).unwrap().contains(MARKER));
}
