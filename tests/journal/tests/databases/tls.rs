//! Certificates are checked at least as far as libpq checks them.

use crate::server::Server;

const SESSION: &str = "journal postgres tls";
/// OpenSSL and rustls both read the system's roots from this file.
const PUBLIC: &str = "SSL_CERT_FILE=public.crt";
const GOOD: &str = r"subjectAltName=DNS:db.invalid\nbasicConstraints=CA:FALSE";

/// With the roots `public.crt` and `private.crt`.
fn server() -> Server {
    let server = Server::start();
    server.shell(
        "for root in public private; do
             openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$root -keyout $root.key -out $root.crt
         done",
    );
    server
}

fn issue(server: &Server, root: &str, extensions: &str) {
    server.shell(&format!(
        "openssl req -new -key data/server.key -subj /CN=db.invalid |
         openssl x509 -req -CA {root}.crt -CAkey {root}.key -extfile <(printf '{extensions}') >data/server.crt"
    ));
    server.reload();
}

/// The name is another machine's, and the address is still this server's.
fn remote(server: &Server, query: &str) -> String {
    format!("postgres://journal@db.invalid:{}/postgres?hostaddr=127.0.0.1&{query}", server.port)
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn with_no_mode_a_host_that_is_not_local_is_verified() {
    let server = server();
    let url = remote(&server, "");
    server.journal_refuses(&url, PUBLIC, "`sslmode=require`");
    server.both_open(&remote(&server, "sslmode=require"), PUBLIC, SESSION);
    server.both_open(&url, "PGSSLMODE=prefer", SESSION);
    server.both_open(&server.url(), "", SESSION);

    issue(&server, "public", GOOD);
    server.both_open(&url, PUBLIC, SESSION);
    server.journal_refuses(&url.replace("db.", "other."), PUBLIC, "not valid for name");
    issue(&server, "private", GOOD);
    server.both_open(&remote(&server, "sslrootcert=private.crt"), PUBLIC, SESSION);

    // The pooler has no TLS at all.
    let without_tls =
        server.control("pool").replace("127.0.0.1", "db.invalid") + "?hostaddr=127.0.0.1";
    server.journal_refuses(&without_tls, PUBLIC, "`sslmode=disable`");
    assert!(server.journal_session(&without_tls, "PGSSLMODE=disable").is_ok());
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn a_root_that_is_given_is_the_only_one_trusted() {
    let server = server();
    let url = |query| remote(&server, query);
    // libpq has known `system` only since version 16, so psql is not asked.
    server.journal_refuses(
        &format!("{}?sslrootcert=system", server.url()),
        PUBLIC,
        "UnknownIssuer",
    );
    server.journal_refuses(&url("sslrootcert=system&sslmode=require"), PUBLIC, "verify-full");

    issue(&server, "public", GOOD);
    assert_eq!(server.journal_session(&url("sslrootcert=system"), PUBLIC).as_deref(), Ok(SESSION));
    server.both_refuse(&url("sslmode=verify-ca"), PUBLIC, "`sslrootcert`");
    for mode in ["sslmode=require", "sslmode=verify-ca", "sslmode=verify-full"] {
        server.both_open(&url(mode), "PGSSLROOTCERT=public.crt", SESSION);
        server.both_refuse(
            &url(mode),
            &format!("{PUBLIC} PGSSLROOTCERT=private.crt"),
            "UnknownIssuer",
        );
    }

    server.shell("mkdir .postgresql; cp private.crt .postgresql/root.crt");
    server.both_refuse(&url("sslmode=require"), PUBLIC, "UnknownIssuer");
    issue(&server, "private", GOOD);
    server.both_open(&url("sslmode=verify-full"), PUBLIC, SESSION);
    server.shell("touch .postgresql/root.crl");
    server.journal_refuses(&url("sslmode=verify-full"), PUBLIC, "root.crl");
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn a_certificate_that_only_openssl_takes_is_named_with_a_way_on() {
    let server = server();
    let url = remote(&server, "sslmode=verify-full&sslrootcert=private.crt");
    for (extensions, cause, mode, query) in [
        (
            r"subjectAltName=DNS:db.invalid\nbasicConstraints=CA:TRUE",
            "authority's own",
            "require",
            "",
        ),
        ("basicConstraints=CA:FALSE", "common name", "verify-ca", "&sslrootcert=private.crt"),
    ] {
        issue(&server, "private", extensions);
        assert_eq!(server.psql_session(&url, "").as_deref(), Ok(SESSION));
        server.journal_refuses(&url, "", cause);
        server.journal_refuses(&url, "", &format!("`sslmode={mode}`"));
        server.both_open(&remote(&server, &format!("sslmode={mode}{query}")), "", SESSION);
    }
    // OpenSSL 3.2 and later need `-x509v1` for this, and earlier ones do not know it.
    server.shell(
        "v1() { openssl req -x509 -config /dev/null -key data/server.key -subj /CN=db.invalid $1; }
         { v1 -x509v1 || v1; } >data/server.crt",
    );
    server.reload();
    assert_eq!(server.psql_session(&server.url(), "").as_deref(), Ok(SESSION));
    server.journal_refuses(&server.url(), "", "version 1");
    server.both_open(&server.url(), "PGSSLMODE=disable", "journal postgres clear");
}
