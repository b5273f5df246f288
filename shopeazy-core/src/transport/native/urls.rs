//! URLs, by the `url` crate.

use std::slice;
use std::sync::Arc;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, IntoDeserializer, SeqAccess};
use serde_json::Value;
pub use url::Url;

use crate::scan::every_byte;
use crate::transport::base_url::Parts;

/// A base URL, from which each request's is made.
#[derive(Clone)]
pub(in crate::transport) struct Root {
    url: Url,
    /// What `url` keeps beside its text: where each part starts, which no path changes.
    layout: Arc<[Value]>,
}

impl Root {
    /// Fails with the reason.
    pub(in crate::transport) fn parse(text: &str) -> Result<(Self, Parts), String> {
        let url = Url::parse(text).map_err(|error| error.to_string())?;
        let parts = Parts {
            text: url.to_string(),
            host: url.host_str().unwrap_or_default().to_owned(),
            port: url.port(),
            has_user: !url.username().is_empty() || url.password().is_some(),
        };
        let fields = url.serialize_internal(serde_json::value::Serializer).unwrap_or_default();
        let layout = fields.as_array().into_iter().flatten().skip(1).cloned().collect();
        Ok((Self { url, layout }, parts))
    }

    /// Appends a checked path.
    pub(in crate::transport) fn join(&self, path: &str, query: &str) -> Url {
        let mut url = self.with_plain_path(path).unwrap_or_else(|| self.with_any_path(path));
        if !query.is_empty() {
            url.set_query(Some(query));
        }
        url
    }

    /// Parsing a path would be the largest cost of a call that is ours, and leaves most as they are.
    fn with_plain_path(&self, path: &str) -> Option<Url> {
        if !is_plain(path) {
            return None;
        }
        let base = self.url.as_str().trim_end_matches('/');
        let mut text = String::with_capacity(base.len() + path.len());
        text.extend([base, path]);
        let fields = Fields { text: Some(text), layout: self.layout.iter() };
        Url::deserialize_internal(SeqAccessDeserializer::new(fields)).ok()
    }

    /// `Url::join` would drop the base's prefix, and could change the host.
    fn with_any_path(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&[self.url.path().trim_end_matches('/'), path].concat());
        url
    }
}

fn is_plain(path: &str) -> bool {
    every_byte(path, |it| it.is_ascii_alphanumeric() | matches!(it, b'/' | b'_' | b'-'))
}

/// A URL as `Url::serialize_internal` gives it.
struct Fields<'a> {
    text: Option<String>,
    layout: slice::Iter<'a, Value>,
}

impl<'a> SeqAccess<'a> for Fields<'a> {
    type Error = serde_json::Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(
        &mut self,
        field: T,
    ) -> Result<Option<T::Value>, Self::Error> {
        match self.text.take() {
            Some(text) => field.deserialize(text.into_deserializer()).map(Some),
            None => self.layout.next().map(|value| field.deserialize(value)).transpose(),
        }
    }
}

/// In its normal form.
pub(in crate::transport) fn resolve(from: &str, link: &str) -> Option<String> {
    Url::parse(from).and_then(|from| from.join(link)).ok().map(String::from)
}

#[test]
fn a_plain_path_gives_the_url_that_the_parser_does() {
    let fields = |url: Url| url.serialize_internal(serde_json::value::Serializer).unwrap();
    for base in
        ["https://shop.example", "http://127.0.0.1:81/", "http://[::1]/a b//", "http://é.example/é"]
    {
        let (root, _) = Root::parse(base).unwrap();
        assert!(root.with_plain_path("/v1/store/orders/Order_0-9/pay").is_some());
        for letter in (0..=255).map(char::from) {
            for path in [format!("/{letter}"), format!("/a/{letter}{letter}/b/")] {
                // A debug build checks the URL, and would fall back on the parser.
                assert_eq!(root.with_plain_path(&path).is_some(), is_plain(&path), "{path}");
                let parsed = fields(root.with_any_path(&path));
                assert_eq!(fields(root.join(&path, "")), parsed, "{base} {path}");
            }
        }
    }
}
