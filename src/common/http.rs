//! What navyk's own HTTP requests share. Git hosts are asked through git.

use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder};

use crate::common::error::{Error, Result};

/// The URL of `path` below `base`, which is the value of `variable`.
pub fn endpoint(base: &str, path: &str, variable: &str) -> Result<Url> {
    let url = Url::parse(base.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let mut url = url.ok_or_else(|| Error::usage(format!("{variable} is not an http or https URL")))?;
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    Ok(url)
}

/// A client for `url`. It follows no redirect, and needs no certificates for plain HTTP.
pub fn client(builder: ClientBuilder, url: &Url) -> Result<Client> {
    let builder = builder.redirect(reqwest::redirect::Policy::none());
    let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
    builder.build().map_err(|error| Error::environment(format!("cannot set up HTTP: {}", describe(error))))
}

/// An error with all its causes, and without the URL, which may hold a key.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
