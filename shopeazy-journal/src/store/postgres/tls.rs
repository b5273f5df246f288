//! libpq's `sslmode`, on rustls.

use std::sync::Arc;
use std::{env, fs};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use shopeazy_core::__private::Cause;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::url::Parameters;
use crate::store::sql::{WRONG_VALUE, bad_parameter, failed};

/// How a server is reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Route {
    Socket,
    Loopback,
    Network,
}

/// How the connections to one server are secured.
pub(super) struct Tls {
    pub mode: SslMode,
    pub connector: MakeRustlsConnect,
    /// The certificate is checked, though the user did not ask for that.
    verifies_by_default: bool,
}

/// Checks as much of the server's certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    /// `None` trusts any certificate.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

/// Each parameter with the file in `~/.postgresql` that libpq reads if it is not given.
const DEFAULT_FILES: [(&str, &str); 4] = [
    ("sslcert", "postgresql.crt"),
    ("sslcrl", "root.crl"),
    ("sslkey", "postgresql.key"),
    ("sslrootcert", "root.crt"),
];

/// A certificate that OpenSSL takes and rustls does not.
struct Unusable {
    /// Words of rustls's error.
    sign: &'static str,
    problem: &'static str,
    /// The safest setting that works with it.
    way_on: &'static str,
}

const UNUSABLE: [Unusable; 3] = [
    Unusable {
        sign: "UnsupportedCertVersion",
        problem: "is X.509 version 1, which cannot be used",
        way_on: "No mode can encrypt with it",
    },
    Unusable {
        sign: "CaUsedAsEndEntity",
        problem: "is a certificate authority's own, which cannot be verified",
        way_on: "Until then, `sslmode=require` with no `sslrootcert` encrypts without checking it",
    },
    Unusable {
        sign: "not valid for any names",
        problem: "names its host only in its common name, which is not read",
        way_on: "Until then, `sslmode=verify-ca` with its root in `sslrootcert` encrypts, and checks \
                 all but the name",
    },
];

impl Tls {
    pub(super) fn new(parameters: &Parameters, route: Route) -> Result<Self, Cause> {
        let parameters = &with_default_files(parameters);
        let given = parameters.get("sslmode").map(|mode| mode.to_ascii_lowercase());
        let root = parameters.get("sslrootcert").map(String::as_str);
        let default = if route == Route::Network || root == Some("system") {
            "verify-full"
        } else {
            "prefer"
        };
        let name = given.as_deref().unwrap_or(default);
        let (mode, checks_chain) = match name {
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, false),
            "require" => (SslMode::Require, root.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => return Err(bad_parameter("sslmode", WRONG_VALUE)),
        };
        // Anyone can get a certificate that the system trusts, so there only its name proves anything.
        if (root == Some("system") && name != "verify-full")
            || (root.is_none() && name == "verify-ca")
        {
            return Err(Cause::invalid_config(
                "a certificate from the system's roots proves nothing without its name: set \
                 `sslmode=verify-full`, or give your own root in `sslrootcert`",
            ));
        }
        // PostgreSQL has no TLS on a socket.
        let mode = if route == Route::Socket { SslMode::Disable } else { mode };
        let roots = (checks_chain && mode != SslMode::Disable).then(|| roots(parameters));
        Ok(Self {
            mode,
            connector: connector(parameters, roots.transpose()?, name == "verify-full")?,
            verifies_by_default: given.is_none() && route == Route::Network,
        })
    }

    /// Adds a way on to the driver's words for a connection that failed.
    pub(super) fn explain(&self, why: String) -> String {
        let unusable = UNUSABLE.iter().find(|unusable| why.contains(unusable.sign));
        if let Some(Unusable { problem, way_on, .. }) = unusable {
            format!(
                "the server's certificate {problem}: issue it again as version 3, with `CA:FALSE` and \
                 the host in `subjectAltName`. {way_on}"
            )
        } else if self.verifies_by_default && why.contains("TLS") {
            format!(
                "{why}. A host that is not local must show a valid certificate: give its root in \
                 `sslrootcert`, or to do without set `sslmode=require` (not checked) or \
                 `sslmode=disable` (not encrypted)"
            )
        } else {
            why
        }
    }
}

fn with_default_files(parameters: &Parameters) -> Parameters {
    let mut parameters = parameters.clone();
    for (name, file) in DEFAULT_FILES {
        let path = env::home_dir().map(|home| home.join(".postgresql").join(file));
        if let Some(path) = path.filter(|path| path.exists()) {
            parameters.entry(name).or_insert(path.display().to_string());
        }
    }
    parameters
}

fn connector(
    parameters: &Parameters,
    roots: Option<RootCertStore>,
    checks_name: bool,
) -> Result<MakeRustlsConnect, Cause> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(failed)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { roots, checks_name, algorithms }));
    let key = read::<PrivateKeyDer<'_>>(parameters, "sslkey")?.pop();
    let mut config = match (read(parameters, "sslcert")?, key) {
        (chain, None) if chain.is_empty() => builder.with_no_client_auth(),
        (chain, Some(key)) if !chain.is_empty() => {
            builder.with_client_auth_cert(chain, key).map_err(|error| {
                Cause::invalid_config(format!(
                    "`sslcert` must be an X.509 version 3 certificate, and `sslkey` its key ({error})"
                ))
            })?
        }
        _ => return Err(Cause::invalid_config("`sslcert` and `sslkey` must be given together")),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// The roots in `sslrootcert`, or else the system's.
fn roots(parameters: &Parameters) -> Result<RootCertStore, Cause> {
    if parameters.contains_key("sslcrl") {
        return Err(Cause::invalid_config(
            "the journal cannot check the revocations in ~/.postgresql/root.crl (`sslcrl`)",
        ));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match parameters.get("sslrootcert").map(String::as_str) {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(_) => read(parameters, "sslrootcert")?,
    });
    Ok(roots)
}

/// The parameter is a file's path, or the PEM itself.
fn read<T: PemObject>(parameters: &Parameters, name: &str) -> Result<Vec<T>, Cause> {
    let Some(value) = parameters.get(name) else { return Ok(Vec::new()) };
    let pem = match value.trim_start().starts_with("-----BEGIN") {
        true => value.clone().into_bytes(),
        false => fs::read(value).map_err(|error| {
            Cause::invalid_config(format!("the file in `{name}` cannot be read ({error})"))
        })?,
    };
    let items = T::pem_slice_iter(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem));
    let items = items.collect::<Result<Vec<_>, _>>().ok().filter(|items| !items.is_empty());
    items.ok_or_else(|| Cause::invalid_config(format!("`{name}` is not PEM, or is encrypted")))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                chain,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
