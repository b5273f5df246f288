//! A request as data, complete before its first attempt.

pub(crate) mod header;
mod multipart;
mod params;
mod path;

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use http::Method;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::value::RawValue;

pub use multipart::{FilePart, Multipart};
pub use params::{Location, Params, Style};
pub(crate) use path::check as check_path;

use crate::cause::Cause;
use crate::json::{self, Level, Members};
use crate::key::{IdempotencyKey, IntoIdempotencyKey};
use crate::paging::Paging;
use crate::safety::Safety;

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Clone)]
pub(crate) struct Body {
    pub content_type: HeaderValue,
    pub bytes: Bytes,
}

impl Body {
    /// Bytes of a media type that a caller has named.
    pub(crate) fn new(media_type: &str, bytes: Vec<u8>) -> Result<Self, Cause> {
        if media_type.trim().is_empty() {
            return Err(Cause::invalid_request("the body's media type is empty"));
        }
        let (_, content_type) =
            header::parse(CONTENT_TYPE.as_str(), media_type).map_err(Cause::invalid_request)?;
        Ok(Self { content_type, bytes: bytes.into() })
    }
}

/// Describes a request. The first mistake in building it is kept until the call is awaited.
#[derive(Clone)]
#[must_use]
pub struct Request {
    pub(crate) operation: Cow<'static, str>,
    /// `operation` is a name from the spec, and not a path that may hold ids.
    pub(crate) is_generated: bool,
    pub(crate) safety: Safety,
    pub(crate) method: Method,
    /// The path before its parameters are filled in, which is fit for a trace.
    pub(crate) template: Cow<'static, str>,
    pub(crate) path: Cow<'static, str>,
    pub(crate) query: String,
    pub(crate) headers: Vec<(HeaderName, HeaderValue)>,
    pub(crate) body: Option<Body>,
    pub(crate) key: Option<IdempotencyKey>,
    /// How the operation pages, if it is a generated one that lists.
    pub(crate) paging: Option<fn() -> Paging>,
    pub(crate) mistake: Option<Cause>,
}

impl Request {
    /// A generated operation that changes nothing.
    pub fn read(operation: &'static str, method: Method, path: &'static str) -> Self {
        Self::generated(operation, Safety::Read, method, path)
    }

    /// A generated write that the server does not deduplicate.
    pub fn unkeyed_write(operation: &'static str, method: Method, path: &'static str) -> Self {
        Self::generated(operation, Safety::UnkeyedWrite, method, path)
    }

    /// A generated write that the server deduplicates by `key`.
    pub fn keyed_write(
        operation: &'static str,
        method: Method,
        path: &'static str,
        key: impl IntoIdempotencyKey,
    ) -> Self {
        Self::generated(operation, Safety::KeyedWrite, method, path).key(key)
    }

    /// A GET of a path that the caller gave.
    pub fn raw_read(path: &str) -> Self {
        Self::raw(Safety::Read, Method::GET, path)
    }

    /// An unkeyed write to a path that the caller gave.
    pub fn raw_unkeyed_write(method: Method, path: &str) -> Self {
        Self::raw(Safety::UnkeyedWrite, method, path)
    }

    /// A keyed write to a path that the caller gave.
    pub fn raw_keyed_write(method: Method, path: &str, key: impl IntoIdempotencyKey) -> Self {
        Self::raw(Safety::KeyedWrite, method, path).key(key)
    }

    pub(crate) fn new(
        operation: Cow<'static, str>,
        safety: Safety,
        method: Method,
        path: Cow<'static, str>,
    ) -> Self {
        Self {
            operation,
            is_generated: false,
            safety,
            method,
            template: path.clone(),
            path,
            query: String::new(),
            headers: Vec::new(),
            body: None,
            key: None,
            paging: None,
            mistake: None,
        }
    }

    fn generated(
        operation: &'static str,
        safety: Safety,
        method: Method,
        path: &'static str,
    ) -> Self {
        Self { is_generated: true, ..Self::new(operation.into(), safety, method, path.into()) }
    }

