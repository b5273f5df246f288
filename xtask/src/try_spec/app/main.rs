//! The program of the app that `try-spec` writes. `app.rs` adds `stock`, `TYPES` and `call_each`.

#![allow(dead_code, deprecated, unused_imports, unused_variables)]

use sdk::serde::Serialize;
use sdk::serde::de::DeserializeOwned;
use stock::__private as sdk;
use tokio::runtime::Runtime;

use crate::api::models;

mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

type Outcome = Result<sdk::Value, String>;

/// Decodes an example, and encodes it again.
fn again<T: Serialize + DeserializeOwned>(example: &str) -> Outcome {
    let model: T = serde_json::from_slice(example.as_bytes()).map_err(|error| error.to_string())?;
    serde_json::to_value(model).map_err(|error| error.to_string())
}

fn argument<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_slice(json.as_bytes()).expect(json)
}

struct Checks {
    runtime: Runtime,
    failures: Vec<(&'static str, String)>,
}

impl Checks {
    fn decodes<T: 'static>(&mut self, route: &'static str, call: stock::Call<T>) {
        if let Err(error) = self.runtime.block_on(call.into_future()) {
            self.failures.push((route, error.to_string()));
        }
    }

    fn has_one_item<T>(&mut self, route: &'static str, mut list: stock::Items<T>) {
        let mut next = || self.runtime.block_on(list.next()).map(|item| item.map(drop));
        match [next(), next()] {
            [Some(Ok(())), None] => {}
            other => self.failures.push((route, format!("its list gives {other:?}"))),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let examples: Vec<(usize, String)> = serde_json::from_str(include_str!("../examples.json"))?;
    let outcomes: Vec<_> = examples.iter().map(|(ty, example)| TYPES[*ty](example)).collect();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let fake = runtime.block_on(shopeazy_fake::FakeShopEazy::start());
    fake.serve(api::SAMPLES);
    let is_merchant = <stock::Client as sdk::ApiClient>::API == sdk::Api::Merchant;
    let credential = if is_merchant { "a-token" } else { "sez_pub_test" };
    let api = api::Client::from(stock::Client::builder(credential).base_url(fake.url()).build()?);
    let mut checks = Checks { runtime, failures: Vec::new() };
    call_each(&api, &mut checks);
    Ok(serde_json::to_writer(std::io::stdout(), &(outcomes, checks.failures))?)
}
