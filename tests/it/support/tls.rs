//! The git host behind TLS.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::{Forge, Repo};

impl Forge {
    /// The other managers insist on HTTPS. The certificate and its authority are made with `openssl`.
    pub fn serve_securely(machine: &Repo) -> Option<Self> {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let host =
            "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        for rest in [
            "-keyout ca.key -out ca.pem -subj /CN=ca".to_owned(),
            format!("-keyout host.key -out host.pem -subj /CN=host {host}"),
        ] {
            machine.program("openssl").args(format!("{request} {rest}").split(' ')).output().ok()?;
        }
        let certificate = CertificateDer::from_pem_file(machine.path.join("host.pem")).ok()?;
        let key = PrivateKeyDer::from_pem_file(machine.path.join("host.key")).ok()?;
        let builder =
            ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().ok()?;
        let config = Arc::new(builder.with_no_client_auth().with_single_cert(vec![certificate], key).ok()?);
        Some(Self::serve_through(machine, "https", move |stream| {
            StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream)
        }))
    }
}
