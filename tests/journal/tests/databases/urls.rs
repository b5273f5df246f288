//! A URL that psql takes opens the same database, or is refused by the name of what the journal lacks.

use crate::server::{Server, free_port};

const PASSWORD: &str = "a+b?c#d:e";

#[test]
#[ignore = "starts a PostgreSQL server"]
fn a_url_means_what_it_does_to_psql() {
    let server = Server::start();
    let (port, folder, closed) = (server.port, server.folder(), free_port());
    let (here, socket) = (format!("127.0.0.1:{port}"), folder.replace('/', "%2F"));
    server.sql(&format!(r#"CREATE ROLE "me@shop" SUPERUSER LOGIN PASSWORD '{PASSWORD}'"#));
    for name in ["shop", "tea & café#1", "me@shop"] {
        server.sql(&format!(r#"CREATE DATABASE "{name}""#));
    }
    server.shell(&format!(
        r#"sed -i '1i host all "me@shop" 127.0.0.1/32 scram-sha-256' data/pg_hba.conf
           echo '127.0.0.1:{closed}:*:*:wrong' >passwords
           echo '127.0.0.1:{port}:shop:me@shop:a+b?c#d\:e' >>passwords; chmod 600 passwords"#
    ));
    server.reload();

    let opens = |rest: String, variables: &str, session| {
        server.both_open(&format!("postgres://{rest}"), variables, session);
    };
    let (journal, me) = ("journal shop tls", "me@shop shop tls");
    opens(format!("journal@{here}/shop"), "", journal);
    opens(format!("journal@{here}?dbname=shop"), "", journal);
    opens(format!("journal@{here}/postgres?dbname=other&dbname=shop"), "", journal);
    opens(format!("journal@{here}/tea%20&%20caf%C3%A9#1"), "", "journal tea & café#1 tls");
    opens(format!("journal@[127.0.0.1]:{port}/shop"), "", journal);
    opens(format!("journal@{here}/shop?sslmode=disable&"), "", "journal shop clear");
    opens(format!("journal@{here}/shop?gssencmode=disable&connect_timeout=9"), "", journal);

    // Several hosts.
    opens(format!("journal@127.0.0.1:{closed},{here}/shop"), "", journal);
    opens(format!("journal@/shop?host=127.0.0.1,127.0.0.1&port={closed},{port}"), "", journal);
    opens(format!("journal@/shop?host={folder}/none,127.0.0.1&port={port}"), "", journal);
    opens(format!("journal@{here}/shop?target_session_attrs=primary"), "", journal);

    // The query overrides the rest, and that the variables.
    let on_socket = "journal shop socket";
    opens(format!("journal@127.0.0.1:{closed}/shop?port={port}"), "", journal);
    opens(format!("journal@{here}/shop?host={folder}"), "", on_socket);
    opens("journal@127.0.0.1/shop".into(), &format!("PGPORT={port} PGDATABASE=postgres"), journal);
    let everything = format!("PGHOST={folder} PGPORT={port} PGUSER=journal PGDATABASE=shop");
    opens(String::new(), &everything, on_socket);
    opens(format!("journal@/shop?hostaddr=127.0.0.1&port={port}"), "", journal);

    // Sockets, which have no TLS whatever the mode.
    opens(format!("journal:pw@/shop?host={folder}&port={port}"), "", on_socket);
    opens(format!("journal@{socket}:{port}/shop?sslmode=require"), "", on_socket);

    // libpq's name for what the driver calls `keepalives_retries`.
    opens(format!("me%40shop:{PASSWORD}@{here}/shop?keepalives_count=3"), "", me);

    // Passwords.
    opens(format!("me%40shop:{PASSWORD}@{here}/shop"), "", me);
    opens(format!("{here}/shop?user=me@shop&password={PASSWORD}"), "", me);
    opens(format!("me%40shop@{here}"), &format!("PGPASSWORD={PASSWORD}"), "me@shop me@shop tls");
    opens(format!("me%40shop@127.0.0.1:{closed},{here}/shop"), "PGPASSFILE=passwords", me);
    opens(format!("me%40shop@{here}/shop?passfile=passwords&channel_binding=require"), "", me);

    let url = format!("postgres://journal@{here}/shop");
    server.both_refuse(&format!("{url}?port={port},{port}"), "", "`port`");
    server.both_refuse(&format!("{url}?hostaddr=127.0.0.1,127.0.0.1"), "", "`hostaddr`");
    server.both_refuse(&format!("{url}?user=me@shop&password=a%20b"), "", "password");
    server.both_refuse(&format!("postgres://journal@[127.0.0.1:{port}/shop"), "", "not valid");
    server.both_refuse(&url, "PGCHANNELBINDING=require", "channel binding");
    server.both_refuse(&url, "PGGSSENCMODE=require", "`gssencmode`");

    server.shell(r"printf '[shop]\ndbname=shop\n' >.pg_service.conf");
    for (rest, variables, lacking) in [
        ("?service=shop", "", "`service`"),
        ("", "PGSERVICE=shop", "PGSERVICE"),
        ("", "PGSSLCRL=revoked.crl", "`sslcrl`"),
        ("", "PGREQUIRESSL=1", "PGREQUIRESSL"),
        ("", "PGSSLMINPROTOCOLVERSION=TLSv1.3", "`ssl_min_protocol_version`"),
        ("?target_session_attrs=prefer-standby", "", "`target_session_attrs`"),
        ("?client_encoding=LATIN1", "", "`client_encoding`"),
    ] {
        let url = format!("{url}{rest}");
        assert_eq!(server.psql_session(&url, variables).as_deref(), Ok(journal));
        server.journal_refuses(&url, variables, lacking);
    }
}
