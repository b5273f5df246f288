//! gzip responses. reqwest's own feature would also change the app's other reqwest clients.

use std::io::{self, Read};
use std::mem;

use flate2::bufread::MultiGzDecoder;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue};

use crate::cause::{Cause, ErrorKind};
use crate::transport::{RawResponse, body};

/// Asks for gzip, unless the caller has chosen an encoding.
pub(super) fn ask(headers: &mut HeaderMap) {
    if !headers.contains_key(ACCEPT_ENCODING) {
        // If the map is full, the response only comes uncompressed.
        let _ = headers.try_insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    }
}

pub(super) fn inflate(response: &mut RawResponse, limit: usize) -> Result<(), Cause> {
    let Some(encoding) = response.headers.get(CONTENT_ENCODING) else { return Ok(()) };
    let is_gzip =
        [&b"gzip"[..], b"x-gzip"].iter().any(|name| encoding.as_bytes().eq_ignore_ascii_case(name));
    if !is_gzip || response.body.is_empty() {
        return Ok(());
    }
    let (compressed, mut inflated) = (mem::take(&mut response.body), Vec::new());
    let one_too_many = (limit as u64).saturating_add(1);
    let read = MultiGzDecoder::new(&*compressed).take(one_too_many).read_to_end(&mut inflated);
    body::append(&mut response.body, inflated.into(), limit)?;
    let length = read.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Cause::new(ErrorKind::Transport, "the gzip body broke off"),
        _ => Cause::new(ErrorKind::Decode, "the body is not valid gzip").with_source(error),
    })?;
    response.headers.remove(CONTENT_ENCODING);
    response.headers.insert(CONTENT_LENGTH, length.into());
    Ok(())
}
