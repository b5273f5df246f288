//! The names of actions and carts.

use shopeazy_core::__private::Cause;

/// The longest name of an action or a cart, in bytes of UTF-8.
pub const MAX_NAME_BYTES: usize = 512;

/// The message does not quote the name, which may unlock a response.
pub(crate) fn check_name(name: &str) -> Result<(), Cause> {
    let why = match name.len() {
        0 => "is empty".to_owned(),
        bytes if bytes > MAX_NAME_BYTES => {
            format!("has {bytes} bytes, over the limit of {MAX_NAME_BYTES}")
        }
        _ if name.contains('\0') => "holds a NUL character".to_owned(),
        _ => return Ok(()),
    };
    Err(Cause::invalid_request(format!("the name {why}")))
}
