//! The snippets of the manual's page "Add an operation", as doctests. They are compiled here because
//! they include what this package's build script generates.

#[cfg(doctest)]
#[doc = include_str!("../../docs/add-an-operation.md")]
mod add_an_operation {}
