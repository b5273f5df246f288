//! `multipart/form-data`, held in memory so that every attempt sends the same bytes.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::HeaderValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Body;
use super::params::plain_text;
use crate::cause::Cause;
use crate::json::{Level, Members};
use crate::key::random_uuid;

const ANY_FILE: &str = "application/octet-stream";

/// A file to upload. Clones share its bytes, and `Debug` leaves them out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FilePart {
    file_name: String,
    content_type: String,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    content: Bytes,
}

impl FilePart {
    /// A file of the type `application/octet-stream`.
    pub fn new(file_name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            file_name: file_name.into(),
            content_type: ANY_FILE.to_owned(),
            content: content.into().into(),
        }
    }

    /// Sets the media type, such as `image/png`. One with a control character fails the call.
    #[must_use]
    pub fn content_type(self, media_type: impl Into<String>) -> Self {
        Self { content_type: media_type.into(), ..self }
    }
}

fn to_base64<S: Serializer>(content: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(content))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
    let text = String::deserialize(deserializer)?;
    BASE64_STANDARD.decode(text).map(Bytes::from).map_err(de::Error::custom)
}

/// A `multipart/form-data` body for a raw call.
///
/// ShopEazy does not compare multipart bodies. Another file sent under a used key is ignored and
/// the first response is replayed, so take a new key for each upload.
///
#[doc = example!()]
/// # let path = "/your/upload/path";
/// # fake.add_endpoint(shopeazy_fake::Endpoint::storefront(Method::POST, path).honouring_keys());
/// let photo = FilePart::new("tea.png", b"not really a PNG").content_type("image/png");
/// let form = Multipart::new().text("caption", "Rooibos").file("photo", photo);
///
/// shop.write(Method::POST, path, new_idempotency_key()).multipart(form).await?;
/// assert_eq!(fake.ledger().other_writes.len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Multipart {
    parts: Vec<(String, Part)>,
}

#[derive(Clone)]
enum Part {
    Text(String),
    Typed { media_type: String, text: String },
    File(FilePart),
}

impl Multipart {
    /// An empty form.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a text field.
    pub fn text(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.parts.push((name.into(), Part::Text(value.into())));
        self
    }

    /// Adds a file.
    pub fn file(mut self, name: impl Into<String>, file: FilePart) -> Self {
        self.parts.push((name.into(), Part::File(file)));
        self
    }

    /// A part per field of a model, or per item of an array, as OpenAPI has it by default.
    pub(super) fn from_fields(
        fields: Members<'_>,
        files: &[&str],
        types: &[(&str, &str)],
    ) -> Result<Self, Cause> {
        let mut form = Self::new();
        for (name, value) in fields {
            let declared = types.iter().find(|(field, _)| *field == name).map(|(_, media)| *media);
            let typed = |text| Part::Typed {
                media_type: declared.unwrap_or("application/json").to_owned(),
                text,
            };
            let items =
                if let Level::Array(items) = Level::of(value) { items } else { vec![value] };
            for item in items {
                let part = match Level::of(item) {
                    Level::Object(_) if files.contains(&name.as_str()) => {
                        let file: FilePart = serde_json::from_str(item.get()).map_err(|_| {
                            Cause::invalid_request(format!("the field {name:?} is not a file"))
                        })?;
                        // The caller's own choice wins.
                        Part::File(match declared.filter(|_| file.content_type == ANY_FILE) {
                            Some(media_type) => file.content_type(media_type),
                            None => file,
                        })
                    }
                    Level::Object(_) | Level::Array(_) => typed(item.to_string()),
                    _ if declared.is_some_and(|media| media.contains("json")) => {
                        typed(item.to_string())
                    }
                    _ if declared.is_some() => typed(plain_text(item)),
                    _ => Part::Text(plain_text(item)),
                };
                form.parts.push((name.clone(), part));
            }
        }
        Ok(form)
    }

    pub(crate) fn encode(&self) -> Result<Body, Cause> {
        // Random, so that no content can hold it.
        let boundary = random_uuid().simple().to_string();
        let mut bytes = Vec::new();
        for (name, part) in &self.parts {
            let (details, content) = match part {
                Part::Text(text) => (String::new(), text.as_bytes()),
                Part::Typed { media_type, text } => {
                    header_value(media_type)?;
                    (format!("\r\nContent-Type: {media_type}"), text.as_bytes())
                }
                Part::File(FilePart { file_name, content_type, content }) => {
                    header_value(content_type)?;
                    let file_name = quoted(file_name);
                    (format!("; filename={file_name}\r\nContent-Type: {content_type}"), &**content)
                }
            };
            let name = quoted(name);
            let head = format!(
                "--{boundary}\r\nContent-Disposition: form-data; name={name}{details}\r\n\r\n"
            );
            bytes.extend_from_slice(head.as_bytes());
            bytes.extend_from_slice(content);
            bytes.extend_from_slice(b"\r\n");
        }
        bytes.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
        let content_type = header_value(&format!("multipart/form-data; boundary={boundary}"))?;
        Ok(Body { content_type, bytes: bytes.into() })
    }
}

fn header_value(media_type: &str) -> Result<HeaderValue, Cause> {
    HeaderValue::try_from(media_type).map_err(|_| {
        Cause::invalid_request("a part's content type has a control or non-ASCII character")
    })
}

/// Escapes as browsers do, and backslashes too, which some parsers let escape the closing quote.
fn quoted(name: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..='\x1f' | '\x7f' => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

impl fmt::Debug for FilePart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FilePart")
            .field("file_name", &self.file_name)
            .field("bytes", &self.content.len())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Multipart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.parts.iter().map(|(name, _)| name).collect();
        f.debug_struct("Multipart").field("parts", &names).finish_non_exhaustive()
    }
}
