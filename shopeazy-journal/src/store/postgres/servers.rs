//! The servers that the parameters name, each with all that it takes to connect.

use std::net::IpAddr;
use std::path::Path;

use shopeazy_core::__private::Cause;
use tokio_postgres::Config;

use super::passfile;
use super::tls::{Route, Tls};
use super::url::{FOR_THE_DRIVER, Parameters, not_valid};
use crate::store::sql::{WRONG_VALUE, bad_parameter};

/// Where builds of PostgreSQL put their socket.
pub(super) const SOCKET_FOLDERS: [&str; 3] = ["/var/run/postgresql", "/private/tmp", "/tmp"];

pub(super) struct Server {
    pub config: Config,
    pub tls: Tls,
}

/// In the order in which they are tried. `host`, `hostaddr` and `port` are lists, of which one port
/// serves for all.
pub(super) fn servers(parameters: &Parameters) -> Result<Vec<Server>, Cause> {
    let hosts = parameters.get("host").or(parameters.get("hostaddr"));
    let count = hosts.map_or(1, |hosts| hosts.split(',').count());
    let mut each = vec![parameters.clone(); count];
    for name in ["host", "hostaddr", "port"] {
        let Some(list) = parameters.get(name) else { continue };
        let items = Vec::from_iter(list.split(','));
        if items.len() != count && (name != "port" || items.len() != 1) {
            return Err(bad_parameter(name, "wrong number of items in the"));
        }
        for (one, item) in each.iter_mut().zip(items.into_iter().cycle()) {
            one.insert(name, item.to_owned());
            one.retain(|_, value| !value.is_empty());
        }
    }
    each.into_iter().map(|one| server(one, count > 1)).collect()
}

fn server(mut parameters: Parameters, is_one_of_several: bool) -> Result<Server, Cause> {
    let port = parameters.entry("port").or_insert("5432".into()).clone();
    let address = parameters.get("hostaddr").cloned();
    let host = parameters.entry("host");
    let host = host.or_insert_with(|| address.clone().unwrap_or_else(|| default_host(&port)));
    if host.starts_with('@') {
        return Err(bad_parameter("host", "abstract socket in the"));
    }
    let route = route(host, address.as_deref());

    // So that a connection which went silent while it was idle is noticed before it is needed.
    parameters.entry("keepalives_idle").or_insert("60".into());
    let wanted = parameters.entry("target_session_attrs").or_insert("any".into());
    if wanted == "primary" || (wanted == "any" && is_one_of_several) {
        *wanted = "read-write".into();
    }
    if !parameters.contains_key("password") {
        let password = passfile::password(&parameters);
        parameters.extend(password.map(|password| ("password", password)));
    }
    let (mut config, tls) = (config(&parameters)?, Tls::new(&parameters, route)?);
    config.ssl_mode(tls.mode);
    Ok(Server { config, tls })
}

fn default_host(port: &str) -> String {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or("localhost").into()
}

/// Another machine's name with a loopback address is a tunnel to that machine.
fn route(host: &str, address: Option<&str>) -> Route {
    let is_loopback = |text: &str| {
        text.eq_ignore_ascii_case("localhost")
            || text.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
    };
    if host.starts_with('/') && address.is_none() {
        Route::Socket
    } else if is_loopback(host) && address.is_none_or(is_loopback) {
        Route::Loopback
    } else {
        Route::Network
    }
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
    pairs.join(" ").parse().map_err(|_| not_valid())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_and_sockets_are_local() {
        for host in ["localhost", "LOCALHOST", "127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"]
        {
            assert_eq!(route(host, None), Route::Loopback, "{host}");
            assert_eq!(route(host, Some("192.0.2.1")), Route::Network, "{host}");
        }
        for host in ["db", "localhost.example", "127.0.0.1.example", "10.0.0.1", "2001:db8::1"] {
            assert_eq!(route(host, None), Route::Network, "{host}");
        }
        assert_eq!(route("/run", None), Route::Socket);
        assert_eq!(route("/run", Some("192.0.2.1")), Route::Network);
    }
}
