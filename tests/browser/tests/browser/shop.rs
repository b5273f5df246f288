//! Either example shop, with a fake behind it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use axum::response::Html;
use axum::routing::get;
use tempfile::TempDir;

use crate::support::*;

const STORE_KEY: &str = "sez_pub_example";

/// Lets a test move the clock of every tab.
const CLOCK: &str = r#"<script>
    const now = Date.now;
    Date.now = () => now() + Number(document.cookie.match(/ahead=(\d+)/)?.[1] ?? 0);
</script>"#;

pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| browser_tests::checkout_page().unwrap());
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| browser_tests::server_shop().unwrap());

pub struct Shop {
    pub fake: FakeShopEazy,
    pub url: String,
    example: Example,
    has_lookups: Arc<AtomicBool>,
}

enum Example {
    Server { process: Server, data: TempDir },
    Page { config: Arc<Mutex<String>> },
}

impl Shop {
    /// The example `shop`. Its clock cannot be moved, so its quiet period is short.
    pub async fn on_a_server() -> Self {
        let ((fake, has_lookups), data) = (start_fake().await, TempDir::new().unwrap());
        LazyLock::force(&PROGRAM);
        let process = Server::start(|port| serve(&fake, &data, port)).await;
        let url = format!("{}/", process.url);
        Self { fake, url, example: Example::Server { process, data }, has_lookups }
    }

    /// On an origin of its own, and so with empty storage. `/blank` is a page that does nothing.
    pub async fn in_a_page() -> Self {
        let (fake, has_lookups) = start_fake().await;
        let config = Arc::new(Mutex::new(browser_tests::config(&fake, STORE_KEY)));
        let served = config.clone();
        let page = std::fs::read_to_string(FOLDER.join("index.html")).unwrap();
        let routes = browser_tests::home(page.replacen("<title>", &format!("{CLOCK}<title>"), 1))
            .route("/blank", get(Html("<!doctype html><title>Blank</title>")))
            .route("/config.json", get(async move || served.lock().unwrap().clone()));
        let url = browser_tests::serve(&FOLDER, routes).await.unwrap();
        Self { fake, url, example: Example::Page { config }, has_lookups }
    }

    pub fn is_page(&self) -> bool {
        matches!(self.example, Example::Page { .. })
    }

    /// Gives the page another store key.
    pub fn deploy(&self, store_key: &str) {
        let Example::Page { config } = &self.example else { panic!("this is the server's shop") };
        *config.lock().unwrap() = browser_tests::config(&self.fake, store_key);
    }

    /// Stops the server with Ctrl-C, and starts it on the same data.
    pub async fn restart(&mut self) {
        let Example::Server { process, data } = &mut self.example else { panic!("this is a page") };
        assert!(process.interrupt().await);
        *process = Server::start_on(process.port, serve(&self.fake, data, process.port)).await;
    }

    /// While they fail, no payment is found or given up, however slow the test is.
    pub fn answer_lookups(&self, on: bool) {
        self.has_lookups.store(on, Relaxed);
    }

    /// The quantity of the order of each payment whose money was taken.
    pub fn sold(&self) -> Vec<i64> {
        let ledger = self.fake.ledger();
        let quantity = |id: &str| {
            let order = ledger.orders.iter().find(|order| order.id == id).unwrap();
            order.body["lines"][0]["quantity"].as_i64().unwrap()
        };
        ledger.payments.iter().map(|payment| quantity(&payment.order_id)).collect()
    }

    /// How many writes have come for paths that end so.
    pub fn received(&self, end: &str) -> usize {
        let requests = self.fake.requests();
        requests.iter().filter(|it| it.method == "POST" && it.path.ends_with(end)).count()
    }
}

/// It declines each card whose name starts with `bad`, in words that a page must show as text. The
/// card `lost` is left in doubt, with no time to try again.
async fn start_fake() -> (FakeShopEazy, Arc<AtomicBool>) {
    let (fake, has_lookups) = (FakeShopEazy::start().await, Arc::new(AtomicBool::new(true)));
    fake.use_payment_pages(true);
    fake.respond(route::PAY_ORDER, |request, usual| match request.json()["card"].as_str() {
        Some(card) if card.starts_with("bad") => {
            let message = format!("No funds on <{card}>.");
            Reply::error(StatusCode::PAYMENT_REQUIRED, "card_declined", &message)
        }
        Some("lost") => Reply::error(StatusCode::BAD_GATEWAY, "bank_offline", "No answer.")
            .with_header("retry-after", "600"),
        Some("invalid") => {
            Reply::error(StatusCode::BAD_REQUEST, "validation_error", "The card has no date.")
        }
        _ => usual,
    });
    let answers = has_lookups.clone();
    fake.respond(route::READ_ORDER, move |_, usual| match answers.load(Relaxed) {
        true => usual,
        false => Reply::error(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "Try later."),
    });
    (fake, has_lookups)
}

fn serve(fake: &FakeShopEazy, data: &TempDir, port: u16) -> Command {
    let mut command = Command::new(&*PROGRAM);
    command.args(["--port", &port.to_string(), "--fake", &fake.url(), "--quiet", "1", "--data"]);
    command.arg(data.path()).env("TMPDIR", data.path());
    command
}
