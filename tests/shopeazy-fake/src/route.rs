//! Routes, written as a method and a path: `POST /v1/store/orders/{id}/pay`.
//!
//! A `{name}` segment matches any. Put a value in its place to aim at one order or product.

use std::fmt;

use http::Method;
use percent_encoding::percent_decode_str;

/// Placing an order.
pub const CREATE_ORDER: &str = "POST /v1/store/orders";
/// Paying for an order.
pub const PAY_ORDER: &str = "POST /v1/store/orders/{id}/pay";
/// Reading how an order stands. It is a stand-in: ShopEazy's own way to do so is not known.
///
/// It takes any store key, and answers with the order's `id` and a `status`. That is `paid` once
/// money was taken, `failed` if the order was cancelled or its latest page failed, or else `open`.
pub const READ_ORDER: &str = "GET /_fake/orders/{id}";
/// Reading a product.
pub const GET_PRODUCT: &str = "GET /v1/stores/{storeId}/products/{productId}";
/// Changing a product.
pub const UPDATE_PRODUCT: &str = "PATCH /v1/stores/{storeId}/products/{productId}";

/// Whether this is a path of [`READ_ORDER`].
pub(crate) fn is_lookup(path: &str) -> bool {
    path.starts_with("/_fake/orders/")
}

#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub method: Method,
    pub path: String,
}

impl Route {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let parse = || {
            let (method, path) = text.split_once(' ').filter(|(_, path)| path.starts_with('/'))?;
            Some(Self { method: method.to_uppercase().parse().ok()?, path: path.to_owned() })
        };
        parse().ok_or_else(|| format!("{text:?} is not a method and a path, such as {PAY_ORDER:?}"))
    }

    /// The decoded values of the placeholders, if this route has that method and path.
    pub(crate) fn matches(&self, method: &Method, path: &str) -> Option<Vec<String>> {
        if self.method != method || path.split('/').count() != self.path.split('/').count() {
            return None;
        }
        let mut values = Vec::new();
        for (segment, expected) in path.split('/').zip(self.path.split('/')) {
            let segment = percent_decode_str(segment).decode_utf8_lossy();
            match around_placeholder(expected) {
                Some((before, after)) => {
                    let value = segment.strip_prefix(before)?.strip_suffix(after)?;
                    if value.is_empty() {
                        return None;
                    }
                    values.push(value.to_owned());
                }
                None if segment == percent_decode_str(expected).decode_utf8_lossy() => {}
                None => return None,
            }
        }
        Some(values)
    }

    /// How much of each segment is literal. Of two routes that match, the greater is the one meant.
    pub(crate) fn exactness(&self) -> Vec<usize> {
        let literal = |segment| match around_placeholder(segment) {
            Some((before, after)) => before.len() + after.len(),
            None => usize::MAX,
        };
        self.path.split('/').map(literal).collect()
    }
}

/// The text before and after a segment's placeholder, as in `{id}.pdf`, if it has one.
fn around_placeholder(segment: &str) -> Option<(&str, &str)> {
    let (before, rest) = segment.split_once('{')?;
    Some((before, rest.rsplit_once('}')?.1))
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}
