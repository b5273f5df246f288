//! The runtime of Cloudflare Workers.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::*;

const WORKER: &str = r#"
import { initSync, run } from "browser_probe.js";
import module from "browser_probe_bg.wasm";

initSync({ module });
export default { fetch: async (request) => new Response(await run(await request.text())) };
"#;
/// The worker can reach loopback, and nothing else.
const CONFIG: &str = r#"
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "probe", worker = (compatibilityDate = "2025-01-01", modules = [
      (name = "worker.js", esModule = embed "worker.js"),
      (name = "browser_probe.js", esModule = embed "browser_probe.js"),
      (name = "browser_probe_bg.wasm", wasm = embed "browser_probe_bg.wasm"),
    ])),
    (name = "internet", network = (allow = ["127.0.0.1/32"])),
  ],
  sockets = [(name = "http", http = (), service = "probe")],
);
"#;

pub struct Workerd {
    server: Server,
    _folder: TempDir,
}

impl Workerd {
    pub async fn with_probe() -> Self {
        let folder = TempDir::new().unwrap();
        for file in ["browser_probe.js", "browser_probe_bg.wasm"] {
            fs::copy(probe().join(file), folder.path().join(file)).unwrap();
        }
        for (file, text) in [("worker.js", WORKER), ("config.capnp", CONFIG)] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let server = Server::start(|port| {
            let mut command = Command::new("workerd");
            command.args([
                "serve",
                "config.capnp",
                &format!("--socket-addr=http=127.0.0.1:{port}"),
            ]);
            command.current_dir(&folder);
            command
        });
        Self { server: server.await, _folder: folder }
    }
}

impl Host for Workerd {
    async fn run(&self, task: Value) -> Value {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        http.post(&self.server.url).json(&task).send().await.unwrap().json().await.unwrap()
    }
}
