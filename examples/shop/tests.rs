//! What no browser shows: the shop's own table, webhooks and shutdown. `tests/browser` has the rest.

use std::time::Duration;

use anyhow::Result;
use reqwest::header::COOKIE;
use shopeazy_fake::{FakeShopEazy, Fault, StatusCode, route};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::session::Session;
use crate::{App, fake};

struct Rig {
    fake: FakeShopEazy,
    folder: TempDir,
    url: String,
    http: reqwest::Client,
    stop: CancellationToken,
    server: JoinHandle<Result<()>>,
}

impl Rig {
    async fn start() -> Result<Self> {
        let (fake, folder) = (FakeShopEazy::start().await, TempDir::new()?);
        let (listener, stop) = (TcpListener::bind("127.0.0.1:0").await?, CancellationToken::new());
        let url = format!("http://{}", listener.local_addr()?);
        fake::set_up(&fake.url(), &url).await?;
        let app =
            App::open(url.clone(), &fake.url(), folder.path(), Duration::from_mins(15)).await?;
        let server = tokio::spawn(app.serve(listener, stop.clone().cancelled_owned()));
        let cookie = [(COOKIE, Session::new().cookie().parse()?)].into_iter().collect();
        let http = reqwest::Client::builder().no_proxy().default_headers(cookie).build()?;
        Ok(Self { fake, folder, url, http, stop, server })
    }

    /// Gives the page that follows.
    async fn pay(&self, purchase: u32, name: &str) -> Result<String> {
        let request = self.http.post(format!("{}/purchases/{purchase}", self.url));
        let fields = [("quantity", "2"), ("name", name), ("card", "good")];
        Ok(request.form(&fields).send().await?.text().await?)
    }

    /// The orders and quantities in the shop's table.
    fn sales(&self) -> Vec<(String, i64)> {
        let db = rusqlite::Connection::open(self.folder.path().join("shop.db")).unwrap();
        let mut query = db.prepare("SELECT order_id, quantity FROM sales").unwrap();
        query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    }
}

async fn until(is_so: impl Fn() -> bool) {
    let waiting = async {
        while !is_so() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(20), waiting).await.expect("it never happened");
}

#[tokio::test]
async fn a_webhook_makes_a_sale_only_once_the_money_is_in() -> Result<()> {
    let rig = Rig::start().await?;
    assert!(rig.pay(1, "Sipho").await?.contains("Fake payment page"));
    let claim = rig.http.post(format!("{}/webhook", rig.url));
    let claim = claim.body(r#"{"orderId":"order_1","status":"paid"}"#).send().await?;
    assert_eq!((claim.status(), rig.sales()), (StatusCode::NO_CONTENT, vec![]));

    rig.fake.complete_page("order_1");
    until(|| rig.sales() == [("order_1".into(), 2)]).await;
    Ok(())
}

#[tokio::test]
async fn shutdown_waits_for_a_payment_whose_browser_has_hung_up() -> Result<()> {
    let mut rig = Rig::start().await?;
    rig.fake.use_payment_pages(false);
    rig.fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(1)));
    tokio::select! {
        biased;
        () = until(|| !rig.fake.ledger().payments.is_empty()) => rig.stop.cancel(),
        page = rig.pay(1, "Sipho") => panic!("{page:?}"),
    }
    (&mut rig.server).await??;
    assert_eq!(rig.sales(), [("order_1".into(), 2)]);
    Ok(())
}

#[tokio::test]
async fn no_purchase_is_begun_before_the_last_has_ended() -> Result<()> {
    let rig = Rig::start().await?;
    rig.pay(1, "Sipho").await?;
    rig.http.post(format!("{}/purchases/1/another", rig.url)).send().await?;
    assert!(rig.pay(2, "Sipho").await?.contains("no such purchase"));
    assert_eq!(rig.fake.pages().len(), 1);
    Ok(())
}

#[tokio::test]
async fn no_text_becomes_markup_or_a_script() -> Result<()> {
    let rig = Rig::start().await?;
    rig.fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "<script>");
    let page = rig.pay(1, r#""<Sips>""#).await?;
    assert!(page.contains("&lt;script&gt;") && page.contains("&quot;&lt;Sips&gt;&quot;"), "{page}");

    rig.fake.use_payment_pages(false);
    rig.fake.respond(route::PAY_ORDER, |_, usual| usual.with_field("redirectUrl", "javascript:0"));
    rig.fake.respond(route::READ_ORDER, |_, usual| usual.with_field("status", "open"));
    let page = rig.pay(1, "Sipho").await?;
    assert!(page.contains("We are checking") && !page.contains("javascript:"), "{page}");
    Ok(())
}

#[tokio::test]
async fn a_page_that_was_given_up_is_never_called_unpaid_unchecked() -> Result<()> {
    let rig = Rig::start().await?;
    rig.pay(1, "Sipho").await?;
    rig.fake.fail_page("order_1");
    let come_back = async || rig.http.get(format!("{}/purchases/1/return", rig.url)).send().await;
    assert!(come_back().await?.text().await?.contains("Declined"));

    rig.fake.respond(route::READ_ORDER, |_, usual| usual.with_field("status", "?"));
    rig.fake.complete_page("order_1");
    assert!(come_back().await?.text().await?.contains("We are checking"));
    Ok(())
}

#[tokio::test]
async fn a_transfer_after_a_decline_is_a_sale_and_stays_one_when_it_is_erased() -> Result<()> {
    let rig = Rig::start().await?;
    rig.fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "No");
    rig.pay(1, "Sipho").await?;
    rig.fake.pay_by_transfer("order_1");
    rig.http.post(format!("{}/webhook", rig.url)).body(r#"{"orderId":"order_1"}"#).send().await?;
    assert_eq!(rig.sales(), [("order_1".into(), 2)]);

    let db = rusqlite::Connection::open(rig.folder.path().join("shop.db"))?;
    let cart: String = db.query_row("SELECT cart FROM sales", [], |row| row.get(0))?;
    let url = format!("sqlite://{}/journal.db", rig.folder.path().display());
    assert!(shopeazy_journal::Journal::open(url).await?.erase(cart).await?);
    assert!(rig.pay(1, "Sipho").await?.contains("Buy another"));
    assert_eq!(rig.fake.ledger().payments.len(), 1);
    Ok(())
}
