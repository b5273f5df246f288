//! Sets the fake up as a store with a card provider. A real shop has none of this.

use anyhow::{Context, Result};
use serde_json::json;
use shopeazy_fake::route;

pub const CARDS: &str = "\
Cards to try:
  good      leads to the provider's page, as does any other text
  empty     is always declined
  soft      is declined the first time
  offline   meets a server error, so the payment is checked for as long as --quiet says";

/// By its control routes, as the fake may be another process.
pub async fn set_up(fake_url: &str, shop_url: &str) -> Result<()> {
    let http = reqwest::Client::builder().no_proxy().build()?;
    let offline = json!({ "card": "offline" });
    for (control, body) in [
        ("payment-pages", json!({ "on": true })),
        ("webhooks", json!({ "url": format!("{shop_url}/webhook") })),
        ("cards", json!({ "text": "empty", "is": "declined" })),
        ("cards", json!({ "text": "soft", "is": "soft" })),
        ("responses", json!({ "route": route::PAY_ORDER, "whenBody": offline, "status": 502 })),
    ] {
        let url = format!("{}/_fake/{control}", fake_url.trim_end_matches('/'));
        let response = http.post(url).json(&body).send().await;
        response
            .and_then(reqwest::Response::error_for_status)
            .with_context(|| format!("cannot set up a fake at {fake_url}"))?;
    }
    Ok(())
}
