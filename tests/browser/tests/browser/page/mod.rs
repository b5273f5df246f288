//! What only the checkout page has to survive. Each test is judged by the money taken.

mod doubt;
mod interrupted;
mod size;
mod storage;

use crate::shopper::Shopper;

impl Shopper {
    /// At a checkout page whose cards are charged at once.
    async fn with_no_provider() -> Self {
        let shopper = Self::at_the_page().await;
        shopper.shop.fake.use_payment_pages(false);
        shopper
    }

    /// Responses from paths that end so wait for `letThrough()`.
    async fn hold_responses(&self, end: &str) {
        let script = format!(
            "const send = fetch, gate = new Promise((open) => (window.letThrough = open));
            window.fetch = (...all) => send(...all).then((response) =>
                response.url.endsWith('{end}') ? gate.then(() => response) : response);"
        );
        self.run(&script).await;
    }
}
