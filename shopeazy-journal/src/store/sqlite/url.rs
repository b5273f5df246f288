//! `sqlite://PATH`, with the parameters `mode`, `cache` and `vfs`.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use shopeazy_core::__private::Cause;

use crate::store::sql::{UNKNOWN, WRONG_VALUE, bad_parameter};

pub(super) struct SqliteFile {
    /// A path, or for a database in memory, what SQLite calls it.
    pub name: String,
    pub is_in_memory: bool,
    pub is_read_only: bool,
    /// With `mode=rw` or `mode=ro`, a file that is missing is not created.
    pub must_exist: bool,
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
        name: if cfg!(windows) { without_slash_before_drive(&path) } else { &path }.to_owned(),
        is_in_memory: path == ":memory:",
        is_read_only: false,
        must_exist: false,
        vfs: None,
    };
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        match (&*name, &*value) {
            ("mode", "rwc") | ("cache", "private" | "shared") | ("immutable", "false" | "0") => {}
            ("mode", "rw") => location.must_exist = true,
            ("mode", "ro") => {
                location.must_exist = true;
                location.is_read_only = true;
            }
            ("mode", "memory") => location.is_in_memory = true,
            ("vfs", _) => location.vfs = Some(value.into_owned()),
            ("mode" | "cache" | "immutable", _) => return Err(bad_parameter(&name, WRONG_VALUE)),
            _ => return Err(bad_parameter(&name, UNKNOWN)),
        }
    }
    match &*path {
        ":memory:" | "file::memory:" => {
            location.name = ":memory:".into();
            location.is_in_memory = true;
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

/// A URL writes the Windows path `C:/shop.db` as `/C:/shop.db`.
fn without_slash_before_drive(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => &path[1..],
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::without_slash_before_drive;

    #[test]
    fn only_the_slash_before_a_drive_is_dropped() {
        assert_eq!(without_slash_before_drive("/C:/shop.db"), "C:/shop.db");
        for path in ["C:/shop.db", "/data/shop.db", "/é:/shop.db", "/", ""] {
            assert_eq!(without_slash_before_drive(path), path);
        }
    }
}
