//! The manual of the unofficial ShopEazy SDK: `storefront-client`, `merchant-client`,
//! `shopeazy-codegen`, `shopeazy-journal` and `shopeazy-fake`. Begin with [`getting_started`].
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
    getting_started: "../manual/generated/getting-started.md",
    checkout: "../manual/generated/checkout.md",
    errors_and_retries: "../manual/generated/errors-and-retries.md",
    testing: "../manual/generated/testing.md",
    production: "../manual/generated/production.md",
    raw_calls: "../manual/generated/raw-calls.md",
    add_an_operation: "../manual/generated/add-an-operation.md",
    guarantees: "../manual/generated/guarantees.md",
    without_a_database: "../manual/generated/without-a-database.md",
}
