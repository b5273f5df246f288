//! A shopper with a browser, for `--demo` and the tests.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::header::{COOKIE, SET_COOKIE};
use shopeazy_fake::{FakeShopEazy, Fault, route};

/// An open cart page. Its cookie and its form stay as they were when it was loaded.
pub struct Tab {
    browser: reqwest::Client,
    cookie: String,
    pub url: String,
    pub page: String,
}

impl Tab {
    pub async fn open(url: &str) -> Result<Self> {
        let browser = reqwest::Client::builder().no_proxy().build()?;
        Self { browser, cookie: String::new(), url: url.into(), page: String::new() }
            .another()
            .await
    }

    /// Opens the shop again, in the same session.
    pub async fn another(&self) -> Result<Self> {
        let response = self.browser.get(&self.url).header(COOKIE, &self.cookie).send().await?;
        let cookie = response.headers().get(SET_COOKIE).context("no cookie was set")?.to_str()?;
        let cookie = between(cookie, "", ";").to_owned();
        let (browser, url) = (self.browser.clone(), self.url.clone());
        Ok(Self { browser, cookie, url, page: response.text().await? })
    }

    /// Gives the page that follows.
    pub async fn pay(&self, quantity: u16, card: &str) -> Result<String> {
        let fields = [
            ("purchase", between(&self.page, r#"name="purchase" value=""#, "\"")),
            ("quantity", &quantity.to_string()),
            ("name", r#"Sipho "<Sips>" Dlamini"#),
            ("card", card),
        ];
        let request = self.browser.post(&self.url).header(COOKIE, &self.cookie).form(&fields);
        Ok(request.send().await?.text().await?)
    }
}

pub fn heading(page: &str) -> &str {
    between(page, "<h1>", "</h1>")
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split(end).next()).unwrap_or_default()
}

pub async fn play(fake: &FakeShopEazy, url: &str) -> Result<()> {
    let tell = |step: &str, page: String| {
        println!(
            "{step}\n  {}: {}",
            heading(&page),
            between(&page, "<p>", "</p>").replace("&#39;", "'")
        );
    };
    let tab = Tab::open(url).await?;
    tell("No boxes", tab.pay(0, "good").await?);
    tell("Three boxes, with an empty card", tab.pay(3, "empty").await?);

    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_millis(200)));
    let (one, other) = tokio::try_join!(tab.pay(2, "good"), tab.pay(2, "good"))?;
    tell("Two boxes, with a good card", one);
    tell("Its double tap", other);
    tell("Five boxes, from the same old page", tab.pay(5, "spare").await?);

    let ledger = fake.ledger();
    println!("Ledger: orders {}, payments {}", ledger.orders.len(), ledger.payments.len());
    Ok(())
}
