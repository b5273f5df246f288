//! Typed operations for the unofficial ShopEazy clients, from an OpenAPI file.

/// What the project's own tools build on. Not a public API: it may change in any release.
#[doc(hidden)]
#[allow(missing_debug_implementations)]
pub mod generator;
