//! What no browser shows: the shop's own table, webhooks and shutdown. `tests/browser` has the rest.

use std::time::Duration;

use anyhow::Result;
use shopeazy_fake::{FakeShopEazy, Fault, StatusCode, route};
use shopeazy_journal::{Journal, Stage};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{App, fake};

struct Rig {
    fake: FakeShopEazy,
    folder: TempDir,
    url: String,
    /// The address of a shopper's first purchase. No request has a cookie.
    purchase: String,
    http: reqwest::Client,
    stop: CancellationToken,
    server: JoinHandle<Result<()>>,
}

impl Rig {
    /// A short quiet period makes recovery report at once.
    async fn start() -> Result<Self> {
        Self::with_quiet(Duration::from_secs(1)).await
    }

    async fn with_quiet(quiet: Duration) -> Result<Self> {
        let (fake, folder) = (FakeShopEazy::start().await, TempDir::new()?);
        let (listener, stop) = (TcpListener::bind("127.0.0.1:0").await?, CancellationToken::new());
        let url = format!("http://{}", listener.local_addr()?);
        fake::set_up(&fake.url(), &url).await?;
        let app = App::open(url.clone(), &fake.url(), folder.path(), quiet).await?;
        let server = tokio::spawn(app.serve(listener, stop.clone().cancelled_owned()));
        let http = reqwest::Client::builder().no_proxy().build()?;
        let purchase = http.get(&url).send().await?.url().to_string();
        Ok(Self { fake, folder, url, purchase, http, stop, server })
    }

    /// Gives the page that follows.
    async fn pay(&self, name: &str) -> Result<String> {
        let request = self.http.post(&self.purchase);
        let fields = [("quantity", "2"), ("name", name), ("card", "good")];
        Ok(request.form(&fields).send().await?.text().await?)
    }

    fn text(&self, sql: &str) -> Option<String> {
        let db = rusqlite::Connection::open(self.folder.path().join("shop.db")).unwrap();
        db.query_row(sql, [], |row| row.get(0)).ok()
    }

    fn cart(&self) -> String {
        self.text("SELECT cart FROM purchases").unwrap()
    }

    async fn journal(&self) -> Result<Journal> {
        Ok(Journal::open(format!("sqlite://{}/journal.db", self.folder.path().display())).await?)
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
    assert!(rig.pay("Sipho").await?.contains("Fake payment page"));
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
        page = rig.pay("Sipho") => panic!("{page:?}"),
    }
    (&mut rig.server).await??;
    let status = rig.journal().await?.cart_status(rig.cart()).await?;
    assert_eq!(status.map(|status| status.state()), Some(Stage::Paid));
    Ok(())
}

#[tokio::test]
async fn no_purchase_is_begun_before_the_last_has_ended() -> Result<()> {
    let rig = Rig::start().await?;
    rig.pay("Sipho").await?;
    let next = rig.http.post(format!("{}/another", rig.purchase)).send().await?;
    assert_eq!(next.url().as_str(), rig.purchase);
    Ok(())
}

#[tokio::test]
async fn the_name_of_a_cart_opens_no_page() -> Result<()> {
    let rig = Rig::start().await?;
    let page = rig.http.get(format!("{}/purchases/{}", rig.url, rig.cart())).send().await?;
    assert_eq!(page.status(), StatusCode::NOT_FOUND);
    Ok(())
}

#[tokio::test]
async fn staff_are_told_of_a_second_payment() -> Result<()> {
    let rig = Rig::start().await?;
    rig.pay("Sipho").await?;
    rig.fake.fail_page("order_1");
    rig.pay("Sipho Dlamini").await?;
    rig.fake.complete_page("order_2");
    until(|| rig.sales() == [("order_2".into(), 2)]).await;
    rig.fake.complete_page("order_1");
    let review = || rig.text("SELECT what FROM reviews");
    until(|| review().is_some_and(|what| what.ends_with("order_2, order_1"))).await;
    assert_eq!((rig.sales().len(), rig.fake.ledger().payments.len()), (1, 2));
    Ok(())
}

#[tokio::test]
async fn an_edit_that_meets_a_payment_in_doubt_is_told_what_to_do_and_when() -> Result<()> {
    let rig = Rig::with_quiet(Duration::from_mins(15)).await?;
    rig.fake.inject_at(route::PAY_ORDER, Fault::FailAfterWork(StatusCode::BAD_GATEWAY));
    rig.fake.inject_at(route::PAY_ORDER, Fault::RateLimit(Duration::from_mins(10)));
    rig.pay("Sipho").await?;
    let edit = [("quantity", "5"), ("name", "Sipho"), ("card", "spare")];
    let page = rig.http.post(&rig.purchase).form(&edit).send().await?.text().await?;
    for words in ["It is for 2 ×", "That can take 1", "earlier payment has reached the bank"] {
        assert!(page.contains(words), "{words} is not in {page}");
    }
    assert!(rig.pay("Sipho").await?.contains("Fake payment page"));
    assert_eq!(rig.fake.pages().len(), 1);
    Ok(())
}

#[tokio::test]
async fn no_text_becomes_markup_or_a_script() -> Result<()> {
    let rig = Rig::start().await?;
    rig.fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "<script>");
    let page = rig.pay(r#""<Sips>""#).await?;
    assert!(page.contains("&lt;script&gt;") && page.contains("&quot;&lt;Sips&gt;&quot;"), "{page}");

    rig.fake.use_payment_pages(false);
    rig.fake.respond(route::PAY_ORDER, |_, usual| usual.with_field("redirectUrl", "javascript:0"));
    rig.fake.respond(route::READ_ORDER, |_, usual| usual.with_field("status", "open"));
    let page = rig.pay("Sipho").await?;
    assert!(page.contains("We are checking") && !page.contains("javascript:"), "{page}");
    Ok(())
}

#[tokio::test]
async fn a_page_that_was_given_up_is_never_called_unpaid_unchecked() -> Result<()> {
    let rig = Rig::start().await?;
    rig.pay("Sipho").await?;
    rig.fake.fail_page("order_1");
    let come_back = async || rig.http.get(format!("{}/return", rig.purchase)).send().await;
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
    rig.pay("Sipho").await?;
    rig.fake.pay_by_transfer("order_1");
    rig.http.post(format!("{}/webhook", rig.url)).body(r#"{"orderId":"order_1"}"#).send().await?;
    until(|| rig.sales() == [("order_1".into(), 2)]).await;

    // The event is acknowledged just after the sale is stored.
    let journal = rig.journal().await?;
    while journal.cart_status(rig.cart()).await?.is_some_and(|it| it.is_unacknowledged()) {
        sleep(Duration::from_millis(10)).await;
    }
    assert!(journal.erase(rig.cart()).await?);
    assert!(rig.pay("Sipho").await?.contains("Buy another"));
    assert_eq!(rig.fake.ledger().payments.len(), 1);
    Ok(())
}
