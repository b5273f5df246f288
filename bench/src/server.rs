//! A server that does as little as it can.

use std::env;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// The id of every order.
pub const ORDER_ID: &str = "order_0123456789";
/// A longer body is echoed, so that large answers are measured with large requests.
const SMALL_BODY: usize = 1000;

/// The server in a process of its own, so that it is not measured.
#[derive(Debug)]
pub struct Server {
    /// The base URL to give a client.
    pub url: String,
    /// It stops when its standard input is dropped.
    _process: Child,
}

impl Server {
    /// Runs this program with the argument `server`, on which it must call [`serve`].
    pub fn start() -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        let mut process =
            command.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(process.stdout.take().context("no output")?).lines();
        Ok(Self { url: lines.next().context("the server did not start")??, _process: process })
    }
}

/// Prints its URL, and serves until standard input closes.
pub async fn serve() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    std::thread::spawn(|| {
        let _ = io::read_to_string(io::stdin());
        std::process::exit(0)
    });
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(answer_all(stream));
    }
}

async fn answer_all(mut stream: TcpStream) -> Result<()> {
    let (mut input, mut failed) = (Vec::with_capacity(4096), 0);
    let small = created("");
    while stream.read_buf(&mut input).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut request = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head) = request.parse(&input)? else { continue };
        let number = |name| {
            let header = request.headers.iter().find(|header| header.name == name);
            header.and_then(|header| str::from_utf8(header.value).ok()?.parse().ok()).unwrap_or(0)
        };
        let (length, failures) = (number("content-length"), number("x-failures"));
        if input.len() < head + length {
            continue;
        }
        failed = if failed < failures { failed + 1 } else { 0 };
        if failed > 0 {
            stream
                .write_all(b"HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\n\r\n")
                .await?;
        } else if length > SMALL_BODY {
            let echo = format!(r#","echo":{}"#, str::from_utf8(&input[head..])?);
            stream.write_all(created(&echo).as_bytes()).await?;
        } else {
            stream.write_all(small.as_bytes()).await?;
        }
        input.clear();
    }
    Ok(())
}

fn created(more_fields: &str) -> String {
    let body =
        format!(r#"{{"id":"{ORDER_ID}","accessToken":"tok_0123456789abcdef"{more_fields}}}"#);
    let length = body.len();
    format!(
        "HTTP/1.1 201 Created\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}
