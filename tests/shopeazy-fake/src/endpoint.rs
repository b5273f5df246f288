//! Endpoints that a test adds.

use http::Method;
use serde_json::{Value, json};

use crate::route::Route;

/// An endpoint for [`add_endpoint`](crate::FakeShopEazy::add_endpoint). It follows its API's rules
/// for credentials and keys.
///
/// ```
/// use shopeazy_fake::{Endpoint, FakeShopEazy, Method};
///
/// # #[tokio::main] async fn main() -> reqwest::Result<()> {
/// let fake = FakeShopEazy::start().await;
/// fake.add_endpoint(Endpoint::merchant(Method::GET, "/your/{thing}").answering(vec![1, 2]));
///
/// let request = reqwest::Client::new().get(fake.url() + "/your/list").bearer_auth("a-token");
/// assert_eq!(request.send().await?.text().await?, "[1,2]");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Endpoint {
    pub(crate) route: Route,
    pub(crate) rules: Rules,
    pub(crate) answer: Value,
}

/// Whose credentials an endpoint takes, and what it does with a key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub is_merchant: bool,
    pub honours_keys: bool,
}

impl Rules {
    pub(crate) const STOREFRONT: Self = Self { is_merchant: false, honours_keys: true };
    pub(crate) const MERCHANT: Self = Self { is_merchant: true, honours_keys: true };
}

impl Endpoint {
    /// Takes a store key. Like the storefront's other writes it ignores keys, unless it is
    /// [`honouring_keys`](Self::honouring_keys). A `{name}` segment of `path` matches any.
    pub fn storefront(method: Method, path: impl Into<String>) -> Self {
        Self {
            route: Route { method, path: path.into() },
            rules: Rules { honours_keys: false, ..Rules::STOREFRONT },
            answer: json!({}),
        }
    }

    /// Takes a merchant token, and needs a key unless it is a GET.
    pub fn merchant(method: Method, path: impl Into<String>) -> Self {
        Self { rules: Rules::MERCHANT, ..Self::storefront(method, path) }
    }

    /// Deduplicates writes by their key, as placing an order does.
    pub fn honouring_keys(mut self) -> Self {
        self.rules.honours_keys = true;
        self
    }

    /// Deduplicates nothing, like the storefront writes that take no key yet.
    pub fn ignoring_keys(mut self) -> Self {
        self.rules.honours_keys = false;
        self
    }

    /// Answers with this JSON, in the place of `{}`. For a response that depends on the request,
    /// use [`respond`](crate::FakeShopEazy::respond).
    pub fn answering(self, answer: impl Into<Value>) -> Self {
        Self { answer: answer.into(), ..self }
    }
}
