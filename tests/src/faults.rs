//! The faults that every way of sending is put through: async, blocking, and in a browser.

use storefront_client::Advice::{CheckFirst, FixRequest, Retry};
use storefront_client::ErrorKind::{Api, Decode, Timeout, Transport};
use storefront_client::{Advice, ErrorKind};

use crate::wire::{Mishap, answer};

/// This response, from something in front of the server.
pub fn answers(status: u16, body: &str) -> Mishap {
    Mishap::Answer(answer(status, &[], body))
}

/// The same, with an error code in the usual place.
pub fn coded(status: u16, code: &str) -> Mishap {
    answers(status, &format!(r#"{{"error":{{"code":"{code}"}}}}"#))
}

/// What happens to the first attempt of a keyed write, and then its kind, doubt and advice.
pub fn table() -> Vec<(Mishap, ErrorKind, bool, Advice)> {
    let unfinished =
        |status| Mishap::Answer(answer(status, &[], "{  ").split_last().unwrap().1.to_vec());
    vec![
        (Mishap::Reset, Transport, true, Retry),
        (Mishap::LoseAnswer, Transport, true, Retry),
        (Mishap::Answer(b"not HTTP\r\n\r\n".to_vec()), Transport, true, Retry),
        (Mishap::CutBody, Transport, true, Retry),
        (Mishap::Stall, Timeout, true, Retry),
        (unfinished(409), Timeout, true, Retry),
        (coded(409, "in_flight"), Api, true, Retry),
        (answers(429, ""), Api, false, Retry),
        (coded(503, "idempotency_unavailable"), Api, false, Retry),
        (answers(503, ""), Api, true, Retry),
        (answers(500, ""), Api, true, Retry),
        (coded(500, "idempotency_unavailable"), Api, true, Retry),
        (answers(504, "<html>Gateway Timeout</html>"), Api, true, Retry),
        (coded(409, "idempotency_key_reused"), Api, true, CheckFirst),
        (coded(409, "out_of_stock"), Api, false, FixRequest),
        (coded(422, "validation_error"), Api, false, FixRequest),
        (coded(400, "in_flight"), Api, false, FixRequest),
        (answers(401, ""), Api, false, FixRequest),
        (answers(408, ""), Api, false, FixRequest),
        (unfinished(400), Api, false, FixRequest),
        (answers(409, "Conflict"), Api, true, CheckFirst),
        (answers(302, ""), Api, true, CheckFirst),
        (answers(201, r#"{"id":7}"#), Decode, true, CheckFirst),
    ]
}
