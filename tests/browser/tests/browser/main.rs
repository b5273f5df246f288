//! The SDK as WebAssembly, and the example shops as a shopper uses them. These tests are ignored
//! unless asked for: they need the target `wasm32-unknown-unknown`, and `chromedriver` or `workerd`
//! on the `PATH`.

mod chromium;
mod faults;
mod features;
mod journal;
mod migration;
mod page;
mod server;
mod shop;
mod shopper;
mod shopping;
mod support;
mod workerd;
