//! From a URL, a path or the environment to a journal's URL.

use std::ffi::OsString;
use std::{env, path};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::exit::{Exit, ToolError};

const VARIABLE: &str = "SHOPEAZY_JOURNAL";

pub fn url(given: Option<OsString>) -> Result<String, ToolError> {
    let usage = |why: &str| ToolError::new(Exit::Usage, why);
    let not_utf8 = || usage("the journal's URL or path is not UTF-8");
    let given = given.or_else(|| env::var_os(VARIABLE)).filter(|given| !given.is_empty());
    let given =
        given.ok_or_else(|| usage(&format!("name a journal with --journal or {VARIABLE}")))?;
    let given = given.into_string().map_err(|_| not_utf8())?;
    let schemes = ["sqlite:", "postgres:", "postgresql:"];
    if given.contains("://") || schemes.iter().any(|scheme| given.starts_with(scheme)) {
        return Ok(given);
    }
    // Absolute, so that `:memory:` and `file:x` are files like any other.
    let path = path::absolute(&given).map_err(|error| ToolError::new(Exit::Failed, error))?;
    // The journal's own message would quote it, and it may be a mistyped URL.
    if may_hold_password(&given) && !path.exists() {
        return Err(ToolError::new(Exit::Failed, "there is no journal at that path"));
    }
    // In a URL, `?`, `%` and `#` would not stand for themselves.
    let path = utf8_percent_encode(path.to_str().ok_or_else(not_utf8)?, NON_ALPHANUMERIC);
    Ok(format!("sqlite://{path}"))
}

/// As in `user:password@host`, or `password=...`.
pub fn may_hold_password(text: &str) -> bool {
    text.contains(['@', '=']) || text.contains("://")
}
