//! Who the shopper is, and the names of their carts.

use axum::extract::{FromRequestParts, Path};
use axum::http::header::COOKIE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use uuid::Uuid;

use crate::{App, pages};

pub struct Session(Uuid);

/// One of a shopper's purchases. Its number is in the URL, so that Back and an old tab show, and can
/// pay for, only the purchase that they were opened for.
#[derive(Clone)]
pub struct Purchase {
    pub shopper: String,
    pub number: u32,
}

impl Session {
    pub fn new() -> Self {
        Self(Uuid::new_v4())
    }

    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
        let mut cookies = lines.flat_map(|line| line.split(';'));
        cookies.find_map(|cookie| cookie.trim().strip_prefix("session=")?.parse().ok()).map(Self)
    }

    /// It outlives the browser, or a shopper who came back would get a new cart and pay again.
    /// Behind HTTPS, add `Secure`.
    pub fn cookie(&self) -> String {
        format!("session={}; Max-Age=31536000; HttpOnly; SameSite=Lax; Path=/", self.0)
    }

    /// A hash, since names go into logs and the cookie must not.
    pub fn shopper(&self) -> String {
        let hash = hmac_sha256::Hash::hash(self.0.as_bytes());
        hash[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Purchase {
    pub fn cart(&self) -> String {
        format!("{}/{}", self.shopper, self.number)
    }

    pub fn path(&self) -> String {
        format!("/purchases/{}", self.number)
    }
}

impl FromRequestParts<App> for Purchase {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let Some(session) = Session::of(&parts.headers) else {
            return Err(pages::problem(StatusCode::BAD_REQUEST, "This shop needs cookies."));
        };
        let shopper = session.shopper();
        let latest = app.records.latest_purchase(&shopper).await.map_err(pages::failure)?;
        match Path::from_request_parts(parts, app).await {
            Ok(Path(number)) if (1..=latest).contains(&number) => Ok(Self { shopper, number }),
            _ => Err(pages::problem(StatusCode::NOT_FOUND, "You have no such purchase.")),
        }
    }
}