    fn raw(safety: Safety, method: Method, path: &str) -> Self {
        let checked = path::check(path);
        // A refused path may hold a query, and so a secret.
        let path = if checked.is_ok() { path } else { "(invalid path)" };
        let is_false_write =
            safety != Safety::Read && matches!(method, Method::GET | Method::CONNECT);
        Self::new(format!("{method} {path}").into(), safety, method, path.to_owned().into()).edit(
            |request| {
                if is_false_write {
                    let why = format!("{} is not a write; for a read, use `get`", request.method);
                    return Err(Cause::invalid_request(why));
                }
                checked
            },
        )
    }

    /// Applies a change, or keeps its error if it is the first.
    #[inline]
    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Self) -> Result<(), Cause>) -> Self {
        if let Err(cause) = change(&mut self) {
            self.note_mistake(cause);
        }
        self
    }

    pub(crate) fn note_mistake(&mut self, cause: Cause) {
        self.mistake.get_or_insert(cause);
    }

    pub(crate) fn key(self, key: impl IntoIdempotencyKey) -> Self {
        self.edit(|request| request.set_key(key.to_key()))
    }

    pub(crate) fn set_key(&mut self, key: Result<IdempotencyKey, Cause>) -> Result<(), Cause> {
        match self.safety {
            Safety::Read => Err(Cause::invalid_request("a read takes no idempotency key")),
            Safety::UnkeyedWrite => Err(Cause::invalid_request(
                "this write takes no idempotency key, because the server would ignore it",
            )),
            Safety::KeyedWrite => {
                // If the new key is malformed, the old one must not be reported in its place.
                self.key = None;
                self.key = Some(key?);
                Ok(())
            }
        }
    }

    /// Fills the placeholder `{name}` with text.
    pub fn path_text(self, name: &str, value: &str) -> Self {
        self.path_parts(name, &[value], "")
    }

    /// Fills it with several texts, between which the separator alone is not encoded.
    fn path_parts(self, name: &str, parts: &[impl AsRef<str>], separator: &str) -> Self {
        self.edit(|request| {
            request.path = path::fill(&request.path, name, parts, separator)?.into();
            Ok(())
        })
    }

    /// Adds a parameter of any type.
    pub fn param(self, location: Location, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        match json::to_raw(value) {
            Ok(value) => params::add(self, location, name, &value),
            Err(cause) => self.edit(|_| Err(cause)),
        }
    }

    pub(crate) fn query(mut self, name: &str, value: &str) -> Self {
        params::append_pair(&mut self.query, name, value);
        self
    }

    pub(crate) fn query_value(&self, name: &str) -> Option<String> {
        let value = self.query.rsplit('&').find_map(|pair| params::value_if_named(pair, name))?;
        Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into())
    }

    pub(crate) fn replace_query(&mut self, name: &str, value: &str) {
        let others =
            self.query.split('&').filter(|pair| params::value_if_named(pair, name).is_none());
        self.query = others.collect::<Vec<_>>().join("&");
        params::append_pair(&mut self.query, name, value);
    }

    pub(crate) fn keep_query(&mut self, names: &[String]) {
        let is_kept =
            |pair: &&str| names.iter().any(|name| params::value_if_named(pair, name).is_some());
        self.query = Vec::from_iter(self.query.split('&').filter(is_kept)).join("&");
    }

    /// Moves to a path and a query that a server gave, and that are already encoded.
    pub(crate) fn go_to(&mut self, path: String, query: String) -> Result<(), Cause> {
        path::check(&path)?;
        self.path = path.into();
        self.query = query;
        Ok(())
    }

    /// Says how a generated operation pages.
    pub fn paging(self, paging: fn() -> Paging) -> Self {
        Self { paging: Some(paging), ..self }
    }

    /// Sets a header, replacing one of the same name.
    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        self.edit(|request| {
            let (name, value) = header::parse(name, value).map_err(Cause::invalid_request)?;
            request.headers.retain(|(other, _)| *other != name);
            request.headers.push((name, value));
            Ok(())
        })
    }

    /// Applies `set` if there is a value.
    pub fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    /// Sets a JSON body.
    pub fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        let bytes =
            json::to_raw(body).map(|json| Bytes::from(String::from(Box::<str>::from(json))));
        self.body(bytes.map(|bytes| Body { content_type: JSON, bytes }))
    }

    /// Sets a URL-encoded form as the body.
    pub fn form(self, model: &impl Serialize) -> Self {
        self.deep_form(model, &[])
    }

    /// The same, where the fields named in `deep` have the style `deepObject`.
    pub fn deep_form(self, model: &impl Serialize, deep: &[&str]) -> Self {
        let form =
            json::to_raw(model).and_then(|json| Ok(params::encode_form(&fields_of(&json)?, deep)));
        self.body(form.map(|form| Body {
            content_type: HeaderValue::from_static("application/x-www-form-urlencoded"),
            bytes: form.into(),
        }))
    }

    /// Sets a multipart body from a model, of which the fields named in `files` hold files.
    /// `types` gives the media type of the fields that have one.
    pub fn multipart(self, model: &impl Serialize, files: &[&str], types: &[(&str, &str)]) -> Self {
        let form = json::to_raw(model)
            .and_then(|json| Multipart::from_fields(fields_of(&json)?, files, types));
        self.body(form.and_then(|form| form.encode()))
    }

    /// Sets a body that is sent as it is.
    pub fn bytes(self, bytes: Vec<u8>) -> Self {
        let content_type = HeaderValue::from_static("application/octet-stream");
        self.body(Ok(Body { content_type, bytes: bytes.into() }))
    }

    /// Names the body's media type, where it is not the usual one.
    pub fn content_type(self, media_type: &str) -> Self {
        self.header("content-type", media_type)
    }

    pub(crate) fn body(self, body: Result<Body, Cause>) -> Self {
        self.edit(|request| {
            request.body = Some(body?);
            Ok(())
        })
    }

    /// The first mistake made while building, if any.
    pub(crate) fn check(&self) -> Result<(), Cause> {
        match &self.mistake {
            Some(mistake) => Err(mistake.clone()),
            None => path::check_filled(&self.path),
        }
    }

    /// The media type that is sent, which a header of the caller's may have replaced.
    pub(crate) fn media_type(&self) -> &str {
        let own = self.headers.iter().find(|(name, _)| name == CONTENT_TYPE);
        let value =
            own.map(|(_, value)| value).or(self.body.as_ref().map(|body| &body.content_type));
        value.and_then(|value| value.to_str().ok()).unwrap_or_default().trim_start()
    }

    /// Whether the body is of the kind that the server does not compare.
    pub(crate) fn is_upload(&self) -> bool {
        self.media_type().to_ascii_lowercase().starts_with("multipart/form-data")
    }

    /// Adds the headers that this request decides. The caller's own come last, and win.
    pub(crate) fn add_headers(&self, headers: &mut HeaderMap) -> Result<(), Cause> {
        let mut set = |name, value| headers.try_insert(name, value).map_err(|_| too_many_headers());
        if let Some(key) = &self.key {
            set(header::IDEMPOTENCY_KEY, key.header().clone())?;
        }
        if let Some(body) = &self.body {
            set(CONTENT_TYPE, body.content_type.clone())?;
        }
        // hyper leaves this out, and some proxies then answer 411.
        if self.safety != Safety::Read && self.body.as_ref().is_none_or(|b| b.bytes.is_empty()) {
            set(CONTENT_LENGTH, HeaderValue::from_static("0"))?;
        }
        for (name, value) in &self.headers {
            set(name.clone(), value.clone())?;
        }
        Ok(())
    }
}

pub(crate) fn too_many_headers() -> Cause {
    Cause::invalid_request("the request has too many headers")
}

fn fields_of(model: &RawValue) -> Result<Members<'_>, Cause> {
    match Level::of(model) {
        Level::Object(fields) => Ok(fields),
        _ => Err(Cause::invalid_request("a form must be an object with named fields")),
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("operation", &self.operation).finish_non_exhaustive()
    }
}
