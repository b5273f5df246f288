//! `sqlite://PATH`, with the parameters `mode`, `cache` and `vfs`.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use shopeazy_core::__private::Cause;

use crate::store::sql::{UNKNOWN, WRONG_VALUE, bad_parameter};

pub(super) struct SqliteFile {
    /// A path, or for a database in memory, what SQLite calls it.
    pub name: String,
    pub is_in_memory: bool,
    pub is_read_only: bool,
    pub vfs: Option<String>,
}

pub(super) fn parse(url: &str) -> Result<SqliteFile, Cause> {
    let refuse = |why| Err(Cause::invalid_config(format!("the database's URL {why}")));
    // Trimming it could switch a shop to another file, which knows none of its keys.
    if url.contains(char::is_control) {
        return refuse("has a line break or another control character, as from an .env file");
    }
    let rest = url.trim_start_matches("sqlite://").trim_start_matches("sqlite:");
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let Ok(path) = percent_decode_str(path).decode_utf8() else { return refuse("is not UTF-8") };
    let mut location = SqliteFile {
        name: path.to_string(),
        is_in_memory: path == ":memory:",
        is_read_only: false,
        vfs: None,
    };
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        match (&*name, &*value) {
            ("mode", "rw" | "rwc")
            | ("cache", "private" | "shared")
            | ("immutable", "false" | "0") => {}
            ("mode", "ro") => location.is_read_only = true,
            ("mode", "memory") => location.is_in_memory = true,
            ("vfs", _) => location.vfs = Some(value.into_owned()),
            ("mode" | "cache" | "immutable", _) => return Err(bad_parameter(&name, WRONG_VALUE)),
            _ => return Err(bad_parameter(&name, UNKNOWN)),
        }
    }
    match &*path {
        ":memory:" | "file::memory:" => {
            (location.name, location.is_in_memory) = (":memory:".into(), true)
        }
        "" if location.is_in_memory => location.name = ":memory:".into(),
        // The journals of one process that give the same name share it.
        _ if location.is_in_memory => {
            location.name =
                format!("file:/{}?vfs=memdb", utf8_percent_encode(&path, NON_ALPHANUMERIC));
        }
        "" => return refuse("names no file"),
        _ if path.starts_with("file:") => {
            return refuse("has a `file:` form, so leave that word out");
        }
        _ => {}
    }
    Ok(location)
}
