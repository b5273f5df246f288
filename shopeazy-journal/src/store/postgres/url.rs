//! A URL, with libpq's environment variables and password file behind it.
//!
//! A parameter is honoured or refused by name. No value is ever shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use percent_encoding::percent_decode_str;
use shopeazy_core::__private::Cause;
use tokio_postgres::Config;
use url::Url;

use crate::store::sql::{UNKNOWN, WRONG_VALUE, bad_parameter};

pub(super) type Parameters = BTreeMap<&'static str, String>;

/// Those that the driver takes, each with its environment variable.
const FOR_THE_DRIVER: [(&str, &str); 17] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", ""),
    ("connect_timeout", ""),
    ("dbname", "PGDATABASE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("keepalives_retries", ""),
    ("options", "PGOPTIONS"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("sslnegotiation", ""),
    ("target_session_attrs", ""),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];
const FOR_TLS: [(&str, &str); 4] = [
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
];
/// Spellings that sqlx takes, and so an app's URL may have.
const ALIASES: [(&str, &str); 5] = [
    ("ssl-ca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
];
const SOCKET_FOLDERS: [&str; 3] = ["/var/run/postgresql", "/private/tmp", "/tmp"];

pub(super) fn parse(url: &str) -> Result<Parameters, Cause> {
    // The parser's own message is left out, as it may quote a password.
    let url =
        Url::parse(url).map_err(|_| Cause::invalid_config("the database's URL is not valid"))?;
    let known = || FOR_THE_DRIVER.into_iter().chain(FOR_TLS);
    let set = known().filter(|(_, variable)| !variable.is_empty());
    let mut found: Parameters = set
        .filter_map(|(name, variable)| {
            Some((name, env::var(variable).ok().filter(|it| !it.is_empty())?))
        })
        .collect();

    let port = url.port().map(|port| port.to_string()).unwrap_or_default();
    for (name, value) in [
        ("host", url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
        ("port", &port),
        ("user", url.username()),
        ("password", url.password().unwrap_or_default()),
        ("dbname", url.path().trim_start_matches('/')),
    ] {
        let value = percent_decode_str(value).decode_utf8();
        let value = value.map_err(|_| bad_parameter(name, WRONG_VALUE))?;
        found.extend((!value.is_empty()).then(|| (name, value.into_owned())));
    }
    let mut may_be_a_password = false;
    for (name, value) in url.query_pairs() {
        // After an `&` that was not encoded.
        let shown = if may_be_a_password { "?" } else { &*name }.to_owned();
        may_be_a_password |= name == "password";
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(&*name, |it| it.1);
        if let Some(setting) = name.strip_prefix("options[").and_then(|it| it.strip_suffix(']')) {
            let value = value.replace('\\', r"\\").replace(' ', r"\ ");
            *found.entry("options").or_default() += &format!(" -c {setting}={value}");
        } else if name == "options" {
            *found.entry("options").or_default() += &format!(" {value}");
        } else if name != "statement-cache-capacity" {
            let known = known().find(|(known, _)| *known == name);
            found
                .insert(known.ok_or_else(|| bad_parameter(&shown, UNKNOWN))?.0, value.into_owned());
        }
    }
    add_defaults(&mut found);
    Ok(found)
}

fn add_defaults(found: &mut Parameters) {
    let port = found.entry("port").or_insert("5432".into()).clone();
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    let host = found.get("hostaddr").cloned();
    found.entry("host").or_insert_with(|| {
        host.unwrap_or_else(|| {
            SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or("localhost").into()
        })
    });
    // So that a connection which went silent while it was idle is noticed before it is needed.
    found.entry("keepalives_idle").or_insert("60".into());
    if !found.contains_key("password") {
        let password = stored_password(found);
        found.extend(password.map(|password| ("password", password)));
    }
}

/// From the first line of `.pgpass` that matches. As in libpq, a file that others can read is ignored.
fn stored_password(found: &Parameters) -> Option<String> {
    let in_home = || Some(env::home_dir()?.join(".pgpass"));
    let path = env::var_os("PGPASSFILE").map(PathBuf::from).or_else(in_home)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).ok()?) & 0o077 != 0 {
        return None;
    }
    let user = found.get("user").cloned().or_else(|| env::var("USER").ok());
    let wanted = [
        found.get("host"),
        found.get("port"),
        found.get("dbname").or(user.as_ref()),
        user.as_ref(),
    ];
    fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let (mut fields, mut letters) = (vec![String::new()], line.chars());
        while let Some(letter) = letters.next() {
            match letter {
                ':' if fields.len() < 5 => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(letters.next()),
                _ => fields.last_mut()?.push(letter),
            }
        }
        let matches =
            fields.iter().zip(wanted).all(|(field, it)| field == "*" || Some(field) == it);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

/// One for each host. `host`, `hostaddr` and `port` are lists, of which one port serves for all.
pub(super) fn configs(parameters: &Parameters) -> Result<Vec<Config>, Cause> {
    let hosts = parameters.get("host").map_or(1, |hosts| hosts.split(',').count());
    let of_host = |at| {
        let mut one = parameters.clone();
        for (name, list) in
            one.iter_mut().filter(|(name, _)| ["host", "hostaddr", "port"].contains(name))
        {
            let item =
                list.split(',').nth(if *name == "port" && !list.contains(',') { 0 } else { at });
            *list = item.ok_or_else(|| bad_parameter(name, WRONG_VALUE))?.to_owned();
        }
        config(&one)
    };
    (0..hosts).map(of_host).collect()
}

fn config(parameters: &Parameters) -> Result<Config, Cause> {
    let mut pairs = Vec::new();
    for (name, value) in
        FOR_THE_DRIVER.iter().filter_map(|(name, _)| parameters.get_key_value(name))
    {
        let pair = format!("{name}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
        pair.parse::<Config>().map_err(|_| bad_parameter(name, WRONG_VALUE))?;
        pairs.push(pair);
    }
    pairs.join(" ").parse().map_err(|_| Cause::invalid_config("the database's URL is not valid"))
}
