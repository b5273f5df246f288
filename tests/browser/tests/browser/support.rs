//! A fake behind a wire, and a host in which the probe calls it.

use std::cell::RefCell;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

pub use serde_json::{Value, json};
pub use shopeazy_fake::{Endpoint, FakeShopEazy, Fault, Reply, StatusCode, route};
pub use storefront_client::Method;
pub use tests::faults::{answers, coded};
pub use tests::wire::{Mishap, Wire};

/// Somewhere that WebAssembly runs.
pub trait Host {
    /// What the probe reports of `task`.
    async fn run(&self, task: Value) -> Value;
}

pub fn probe() -> &'static Path {
    static BUILT: LazyLock<PathBuf> =
        LazyLock::new(|| browser_tests::build("browser-probe").unwrap());
    &BUILT
}

pub struct Rig {
    pub fake: FakeShopEazy,
    pub wire: Wire,
}

impl Rig {
    /// The first requests meet these mishaps, and later ones none.
    pub async fn with(mishaps: impl IntoIterator<Item = Mishap>) -> Self {
        let (fake, mishaps) = (FakeShopEazy::start().await, Vec::from_iter(mishaps));
        fake.add_endpoint(Endpoint::storefront(Method::POST, "/test/unkeyed"));
        fake.add_endpoint(Endpoint::storefront(Method::GET, "/test/read"));
        let script = move |number: usize| mishaps.get(number).cloned().unwrap_or(Mishap::None);
        Self { wire: Wire::start(&fake.url(), script).await.unwrap(), fake }
    }

    pub fn task(&self, scenario: &str, retry: bool) -> Value {
        json!({"scenario": scenario, "url": self.wire.url, "retry": retry})
    }

    pub fn orders(&self) -> usize {
        self.fake.ledger().orders.len()
    }
}

/// A program that listens on loopback, until this is dropped.
pub struct Server {
    pub url: String,
    pub port: u16,
    process: Child,
}

impl Server {
    pub async fn start(command: impl FnOnce(u16) -> Command) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        Self::start_on(port, command(port)).await
    }

    pub async fn start_on(port: u16, mut command: Command) -> Self {
        let address = SocketAddr::from(([127, 0, 0, 1], port));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let process = command.stdout(Stdio::null()).spawn();
        let process = process.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let server = Self { url: format!("http://{address}"), port, process };
        eventually("it listens", async || TcpStream::connect(address).is_ok()).await;
        server
    }

    /// Presses Ctrl-C, and says whether the program then ends well.
    pub async fn interrupt(&mut self) -> bool {
        let kill = format!("kill -INT {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let process = RefCell::new(&mut self.process);
        eventually("it ends", async || process.borrow_mut().try_wait().unwrap().is_some()).await;
        self.process.wait().unwrap().success()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Its whole group, since it may have started others.
        let _ = Command::new("sh")
            .args(["-c", &format!("kill -9 -{} 2>/dev/null", self.process.id())])
            .status();
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub async fn eventually(what: &str, is_so: impl AsyncFn() -> bool) {
    for _ in 0..3000 {
        if is_so().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never came to be that {what}");
}
