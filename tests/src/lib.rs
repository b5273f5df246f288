//! What the behaviour tests, the browser tests and the soak share.

pub mod faults;
pub mod front;
pub mod log;
pub mod soak;
pub mod wire;

/// The manual's snippets, as doctests. Pages that use the journal are in `tests/journal`.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        errors_and_retries: "docs/errors-and-retries.md",
        raw_calls: "docs/raw-calls.md",
        guarantees: "docs/guarantees.md",
        without_a_database: "docs/without-a-database.md",
        calls: "docs/internals/calls.md",
    }
}
