//! A response's body as it arrives, up to the size limit.

use std::mem;

use bytes::{Bytes, BytesMut};

use crate::cause::{Cause, ErrorKind};

/// Keeps as much of `chunk` as fits.
pub(super) fn append(body: &mut Bytes, mut chunk: Bytes, limit: usize) -> Result<(), Cause> {
    let fits = chunk.len() <= limit - body.len();
    chunk.truncate(limit - body.len());
    // A body of one chunk is never copied. A longer one grows in place, since nothing else holds
    // it.
    if body.is_empty() {
        *body = chunk;
    } else {
        let mut grown = BytesMut::from(mem::take(body));
        grown.extend_from_slice(&chunk);
        *body = grown.freeze();
    }
    if fits {
        return Ok(());
    }
    let why = format!("the response is over the size limit of {limit} bytes");
    Err(Cause::new(ErrorKind::Decode, why))
}
