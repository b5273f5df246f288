//! A shopper with a browser. Both shops have the same fields, buttons and words.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use fantoccini::Locator::Css;
use fantoccini::wd::WindowHandle;
use tokio::time::{sleep, timeout};

use crate::chromium::Chromium;
use crate::shop::Shop;
use crate::support::*;

pub const NAME: &str = r#"Sipho "<Sips>" Dlamini"#;
pub const PROVIDER: &str = "Fake payment page";
pub const UNFINISHED: &str = "Your payment is not finished";
pub const CHECKING: &str = "We are checking your payment";
pub const NOT_USED: &str = "the card and the quantity that you entered last were not used";
pub const NOT_CHARGED: &str = "You have not been charged";
/// Past the quiet period.
pub const A_WHILE: Duration = Duration::from_mins(20);

pub struct Shopper {
    pub shop: Shop,
    pub browser: Chromium,
    ahead: Cell<Duration>,
}

impl Shopper {
    pub async fn at(shop: Shop) -> Self {
        Self::new(Chromium::at(&shop.url).await, shop)
    }

    pub async fn at_the_page() -> Self {
        Self::at(Shop::in_a_page().await).await
    }

    pub fn new(browser: Chromium, shop: Shop) -> Self {
        Self { browser, shop, ahead: Cell::default() }
    }

    pub async fn run(&self, script: &str) -> Value {
        self.browser.page.execute(script, vec![]).await.unwrap()
    }

    /// A script fails if its page is left meanwhile, and is then run again.
    pub async fn until(&self, script: &str) {
        let is_so =
            async || self.browser.page.execute(script, vec![]).await.is_ok_and(|it| it == true);
        let waiting = async {
            while !is_so().await {
                sleep(Duration::from_millis(50)).await;
            }
        };
        if timeout(Duration::from_secs(45), waiting).await.is_err() {
            panic!("the page says {:?}, and this stayed false: {script}", self.reads().await);
        }
    }

    pub async fn go_to(&self, path: &str) {
        self.browser.page.goto(&format!("{}{path}", self.shop.url)).await.unwrap();
    }

    pub async fn reload(&self) {
        self.browser.page.refresh().await.unwrap();
    }

    pub async fn back(&self) {
        self.browser.page.back().await.unwrap();
    }

    pub async fn tab(&self) -> WindowHandle {
        self.browser.page.window().await.unwrap()
    }

    pub async fn turn_to(&self, tab: &WindowHandle) {
        self.browser.page.switch_to_window(tab.clone()).await.unwrap();
    }

    /// Opens the shop in another window, and turns to it.
    pub async fn open_tab(&self) -> WindowHandle {
        let tab = self.browser.page.new_window(false).await.unwrap().handle;
        self.turn_to(&tab).await;
        self.go_to("").await;
        tab
    }

    /// Moves the clocks of the checkout page and of the fake.
    pub async fn wait(&self, time: Duration) {
        self.ahead.set(self.ahead.get() + time);
        self.shop.fake.advance_clock(time);
        let ahead = self.ahead.get().as_millis();
        self.until(&format!("document.cookie = 'ahead={ahead}'; return true")).await;
    }

    /// Waits until it can be clicked.
    pub async fn click(&self, what: &str) {
        let click = async || self.browser.page.find(Css(what)).await?.click().await;
        eventually(what, async || click().await.is_ok()).await;
    }

    pub async fn fill_in(&self, quantity: &str, name: &str, card: &str) {
        let fields = json!({"quantity": quantity, "name": name, "card": card});
        let script = format!(
            "if (!document.querySelector('#submit')?.checkVisibility()) return false;
            for (const [id, value] of Object.entries({fields})) {{
                document.getElementById(id).value = value;
                document.getElementById(id).dispatchEvent(new Event('input', {{ bubbles: true }}));
            }}
            return true"
        );
        self.until(&script).await;
    }

    pub async fn pay(&self, quantity: u32, card: &str) {
        self.fill_in(&quantity.to_string(), NAME, card).await;
        self.click("#submit").await;
    }

    /// Sends the form even if the page has since hidden it, as a click just before that would.
    pub async fn submit_anyway(&self) {
        self.run("document.querySelector('#submit').form.requestSubmit()").await;
    }

    /// Presses `#pay`, `#debit`, `#fail` or `#leave` on the provider's page.
    pub async fn at_the_provider(&self, button: &str) {
        self.sees(PROVIDER).await;
        self.click(button).await;
    }

    pub async fn reads(&self) -> String {
        self.run("return document.body.innerText").await.as_str().unwrap().to_owned()
    }

    pub async fn sees(&self, text: &str) {
        self.until(&format!("return document.body.innerText.includes({})", json!(text))).await;
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            self.take_screenshots(folder.as_ref(), text).await;
        }
    }

    pub async fn sees_paid(&self, quantity: u32) {
        self.sees(&format!(
            "Thank you. We will send {quantity} × rooibos tea (R{})",
            quantity * 45
        ))
        .await;
    }

    pub async fn sees_form_with(&self, quantity: u32) {
        let script = format!(
            "const [quantity, name] = ['quantity', 'name'].map((id) => document.getElementById(id));
            return quantity.checkVisibility() && quantity.value === '{quantity}' && name.value === {}",
            json!(NAME)
        );
        self.until(&script).await;
    }

    /// On a desk and on a phone.
    async fn take_screenshots(&self, folder: &Path, text: &str) {
        let shop = if self.shop.is_page() { "page" } else { "server" };
        let name: String = text.chars().filter(char::is_ascii_alphabetic).take(40).collect();
        for width in [900, 360] {
            let file = folder.join(format!("{shop}-{width}-{name}.png"));
            if file.exists() {
                continue;
            }
            let screen =
                json!({"width": width, "height": 640, "deviceScaleFactor": 1, "mobile": false});
            self.browser.devtools("Emulation.setDeviceMetricsOverride", screen).await;
            std::fs::write(file, self.browser.page.screenshot().await.unwrap()).unwrap();
        }
    }
}
