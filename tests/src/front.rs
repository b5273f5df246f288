//! A TLS front on loopback, under a root of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// The address that a front listens on, and the usual name in its certificate.
pub const LOOPBACK: &str = "127.0.0.1";
/// HTTP/1.1, as ALPN names it.
pub const HTTP_1: &str = "http/1.1";
/// HTTP/2, likewise.
pub const HTTP_2: &str = "h2";

/// A running front. It ends with its runtime.
#[derive(Debug)]
pub struct Front {
    /// The base URL to give a client.
    pub url: String,
    /// The root to trust, as PEM.
    pub root: String,
    handshakes: Arc<AtomicUsize>,
    silence: Arc<Notify>,
}

impl Front {
    /// Relays bytes to a plain server that speaks `protocol`, as the fake does both.
    pub async fn relay(name: &str, protocol: &str, upstream_url: &str) -> Result<Self> {
        let upstream: Arc<str> = upstream_url.trim_start_matches("http://").into();
        let silence = Arc::<Notify>::default();
        let silenced = Arc::clone(&silence);
        let relay = move |mut client| {
            let (upstream, silenced) = (Arc::clone(&upstream), Arc::clone(&silenced));
            async move {
                let mut server = TcpStream::connect(&*upstream).await?;
                server.set_nodelay(true)?;
                tokio::select! {
                    done = tokio::io::copy_bidirectional(&mut client, &mut server) => done,
                    () = silenced.notified() => std::future::pending().await,
                }
            }
        };
        Ok(Self { silence, ..Self::serve(name, protocol, relay).await? })
    }

    /// Gives each connection to `handle`. The certificate is for `name`.
    pub async fn serve<Done: Future<Output: Send> + Send>(
        name: &str,
        protocol: &str,
        handle: impl Fn(TlsStream<TcpStream>) -> Done + Clone + Send + Sync + 'static,
    ) -> Result<Self> {
        let (mut config, root) = certify(name)?;
        config.alpn_protocols = vec![protocol.into()];
        let acceptor = TlsAcceptor::from(Arc::new(config));
        let listener = TcpListener::bind((LOOPBACK, 0)).await?;
        let url = format!("https://{}", listener.local_addr()?);
        let handshakes = Arc::<AtomicUsize>::default();
        let counter = Arc::clone(&handshakes);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                counter.fetch_add(1, SeqCst);
                let (acceptor, handle) = (acceptor.clone(), handle.clone());
                tokio::spawn(async move {
                    socket.set_nodelay(true)?;
                    handle(acceptor.accept(socket).await?).await;
                    anyhow::Ok(())
                });
            }
        });
        Ok(Self { url, root, handshakes, silence: Arc::default() })
    }

    /// How many connections have been opened.
    pub fn handshakes(&self) -> usize {
        self.handshakes.load(SeqCst)
    }

    /// The relayed connections that are open stay so, and carry nothing more, as after a NAT drop.
    pub fn silence(&self) {
        self.silence.notify_waiters();
    }
}

fn certify(name: &str) -> Result<(ServerConfig, String)> {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, "Test root");
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let leaf = CertificateParams::new([name.to_owned()])?.signed_by(&key, &root)?;
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![leaf.into()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
    Ok((config, root.pem()))
}
