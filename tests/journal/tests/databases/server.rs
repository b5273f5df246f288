//! A PostgreSQL server of one test's own, and what psql and the journal each make of a URL for it.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::PROBE;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/postgres");
/// A session's user and database, and whether it came by a socket, in the clear or by TLS.
const SESSIONS: &str = "
    SELECT DISTINCT concat_ws(' ', usename, datname,
        CASE WHEN client_addr IS NULL THEN 'socket' WHEN ssl THEN 'tls' ELSE 'clear' END, client_dn)
    FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)";

pub struct Server {
    pub port: u16,
    pooler_port: u16,
    folder: TempDir,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// What it printed, or else its complaint.
fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

impl Server {
    fn new() -> Self {
        // A socket's path must be short.
        let folder = TempDir::new_in("/tmp").unwrap();
        Self { port: free_port(), pooler_port: free_port(), folder }
    }

    pub fn start() -> Self {
        let server = Self::new();
        server.control("start");
        server
    }

    pub fn standby(&self) -> Self {
        let standby = Self::new();
        output(standby.script("standby").arg(self.port.to_string())).unwrap();
        standby
    }

    /// Runs a command of `.ci/postgres`.
    pub fn control(&self, command: &str) -> String {
        output(&mut self.script(command)).unwrap()
    }

    fn script(&self, command: &str) -> Command {
        let mut script = Command::new(SCRIPT);
        script.args([command, self.folder()]).env("POSTGRES_PORT", self.port.to_string());
        script.env("POOLER_PORT", self.pooler_port.to_string());
        script
    }

    /// It holds the socket, and is the home of psql and of the probe.
    pub fn folder(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    pub fn url(&self) -> String {
        format!("postgres://journal@127.0.0.1:{}/postgres", self.port)
    }

    pub fn shell(&self, script: &str) {
        output(Command::new("bash").args(["-ec", script]).current_dir(self.folder())).unwrap();
    }

    pub fn sql(&self, sql: &str) -> String {
        let url = format!("{}?host={}", self.url(), self.folder());
        output(self.program("psql", "").args(["-XAtw", "-c", sql, &url])).unwrap()
    }

    pub fn wait_for(&self, sql: &str, result: &str) {
        let started = Instant::now();
        while self.sql(sql) != result {
            assert!(started.elapsed() < Duration::from_secs(30), "{sql} gives {}", self.sql(sql));
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Makes the server read its settings, its rules and its certificate again.
    pub fn reload(&self) {
        let loaded = self.sql("SELECT pg_conf_load_time()");
        self.sql("SELECT pg_reload_conf()");
        self.wait_for(&format!("SELECT pg_conf_load_time() > '{loaded}'"), "t");
    }

    /// With no variables but these, which are `NAME=value` with spaces between.
    fn program(&self, name: &str, variables: &str) -> Command {
        let mut command = Command::new(name);
        command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", self.folder());
        command.envs(variables.split_whitespace().map(|pair| pair.split_once('=').unwrap()));
        command.current_dir(self.folder());
        command
    }

    /// The session that psql gets.
    pub fn psql_session(&self, url: &str, variables: &str) -> Result<String, String> {
        let own = format!("{SESSIONS} WHERE pid = pg_backend_pid()");
        output(self.program("psql", variables).args(["-XAtw", "-c", &own, url]))
    }

    /// The session that a journal gets on this server, or its error.
    pub fn journal_session(&self, url: &str, variables: &str) -> Result<String, String> {
        let name = format!("probe{}", fastrand::u64(..));
        let mut probe = self.program(PROBE, variables);
        probe.args(["hold", url]).env("PGAPPNAME", &name);
        let mut probe = probe.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(probe.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let session = self.sql(&format!("{SESSIONS} WHERE application_name = '{name}'"));
        probe.wait().unwrap();
        if said == "open" { Ok(session) } else { Err(said) }
    }

    #[track_caller]
    pub fn both_open(&self, url: &str, variables: &str, session: &str) {
        let sessions = [self.psql_session(url, variables), self.journal_session(url, variables)];
        assert_eq!(sessions, [Ok(session.into()), Ok(session.into())], "{variables} {url}");
    }

    #[track_caller]
    pub fn both_refuse(&self, url: &str, variables: &str, cause: &str) {
        assert!(self.psql_session(url, variables).is_err(), "psql opens {variables} {url}");
        self.journal_refuses(url, variables, cause);
    }

    #[track_caller]
    pub fn journal_refuses(&self, url: &str, variables: &str, cause: &str) {
        let result = self.journal_session(url, variables);
        assert!(
            result.as_ref().is_err_and(|it| it.contains(cause)),
            "{variables} {url}: {result:?}"
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = output(&mut self.script("stop"));
    }
}
