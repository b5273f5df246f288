//! A TCP proxy in front of the fake, for the faults that wiremock cannot make.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

/// What happens to one request.
#[derive(Clone, Debug)]
pub enum Mishap {
    /// Nothing.
    None,
    /// The connection is reset, and the server never sees the request.
    Reset,
    /// The server does the work, and the connection closes.
    LoseAnswer,
    /// The server does the work, and the connection closes halfway through the body.
    CutBody,
    /// The server does the work, and nothing follows the first half of the body.
    Stall,
    /// The server does the work, and the body comes a byte at a time, ten a second.
    Drip,
    /// These bytes are the answer, and the server never sees the request.
    Answer(Vec<u8>),
    /// The server does the work, and these bytes are the answer.
    AnswerAfterWork(Vec<u8>),
    /// The same, and then the connection closes.
    CloseAfterWork(Vec<u8>),
}

/// The bytes of an answer, which a page may read. Each of `headers` is a whole line.
pub fn answer(status: u16, headers: &[&str], body: &str) -> Vec<u8> {
    let headers: String = headers
        .iter()
        .chain(&["access-control-allow-origin: *"])
        .map(|line| format!("{line}\r\n"))
        .collect();
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).into()
}

/// A running proxy. It stops accepting when dropped.
#[derive(Debug)]
pub struct Wire {
    /// The base URL to give a client.
    pub url: String,
    counts: Arc<Counts>,
    accepting: JoinHandle<()>,
}

#[derive(Debug, Default)]
struct Counts {
    connections: AtomicUsize,
    closed: AtomicUsize,
    requests: AtomicUsize,
}

impl Wire {
    /// `script` gives the mishap of each request, by its number from 0. A browser's preflight is
    /// not counted.
    pub async fn start(
        upstream_url: &str,
        script: impl Fn(usize) -> Mishap + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let upstream: Arc<str> = upstream_url.trim_start_matches("http://").into();
        let (counts, script) = (Arc::new(Counts::default()), Arc::new(script));
        let shared = Arc::clone(&counts);
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                shared.connections.fetch_add(1, SeqCst);
                let (counts, script, upstream) = (shared.clone(), script.clone(), upstream.clone());
                tokio::spawn(async move {
                    let next = || script(counts.requests.fetch_add(1, SeqCst));
                    let _ = relay(client, &upstream, next).await;
                    counts.closed.fetch_add(1, SeqCst);
                });
            }
        });
        Ok(Self { url, counts, accepting })
    }

    /// How many requests have arrived.
    pub fn requests(&self) -> usize {
        self.counts.requests.load(SeqCst)
    }

    /// How many connections have been closed.
    pub fn closed(&self) -> usize {
        self.counts.closed.load(SeqCst)
    }

    /// How many connections have been opened.
    pub fn connections(&self) -> usize {
        self.counts.connections.load(SeqCst)
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn relay(mut client: TcpStream, upstream: &str, next: impl Fn() -> Mishap) -> io::Result<()> {
    let mut server = TcpStream::connect(upstream).await?;
    // Closing by reset leaves no port waiting, and a soak would run out of them.
    server.set_zero_linger()?;
    loop {
        let (request, _) = read_message(&mut client).await?;
        let is_preflight = request.starts_with(b"OPTIONS ");
        let mishap = if is_preflight { Mishap::None } else { next() };
        match &mishap {
            Mishap::Reset => return client.set_zero_linger(),
            Mishap::Answer(bytes) => {
                client.write_all(bytes).await?;
                continue;
            }
            _ => server.write_all(&request).await?,
        }
        let (answer, body_start) = read_message(&mut server).await?;
        let first_half = &answer[..body_start.midpoint(answer.len())];
        match mishap {
            Mishap::LoseAnswer => return Ok(()),
            Mishap::CutBody => return client.write_all(first_half).await,
            Mishap::CloseAfterWork(bytes) => return client.write_all(&bytes).await,
            Mishap::Stall => {
                client.write_all(first_half).await?;
                return client.read_u8().await.map(drop);
            }
            Mishap::Drip => {
                client.write_all(&answer[..body_start]).await?;
                for byte in &answer[body_start..] {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    client.write_u8(*byte).await?;
                }
            }
            Mishap::AnswerAfterWork(bytes) => client.write_all(&bytes).await?,
            _ => client.write_all(&answer).await?,
        }
    }
}

/// One HTTP/1.1 request or answer with a `Content-Length`, and where its body starts.
async fn read_message(stream: &mut TcpStream) -> io::Result<(Vec<u8>, usize)> {
    let mut bytes = Vec::with_capacity(1024);
    loop {
        if stream.read_buf(&mut bytes).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some(first_line) = bytes.iter().position(|byte| *byte == b'\n').map(|at| at + 1) else {
            continue;
        };
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let parsed = httparse::parse_headers(&bytes[first_line..], &mut headers)
            .map_err(io::Error::other)?;
        let httparse::Status::Complete((length, headers)) = parsed else { continue };
        let header =
            headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        let body: usize =
            header.and_then(|h| str::from_utf8(h.value).ok()?.parse().ok()).unwrap_or(0);
        if bytes.len() >= first_line + length + body {
            return Ok((bytes, first_line + length));
        }
    }
}
