use crate::{Error, ErrorKind, Result};
use percent_encoding::percent_decode_str;
use std::net::IpAddr;
use std::time::Duration;
use std::{env, fmt};
use ureq::http::Uri;

/// How to reach a server.
#[derive(Clone)]
pub struct Options {
    /// An http, https, ws or wss address, whose query may hold `token` and `project`.
    /// The default is `TABHUTCH_URL`.
    pub url: Option<String>,
    /// The server's token, or a project's key. The default is the address's, or `TABHUTCH_TOKEN`.
    pub token: Option<String>,
    /// Bounds a whole call, with its retries. The default is two minutes.
    pub timeout: Duration,
    /// How many times a call may be repeated. The default is 2.
    pub retries: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            url: None,
            token: None,
            timeout: Duration::from_secs(120),
            retries: 2,
        }
    }
}

/// Leaves out the token, and the address, which may hold it.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("timeout", &self.timeout)
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}

/// Where requests go, and as whom.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub root: String,
    pub loopback: bool,
    pub token: Option<String>,
    pub project: Option<String>,
}

impl Options {
    pub(crate) fn endpoint(&self) -> Result<Endpoint> {
        let invalid = |detail| Error::new(ErrorKind::Invalid, detail);
        let bad_url = || invalid("the server's address must be an http, https, ws or wss URL");
        let url: Uri = given(self.url.clone())
            .or_else(|| given(env::var("TABHUTCH_URL").ok()))
            .ok_or_else(|| invalid("there is no address: set TABHUTCH_URL, or give Options.url"))?
            .parse()
            .map_err(|_| bad_url())?;
        let scheme = match url.scheme_str() {
            Some("http" | "ws") => "http",
            Some("https" | "wss") if cfg!(feature = "tls") => "https",
            Some("https" | "wss") => return Err(invalid("https needs the crate's tls feature")),
            _ => return Err(bad_url()),
        };
        let authority = url.authority().ok_or_else(bad_url)?;
        if authority.as_str().contains('@') {
            return Err(invalid("the address must not hold a user or a password"));
        }
        // Otherwise a mistyped port would be taken as the scheme's default.
        if authority.port().is_none() && authority.as_str() != authority.host() {
            return Err(bad_url());
        }
        let token = given(self.token.clone())
            .or_else(|| parameter(&url, "token"))
            .or_else(|| given(env::var("TABHUTCH_TOKEN").ok()));
        let printable = |text: &String| text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if !token.iter().all(printable) {
            return Err(invalid("the token must be printable ASCII"));
        }
        let host = authority.host().trim_matches(['[', ']']);
        Ok(Endpoint {
            root: format!("{scheme}://{authority}{}", url.path().trim_end_matches('/')),
            loopback: host == "localhost" || host.parse().is_ok_and(|ip| IpAddr::is_loopback(&ip)),
            token,
            project: parameter(&url, "project"),
        })
    }
}

/// A value that was read from a file often has a byte order mark or a line's end.
fn given(value: Option<String>) -> Option<String> {
    value
        .map(|text| text.trim_start_matches('\u{feff}').trim().to_owned())
        .filter(|text| !text.is_empty())
}

fn parameter(url: &Uri, name: &str) -> Option<String> {
    let mut pairs = url.query()?.split('&');
    let value = pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    let value = value.replace('+', " ");
    given(Some(percent_decode_str(&value).decode_utf8_lossy().into()))
}
