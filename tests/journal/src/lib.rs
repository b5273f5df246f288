//! The snippets of the manual's pages that use the journal, as doctests.
#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/getting-started.md")]
mod getting_started {}

#[doc = include_str!("../../../docs/checkout.md")]
mod checkout {}

#[doc = include_str!("../../../docs/testing.md")]
mod testing {}

#[doc = include_str!("../../../docs/production.md")]
mod production {}

#[doc = include_str!("../../../docs/internals/journal.md")]
mod journal {}
