//! What the behaviour tests, the browser tests and the soak share.

pub mod faults;
pub mod front;
pub mod log;
pub mod soak;
pub mod wire;

/// The manual's snippets, as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme: "README.md",
        beyond_the_spec: "docs/beyond-the-spec.md",
        browser: "docs/browser.md",
        checkout: "docs/checkout.md",
        getting_started: "docs/getting-started.md",
        databases: "docs/databases.md",
        journal: "docs/journal.md",
        keys: "docs/keys.md",
        production: "docs/production.md",
        retries_and_errors: "docs/retries-and-errors.md",
        saved_calls: "docs/saved-calls.md",
        testing: "docs/testing.md",
    }
}
