//! The question that a browser asks before it lets a page place an order.

use std::time::Duration;

use anyhow::Result;
use reqwest::Method;
use reqwest::redirect::Policy;

use crate::Store;
use crate::report::Guess::Cors;
use crate::report::Report;

const HEADERS: [&str; 3] = ["authorization", "content-type", "idempotency-key"];

pub async fn try_guess(store: &Store, report: &mut Report) -> Result<()> {
    let browser =
        reqwest::Client::builder().redirect(Policy::none()).timeout(Duration::from_secs(30));
    let preflight = browser
        .build()?
        .request(Method::OPTIONS, format!("{}/v1/store/orders", store.url.trim_end_matches('/')))
        .header("origin", &store.origin)
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", HEADERS.join(","));
    let Ok(response) = preflight.send().await else {
        report.not_tried(&[Cors], "No response");
        return Ok(());
    };
    let allows = |header, wanted: &str| {
        let lists = response.headers().get_all(header).iter().filter_map(|list| list.to_str().ok());
        let mut allowed = lists.flat_map(|list| list.split(',')).map(str::trim);
        // By the Fetch standard, `*` does not cover this one header.
        allowed
            .any(|it| it.eq_ignore_ascii_case(wanted) || (it == "*" && wanted != "authorization"))
    };
    let mut refused = Vec::from(HEADERS);
    refused.retain(|header| !allows("access-control-allow-headers", header));
    refused
        .extend((!allows("access-control-allow-origin", &store.origin)).then_some("your origin"));

    let status = response.status();
    match refused.is_empty() {
        true => report.tried(Cors, status.is_success(), format!("{status} to a preflight")),
        false => report.tried(Cors, false, format!("Not allowed: {}", refused.join(", "))),
    }
    Ok(())
}
