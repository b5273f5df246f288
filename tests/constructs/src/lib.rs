//! The generator's test cases, a folder per construct.
//!
//! Each holds a spec named for its API, the `generated` code that `cargo xtask generate` keeps
//! current, and tests of that code. To add a case, add such a folder and list it here.

/// The least of a client that generated code needs.
macro_rules! client {
    ($api:ident) => {
        /// What the generator makes of the spec.
        pub mod generated;

        /// A client of this construct's spec.
        #[derive(Debug)]
        pub struct Client {
            core: shopeazy_core::__private::ClientCore,
        }

        shopeazy_core::__private::api_client!($api);
    };
}

pub mod all_of;
pub mod answers;
pub mod bodies;
pub mod collections;
pub mod credentials;
pub mod fallbacks;
pub mod heirs;
pub mod hostile_text;
pub mod lists;
pub mod merchant_keys;
pub mod names;
pub mod notices;
pub mod nullable;
pub mod one_way_fields;
pub mod parameters;
pub mod recursion;
pub mod storefront_keys;
#[cfg(test)]
mod support;
pub mod tagged_unions;
pub mod untagged_unions;
