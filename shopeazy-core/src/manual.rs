//! The manual of the unofficial ShopEazy SDK: `storefront-client`, `merchant-client`,
//! `shopeazy-codegen`, `shopeazy-journal` and `shopeazy-fake`. Read [`getting_started`], and then [`checkout`].
//!
//! These modules hold only text, and cannot be imported.
//!
//! # Internals
//!
//! The finer rules, stored formats, test methods and figures are in the source repository, under
//! `docs/internals/`. The rules of each method are in its own documentation.

// The first definition of a link wins, so those in `links.md` replace the pages' relative ones.
macro_rules! pages {
    ($($name:ident: $file:literal,)*) => {$(
        #[doc = concat!(include_str!("../manual/links.md"), "\n", include_str!($file))]
        pub mod $name {}
    )*};
}

pages! {
    getting_started: "../manual/getting-started.md",
    checkout: "../manual/checkout.md",
    errors_and_retries: "../manual/errors-and-retries.md",
    testing: "../manual/testing.md",
    production: "../manual/production.md",
    raw_calls: "../manual/raw-calls.md",
    add_an_operation: "../manual/add-an-operation.md",
    guarantees: "../manual/guarantees.md",
    without_a_database: "../manual/without-a-database.md",
}
