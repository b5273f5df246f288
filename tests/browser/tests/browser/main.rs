//! The SDK as WebAssembly. These tests are ignored unless asked for: they need the target
//! `wasm32-unknown-unknown`, and `chromedriver` or `workerd` on the `PATH`.

mod checkout;
mod chromium;
mod faults;
mod features;
mod support;
mod workerd;
