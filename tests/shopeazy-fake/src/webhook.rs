//! Telling an app that something has happened to an order.

use std::net::IpAddr;
use std::thread;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde_json::json;
use tokio::sync::mpsc::{self, UnboundedSender};

const TIMEOUT: Duration = Duration::from_secs(30);

/// It sends from a thread of its own, since the app's handler is likely to call the fake.
#[derive(Debug)]
pub(crate) struct Webhook {
    order_ids: UnboundedSender<String>,
}

impl Webhook {
    pub(crate) fn to(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(is_loopback);
        let url = url.ok_or_else(|| format!("{text:?} is not an http:// URL on loopback"))?;
        let client = Client::builder().no_proxy().redirect(Policy::none()).timeout(TIMEOUT).build();
        let client = client.map_err(|why| why.to_string())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|why| why.to_string())?;
        let (order_ids, mut queue) = mpsc::unbounded_channel::<String>();
        thread::spawn(move || {
            runtime.block_on(async {
                while let Some(order_id) = queue.recv().await {
                    let request = client.post(url.clone()).json(&json!({ "orderId": order_id }));
                    tokio::spawn(request.send());
                }
            });
        });
        Ok(Self { order_ids })
    }

    /// Once, whatever the app answers: an app must not depend on a webhook.
    pub(crate) fn call(&self, order_id: String) {
        let _ = self.order_ids.send(order_id);
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    url.scheme() == "http" && (host == "localhost" || address.is_ok_and(|it| it.is_loopback()))
}
