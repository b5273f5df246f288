//! The record of what was really done.

use http::Method;
use serde_json::Value;

/// Every write that was carried out, in order. A replay adds nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Ledger {
    /// The orders placed.
    pub orders: Vec<Order>,
    /// The money taken: at once, on a page or by transfer. A page that is not paid is not here. The
    /// fake lets an order be paid twice, so that a test can see it.
    pub payments: Vec<Payment>,
    /// The changes to products.
    pub product_updates: Vec<ProductUpdate>,
    /// The writes to added endpoints.
    pub other_writes: Vec<OtherWrite>,
}

/// An order that was placed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// The id in its answer.
    pub id: String,
    /// The store key that placed it.
    pub store_key: String,
    /// The request's key.
    pub key: Option<String>,
    /// The request's body.
    pub body: Value,
}

/// A payment that was taken.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Payment {
    /// The order that it pays for.
    pub order_id: String,
    /// The store key that sent it, or for a transfer the one that placed the order.
    pub store_key: String,
    /// The key of the request to pay. A transfer has none.
    pub key: Option<String>,
    /// The body of that request, or `null` for a transfer.
    pub body: Value,
}

/// A change that was made to a product.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProductUpdate {
    /// The product's store.
    pub store_id: String,
    /// The product.
    pub product_id: String,
    /// The request's key.
    pub key: Option<String>,
    /// The request's body.
    pub body: Value,
}

/// A write to an added endpoint.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OtherWrite {
    /// The request's method.
    pub method: Method,
    /// The request's path, still encoded.
    pub path: String,
    /// The request's key.
    pub key: Option<String>,
    /// The request's body.
    pub body: Vec<u8>,
}
