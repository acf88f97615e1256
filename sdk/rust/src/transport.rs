use crate::options::Endpoint;
use crate::{Error, ErrorKind, Options, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, io, thread};
use ureq::Agent;
use ureq::http::{Method, Request, Response};

/// The first wait between attempts, when the server names none. It doubles, up to 32 times this.
const BACKOFF: Duration = Duration::from_millis(250);

/// Sends requests, and repeats those that are safe to repeat.
#[derive(Clone)]
pub(crate) struct Transport {
    agent: Agent,
    endpoint: Endpoint,
    timeout: Duration,
    retries: u32,
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.root.fmt(f)
    }
}

impl Transport {
    pub fn new(options: &Options) -> Result<Self> {
        let endpoint = options.endpoint()?;
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("tabhutch-rust/", env!("CARGO_PKG_VERSION")));
        if endpoint.loopback {
            config = config.proxy(None);
        }
        Ok(Self {
            agent: config.build().into(),
            endpoint,
            // Duration::MAX, for no limit, would overflow the clock.
            timeout: options.timeout.min(Duration::from_secs(u32::MAX.into())),
            retries: options.retries,
        })
    }

    /// `path` is escaped already. An answer without content is read as `null`.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &Method,
        path: &str,
        query: &[(&str, String)],
        body: &str,
    ) -> Result<T> {
        let url = self.url(path, query);
        let deadline = Instant::now() + self.timeout;
        let left = || deadline.saturating_duration_since(Instant::now());
        let mut attempt = 0;
        loop {
            let mut error = match self.attempt(method, &url, body, left()) {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let backoff = BACKOFF * (1 << attempt.min(5));
            let wait = error.retry_after.unwrap_or(backoff);
            if attempt == self.retries || !repeatable(method, &error) || wait >= left() {
                if let Some(token) = &self.endpoint.token {
                    error.detail = error.detail.replace(token, "[token]");
                }
                return Err(error);
            }
            thread::sleep(wait);
            attempt += 1;
        }
    }

    fn url(&self, path: &str, query: &[(&str, String)]) -> String {
        let project = self.endpoint.project.clone().map(|name| ("project", name));
        let mut url = format!("{}{path}", self.endpoint.root);
        for (i, (name, value)) in query.iter().chain(&project).enumerate() {
            url.extend([if i == 0 { "?" } else { "&" }, name, "=", &escape(value)]);
        }
        url
    }

    fn attempt<T: DeserializeOwned>(
        &self,
        method: &Method,
        url: &str,
        body: &str,
        timeout: Duration,
    ) -> Result<T> {
        let answer = self
            .exchange(method, url, body, timeout)
            .map_err(|cause| self.failure(&cause))?;
        let content: &[u8] = match answer.status().as_u16() {
            204 => b"null",
            200..300 => answer.body(),
            _ => return Err(refusal(&answer)),
        };
        serde_json::from_slice(content).map_err(|cause| {
            let root = &self.endpoint.root;
            let detail = format!("{root} did not answer as tabhutch does: {cause}");
            Error::new(ErrorKind::Protocol, detail)
        })
    }

    fn exchange(
        &self,
        method: &Method,
        url: &str,
        body: &str,
        timeout: Duration,
    ) -> std::result::Result<Response<Vec<u8>>, ureq::Error> {
        let mut request = Request::builder().method(method).uri(url);
        if let Some(token) = &self.endpoint.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if !body.is_empty() {
            request = request.header("Content-Type", "application/json");
        }
        let request = self.agent.configure_request(request.body(body)?);
        let request = request.timeout_global(Some(timeout)).build();
        let (head, mut content) = self.agent.run(request)?.into_parts();
        // A page of 1,000 sessions with full labels passes ureq's own limit.
        let content = content.with_config().limit(64 << 20).read_to_vec()?;
        Ok(Response::from_parts(head, content))
    }

    fn failure(&self, cause: &ureq::Error) -> Error {
        let kind = match cause {
            ureq::Error::Timeout(_) => ErrorKind::Timeout,
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => ErrorKind::Unreachable,
            ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => {
                ErrorKind::Unreachable
            }
            _ => ErrorKind::Connection,
        };
        Error::new(kind, format!("call {}: {cause}", self.endpoint.root))
    }
}

/// tabhutch answers 429 and 503 only when it has done nothing. A gateway's, which have no code,
/// promise no such thing.
fn repeatable(method: &Method, error: &Error) -> bool {
    match error.kind {
        ErrorKind::Unreachable => true,
        ErrorKind::Busy if error.code.is_some() => true,
        ErrorKind::Busy | ErrorKind::Connection => method == Method::GET,
        _ => method == Method::GET && matches!(error.status, Some(502 | 504)),
    }
}

fn refusal(answer: &Response<Vec<u8>>) -> Error {
    #[derive(Deserialize)]
    struct Body {
        error: String,
        detail: String,
    }
    let status = answer.status();
    let (code, detail) = match serde_json::from_slice::<Body>(answer.body()) {
        Ok(body) => (Some(body.error), body.detail),
        Err(_) => (None, format!("the server answered {status}")),
    };
    Error {
        kind: ErrorKind::of_status(status.as_u16()),
        detail,
        status: Some(status.as_u16()),
        code,
        retry_after: retry_after(answer),
    }
}

fn retry_after(answer: &Response<Vec<u8>>) -> Option<Duration> {
    let value = answer.headers().get("Retry-After")?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let then = httpdate::parse_http_date(value).ok()?;
        Some(then.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// Makes text one element of a path or a query. Dots are escaped too, so `..` goes nowhere.
pub(crate) fn escape(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, ESCAPED).to_string()
}
