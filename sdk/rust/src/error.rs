use std::fmt;
use std::time::Duration;

/// What every call returns.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, broadly. [`Error::code`] says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad address, token or argument. Nothing was sent.
    Invalid,
    /// 400: a field is wrong, or the host or the kind of browser lacks a feature.
    BadRequest,
    /// 401: the token is missing or wrong.
    Unauthorized,
    /// 403: the token may not do this.
    Forbidden,
    /// 404: there is no such session, checkpoint or profile.
    NotFound,
    /// 409: the request contradicts the session.
    Conflict,
    /// 429 or 503, after the retries that were allowed.
    Busy,
    /// Any other refusal.
    Refused,
    /// The time ran out. The request may have had its effect.
    Timeout,
    /// No connection could be made, so the request had no effect.
    Unreachable,
    /// The connection failed. The request may have had its effect.
    Connection,
    /// The answer was not the JSON that was expected.
    Protocol,
}

/// A failed call. It never holds the token.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    /// What happened, and what to do.
    pub detail: String,
    /// The HTTP status of a refusal.
    pub status: Option<u16>,
    /// The server's stable code, such as `queue_full`. A gateway's refusal has none.
    pub code: Option<String>,
    /// How long the refusal asked the client to wait.
    pub retry_after: Option<Duration>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            detail: detail.into(),
            status: None,
            code: None,
            retry_after: None,
        }
    }
}

impl ErrorKind {
    pub(crate) fn of_status(status: u16) -> Self {
        match status {
            400 => Self::BadRequest,
            401 => Self::Unauthorized,
            403 => Self::Forbidden,
            404 => Self::NotFound,
            409 => Self::Conflict,
            429 | 503 => Self::Busy,
            _ => Self::Refused,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(code) = &self.code {
            write!(f, "{code}: ")?;
        }
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Error {}
