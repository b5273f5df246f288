//! A purchase, and how a browser finds it again.
//!
//! Nothing here comes from a session, so a login changes nothing. A shop with accounts would store the
//! account with the purchase too.

use axum::extract::{FromRequestParts, Path};
use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use axum::http::request::Parts;
use axum::response::Response;

use crate::common::view::Note;
use crate::{App, pages};

pub struct Purchase {
    /// The random secret in its address, which shows that it is the shopper's own. So Back and an old
    /// tab act only on the purchase that they show, and a provider's return needs no cookie.
    pub token: String,
    /// The cart's name. It is another random id, since names go into logs.
    pub cart: String,
    /// Whether its form has never been sent.
    pub is_new: bool,
    pub quantity: String,
    pub name: String,
    pub note: Option<Note>,
}

impl Purchase {
    pub fn path(&self) -> String {
        format!("/purchases/{}", self.token)
    }

    /// It outlives the browser, or a shopper who came back would get a new cart and pay again.
    /// Behind HTTPS, add `Secure`.
    pub fn cookie(&self) -> String {
        format!("purchase={}; Max-Age=31536000; HttpOnly; SameSite=Lax; Path=/", self.token)
    }
}

pub fn token_in_cookie(headers: &HeaderMap) -> Option<&str> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies = lines.flat_map(|line| line.split(';'));
    cookies.find_map(|cookie| cookie.trim().strip_prefix("purchase="))
}

impl FromRequestParts<App> for Purchase {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let token = Path::<String>::from_request_parts(parts, app).await;
        let Path(token) = token.map_err(|_| pages::not_found())?;
        app.records.purchase(&token).await.map_err(pages::failure)?.ok_or_else(pages::not_found)
    }
}
