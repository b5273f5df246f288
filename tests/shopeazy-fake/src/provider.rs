//! A provider's page, as a browser sees it. No fault, outage or rate limit reaches it.

use http::{Method, StatusCode};
use reqwest::Url;

use crate::shop::Shop;
use crate::{Page, PageState, ReceivedRequest, Reply};

/// `None` unless the request is for a page or one of its buttons.
pub(crate) fn handle(shop: &mut Shop, request: &ReceivedRequest) -> Option<Reply> {
    let rest = request.path.strip_prefix("/_fake/pages/")?;
    let missing = || Reply::page(StatusCode::NOT_FOUND, "<!DOCTYPE html>No such page.".into());
    Some(serve(shop, &request.method, rest).unwrap_or_else(missing))
}

fn serve(shop: &mut Shop, method: &Method, path: &str) -> Option<Reply> {
    let (id, button) = path.split_once('/').unwrap_or((path, ""));
    let opened = shop.pages.get_mut(id)?;
    let back = opened.payment.body["returnUrl"].as_str().and_then(|url| Url::parse(url).ok());
    let back = back.filter(|url| matches!(url.scheme(), "http" | "https"));
    let next = back.map_or_else(|| opened.page.url.clone(), String::from);
    match (method, button) {
        (&Method::GET, "") => {
            let page = Reply::page(StatusCode::OK, html(&opened.page));
            return Some(page.with_header("cache-control", "no-store"));
        }
        (&Method::POST, "pay") => shop.end_page(id, PageState::Paid),
        (&Method::POST, "fail") => shop.end_page(id, PageState::Failed),
        (&Method::POST, "debit") => shop.end_page(id, PageState::Processing),
        (&Method::POST, "leave") => {}
        _ => return None,
    }
    Some(Reply::page(StatusCode::SEE_OTHER, String::new()).with_header("location", next))
}

fn html(Page { id, order_id, state, .. }: &Page) -> String {
    // A responder can give an order any id.
    let order_id = order_id.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Fake payment page</title>
<h1>Fake payment page</h1>
<p>This stands in for a card provider's page. No real money moves.</p>
<p>The payment for {order_id} is <strong id="state">{state}</strong>.</p>
<form method="post">
  <button id="pay" formaction="/_fake/pages/{id}/pay">Pay</button>
  <button id="debit" formaction="/_fake/pages/{id}/debit">Pay by debit, which takes days</button>
  <button id="fail" formaction="/_fake/pages/{id}/fail">Fail</button>
  <button id="leave" formaction="/_fake/pages/{id}/leave">Leave</button>
</form>
"#
    )
}
