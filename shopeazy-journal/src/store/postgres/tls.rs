//! libpq's `sslmode`, on rustls.

use std::fs;
use std::sync::Arc;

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

/// Checks as much of the server's certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    /// `None` trusts any certificate.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub(super) fn connector(parameters: &Parameters) -> Result<(SslMode, MakeRustlsConnect), Cause> {
    let mode = parameters.get("sslmode").map(|mode| mode.to_ascii_lowercase());
    let (mode, checks_chain, checks_name) = match mode.as_deref() {
        Some("disable" | "allow") => (SslMode::Disable, false, false),
        None | Some("prefer") => (SslMode::Prefer, false, false),
        Some("require") => (SslMode::Require, false, false),
        Some("verify-ca") => (SslMode::Require, true, false),
        Some("verify-full") => (SslMode::Require, true, true),
        Some(_) => return Err(bad_parameter("sslmode", WRONG_VALUE)),
    };
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let roots = checks_chain.then(|| roots(parameters)).transpose()?;
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(failed)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { roots, checks_name, algorithms }));
    let key = read::<PrivateKeyDer<'_>>(parameters, "sslkey")?.pop();
    let mut config = match (read(parameters, "sslcert")?, key) {
        (chain, None) if chain.is_empty() => builder.with_no_client_auth(),
        (chain, Some(key)) if !chain.is_empty() => builder
            .with_client_auth_cert(chain, key)
            .map_err(|_| bad_parameter("sslkey", WRONG_VALUE))?,
        _ => return Err(Cause::invalid_config("`sslcert` and `sslkey` must be given together")),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((mode, MakeRustlsConnect::new(config)))
}

/// The system's, and those of `sslrootcert`.
fn roots(parameters: &Parameters) -> Result<RootCertStore, Cause> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if parameters.get("sslrootcert").is_some_and(|value| value != "system") {
        roots.add_parsable_certificates(read(parameters, "sslrootcert")?);
    }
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
