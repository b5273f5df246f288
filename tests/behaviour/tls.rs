//! Real TLS, and HTTP/2 over it. Both of rustls's providers are enabled in this program.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use merchant_client::{Advice, Client, ErrorKind};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::support::*;

/// Serves TLS on loopback under a new root. Returns the URL, and the root as PEM.
async fn serve<Done: Future<Output: Send> + Send>(
    name: &str,
    protocol: &str,
    handle: impl Fn(TlsStream<TcpStream>) -> Done + Clone + Send + 'static,
) -> (String, String) {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, "Test root");
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &root).unwrap();

    let mut config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![leaf.into()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
            .unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (acceptor, handle) = (acceptor.clone(), handle.clone());
            tokio::spawn(async move {
                if let Ok(stream) = acceptor.accept(socket).await {
                    handle(stream).await;
                }
            });
        }
    });
    (url, root.pem())
}

async fn in_front_of(rig: &Rig, name: &str) -> (String, String) {
    let upstream = rig.wire.url.replace("http://", "");
    let relay = move |mut stream| {
        let upstream = upstream.clone();
        async move {
            tokio::io::copy_bidirectional(&mut stream, &mut TcpStream::connect(upstream).await?)
                .await
        }
    };
    serve(name, "http/1.1", relay).await
}

fn trusting(url: &str, root: &str) -> Client {
    Client::builder("token").base_url(url).root_certificate(root).build().unwrap()
}

#[tokio::test]
async fn a_root_of_ones_own_is_trusted() {
    let rig = Rig::start().await;
    let (url, root) = in_front_of(&rig, "127.0.0.1").await;
    for pem in [root.clone(), root.replace('\n', "\r\n"), format!("\u{feff}{root}")] {
        update(&trusting(&url, &pem)).await.unwrap();
    }
    assert_eq!(rig.fake.ledger().product_updates.len(), 3);
}

#[tokio::test]
async fn an_untrusted_certificate_or_another_name_is_refused_with_nothing_sent() {
    let rig = Rig::start().await;
    let (url, _) = in_front_of(&rig, "127.0.0.1").await;
    let (misnamed, other_root) = in_front_of(&rig, "other.invalid").await;
    for api in [api_at(&url), trusting(&url, &other_root), trusting(&misnamed, &other_root)] {
        let error = update(&api).await.unwrap_err();
        assert!(error.to_string().contains("certificate"), "{error}");
        assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::Connect, false));
    }
    assert_eq!(rig.wire.connections(), 0);
}

#[tokio::test]
async fn a_refused_http2_stream_is_one_request() {
    let streams = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&streams);
    let refuse = move |stream| {
        let counter = Arc::clone(&counter);
        async move {
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((_, mut respond))) = connection.accept().await {
                counter.fetch_add(1, SeqCst);
                respond.send_reset(h2::Reason::REFUSED_STREAM);
            }
        }
    };
    let (url, root) = serve("127.0.0.1", "h2", refuse).await;
    let error = update(&trusting(&url, &root)).await.unwrap_err();
    assert_eq!((error.kind(), error.advice()), (ErrorKind::Transport, Advice::Retry));
    assert_eq!(streams.load(SeqCst), 1);
}
