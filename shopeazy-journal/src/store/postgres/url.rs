//! A URL and the `PG` variables, as libpq's named parameters. Each is honoured or refused by name,
//! and no value is ever shown.
//!
//! The driver reads the values, but is not given the URL, where it parts from libpq and could open
//! another database: it adds `?host=` and `?port=` to the URL's own, takes an `@` in the query for the
//! end of a user's name, and cannot say that no port was given.

use std::collections::BTreeMap;
use std::env;

use percent_encoding::percent_decode_str;
use shopeazy_core::__private::Cause;

use crate::store::sql::{UNKNOWN, WRONG_VALUE, bad_parameter};

pub(super) type Parameters = BTreeMap<&'static str, String>;

/// Each parameter with its environment variable, if it has one.
pub(super) const FOR_THE_DRIVER: [(&str, &str); 18] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("keepalives", ""),
    ("keepalives_idle", ""),
    ("keepalives_interval", ""),
    ("keepalives_retries", ""),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("options", "PGOPTIONS"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("tcp_user_timeout", ""),
    ("user", "PGUSER"),
];
const FOR_US: [(&str, &str); 5] = [
    ("passfile", "PGPASSFILE"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
];
/// To ignore one of these would open another database than psql does, or open it less safely. Each
/// has the values that ask for nothing more than we do.
const LACKING: [(&str, &str, &[&str]); 9] = [
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0"]),
    ("service", "PGSERVICE", &[]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
];
/// Spellings that libpq or sqlx takes, and so an app's URL may have.
const ALIASES: [(&str, &str); 6] = [
    ("keepalives_count", "keepalives_retries"),
    ("ssl-ca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
];

/// The query overrides the rest of the URL, and that the environment. No value is empty.
pub(super) fn parse(url: &str) -> Result<Parameters, Cause> {
    let set = known().filter_map(|(name, variable)| Some((name, env::var(variable).ok()?)));
    let mut found = Parameters::from_iter(set);

    // As a line of an .env file may end. A line break is no part of a database's name.
    let (_, rest) = url.trim_end().split_once("://").ok_or_else(not_valid)?;
    // A password may hold a `?`, so the hosts are looked for after it.
    let before_path = rest.split_once('/').map_or(rest, |(before, _)| before);
    let hosts_from = before_path.find('@').unwrap_or(0);
    let length =
        before_path[hosts_from..].find('?').map_or(before_path.len(), |at| hosts_from + at);
    let (authority, rest) = rest.split_at(length);
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) =
        hosts.split(',').map(host_and_port).collect::<Option<_>>().ok_or_else(not_valid)?;
    for (name, value) in [
        ("user", user),
        ("password", password),
        ("host", &hosts.join(",")),
        ("port", &ports.join(",")),
        ("dbname", path.strip_prefix('/').unwrap_or(path)),
    ] {
        if !value.is_empty() {
            found.insert(name, decode(value).ok_or_else(|| bad_parameter(name, WRONG_VALUE))?);
        }
    }
    add_query(&mut found, query)?;
    found.retain(|_, value| !value.is_empty());
    refuse_what_we_lack(&found)?;
    Ok(found)
}

fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lacking = LACKING.map(|(name, variable, _)| (name, variable));
    FOR_THE_DRIVER.into_iter().chain(FOR_US).chain(lacking)
}

fn host_and_port(text: &str) -> Option<(&str, &str)> {
    let Some(bracketed) = text.strip_prefix('[') else {
        return Some(text.split_once(':').unwrap_or((text, "")));
    };
    bracketed.split_once("]:").or_else(|| Some((bracketed.strip_suffix(']')?, "")))
}

fn add_query(found: &mut Parameters, query: &str) -> Result<(), Cause> {
    let mut is_after_password = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').ok_or_else(|| bad_parameter("?", UNKNOWN))?;
        let (name, value) = decode(name).zip(decode(value)).ok_or_else(not_valid)?;
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(&*name, |it| it.1);
        if let Some(setting) = name.strip_prefix("options[").and_then(|it| it.strip_suffix(']')) {
            let value = value.replace('\\', r"\\").replace(' ', r"\ ");
            *found.entry("options").or_default() += &format!(" -c {setting}={value}");
        } else if name == "options" {
            // They add up, since a `search_path` that was dropped would lead to an empty journal.
            *found.entry("options").or_default() += &format!(" {value}");
        } else if let Some((name, _)) = known().find(|(known, _)| *known == name) {
            found.insert(name, value);
        } else if name != "statement-cache-capacity" {
            // It may be the rest of a password whose `&` was not encoded.
            return Err(bad_parameter(if is_after_password { "?" } else { name }, UNKNOWN));
        }
        is_after_password |= name == "password";
    }
    Ok(())
}

fn refuse_what_we_lack(found: &Parameters) -> Result<(), Cause> {
    for (name, variable, harmless) in LACKING {
        if found.get(name).is_some_and(|value| !harmless.contains(&value.as_str())) {
            return Err(Cause::invalid_config(format!(
                "the journal cannot do what `{name}` asks, so take it out of the database's URL, \
                 and unset {variable}"
            )));
        }
    }
    Ok(())
}

/// A `+` stays a `+`.
fn decode(text: &str) -> Option<String> {
    percent_decode_str(text).decode_utf8().ok().map(String::from)
}

/// Says no more, since any part may be a password.
pub(super) fn not_valid() -> Cause {
    Cause::invalid_config("the database's URL is not valid")
}
