//! Headless Chromium, through ChromeDriver.

use std::process::Command;

use fantoccini::ClientBuilder;
use hyper_util::client::legacy::connect::HttpConnector;

use crate::support::*;

/// The browser must not call home.
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --no-proxy-server";
const RUN_PROBE: &str = r#"
    const [task, done] = arguments;
    import("./browser_probe.js")
        .then(async (probe) => (await probe.default(), probe.run(task)))
        .then(done, (error) => done(JSON.stringify(`the probe failed: ${error}`)));
"#;

pub struct Chromium {
    pub page: fantoccini::Client,
    driver: Server,
    options: Value,
    _profile: tempfile::TempDir,
}

impl Chromium {
    pub async fn at(url: &str) -> Self {
        Self::with_preferences(url, json!({})).await
    }

    pub async fn with_preferences(url: &str, preferences: Value) -> Self {
        let driver = Server::start(|port| {
            let mut command = Command::new("chromedriver");
            command.arg(format!("--port={port}"));
            command
        });
        let (driver, profile) = (driver.await, tempfile::TempDir::new().unwrap());
        let mut flags: Vec<_> = FLAGS.split_whitespace().map(String::from).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium does not start as root with its sandbox on.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
            flags.push("--no-sandbox".into());
        }
        let options = json!({"args": flags, "prefs": preferences});
        let page = launch(&driver, &options).await;
        page.goto(url).await.unwrap();
        Self { page, driver, options, _profile: profile }
    }

    /// Quits the browser, and opens it again on the same profile.
    pub async fn restart(&mut self) {
        self.page.clone().close().await.unwrap();
        self.page = launch(&self.driver, &self.options).await;
    }

    /// Gives a command of the DevTools protocol.
    pub async fn devtools(&self, command: &str, parameters: Value) {
        let session = self.page.session_id().await.unwrap().unwrap();
        let url = format!("{}/session/{session}/goog/cdp/execute", self.driver.url);
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let response = http.post(url).json(&json!({"cmd": command, "params": parameters})).send();
        response.await.unwrap().error_for_status().unwrap();
    }

    /// On an empty page, on another origin than any fake's.
    pub async fn with_probe() -> Self {
        let page = axum::routing::get(axum::response::Html("<!doctype html><title>Probe</title>"));
        Self::at(
            &browser_tests::serve(probe(), axum::Router::new().route("/", page)).await.unwrap(),
        )
        .await
    }
}

async fn launch(driver: &Server, options: &Value) -> fantoccini::Client {
    let capabilities = [("goog:chromeOptions".into(), options.clone())].into_iter().collect();
    let mut builder = ClientBuilder::new(HttpConnector::new());
    builder.capabilities(capabilities).connect(&driver.url).await.unwrap()
}

impl Host for Chromium {
    async fn run(&self, task: Value) -> Value {
        let outcome = self.page.execute_async(RUN_PROBE, vec![task.to_string().into()]).await;
        outcome.unwrap().as_str().unwrap().parse().unwrap()
    }
}
