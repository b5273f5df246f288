//! A TCP relay in front of PostgreSQL, which can hold traffic back or go silent.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::support::Database;

pub struct Relay {
    /// The database's URL through the relay, without TLS.
    pub url: String,
    rules: Arc<Rules>,
    _tasks: JoinSet<()>,
}

#[derive(Default)]
struct Rules {
    /// The next bytes from a client that hold this text wait, with all that follow them.
    held_text: Mutex<Option<&'static str>>,
    is_holding: watch::Sender<bool>,
    /// Goes up when the connections that are open fall silent.
    failovers: watch::Sender<u32>,
}

impl Relay {
    pub async fn before(database: &Database) -> Self {
        let (_, rest) = database.url.split_once('@').unwrap();
        let server = rest.split_once('/').unwrap().0.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = database.url.replace(&server, &listener.local_addr().unwrap().to_string());
        let (rules, mut tasks) = (Arc::<Rules>::default(), JoinSet::new());
        let shared = Arc::clone(&rules);
        tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect(&server).await.unwrap();
                connections.spawn(relay(client, server, Arc::clone(&shared)));
            }
        });
        Self { url: url.replace("sslmode=require", "sslmode=disable"), rules, _tasks: tasks }
    }

    /// Returns once such bytes are being held.
    pub async fn hold(&self, text: &'static str) {
        *self.rules.held_text.lock().unwrap() = Some(text);
        self.rules.is_holding.subscribe().wait_for(|is_holding| *is_holding).await.unwrap();
    }

    /// Open connections carry nothing more, and are not closed. New ones work.
    pub fn fail_over(&self) {
        self.rules.failovers.send_modify(|count| *count += 1);
    }

    pub fn release(&self) {
        self.rules.is_holding.send_replace(false);
    }
}

async fn relay(mut client: TcpStream, mut server: TcpStream, rules: Arc<Rules>) {
    client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let up = async {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from_client.read(&mut bytes).await {
            let text = String::from_utf8_lossy(&bytes[..length]);
            if rules.held_text.lock().unwrap().take_if(|held| text.contains(*held)).is_some() {
                rules.is_holding.send_replace(true);
                rules.is_holding.subscribe().wait_for(|is_holding| !is_holding).await.unwrap();
            }
            let _ = to_server.write_all(&bytes[..length]).await;
        }
        let _ = to_server.shutdown().await;
    };
    let down = async {
        let _ = copy(&mut from_server, &mut to_client).await;
        let _ = to_client.shutdown().await;
    };
    let mut failovers = rules.failovers.subscribe();
    tokio::select! {
        _ = async { tokio::join!(up, down) } => {}
        _ = failovers.changed() => std::future::pending().await,
    }
}
