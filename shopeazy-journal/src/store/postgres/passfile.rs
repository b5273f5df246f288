//! libpq's password file.

use std::path::PathBuf;
use std::{env, fs};

use super::servers::SOCKET_FOLDERS;
use super::url::Parameters;

/// From the first line that matches this one server. As in libpq, a file that others can read is
/// ignored.
pub(super) fn password(server: &Parameters) -> Option<String> {
    let in_home = || Some(env::home_dir()?.join(".pgpass"));
    let path = server.get("passfile").map(PathBuf::from).or_else(in_home)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).ok()?) & 0o077 != 0 {
        return None;
    }
    let user = server.get("user").cloned().or_else(|| env::var("USER").ok());
    let (host, database) = (server.get("host")?, server.get("dbname").or(user.as_ref()));
    let wanted = [Some(host), server.get("port"), database, user.as_ref()];
    fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let mut fields = fields(line);
        if fields[0] == "localhost" && SOCKET_FOLDERS.contains(&host.as_str()) {
            fields[0].clone_from(host);
        }
        let matches =
            fields.iter().zip(wanted).all(|(field, it)| field == "*" || Some(field) == it);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

/// `host:port:database:user:password`, where a backslash escapes the next character.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' if fields.len() < 4 => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(letters.next()),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}
