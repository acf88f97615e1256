use crate::transport::{Transport, escape};
use crate::{Branch, Browser, Browsers, CreateBrowser, Error, ErrorKind, Options, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use ureq::http::Method;

const BROWSERS: &str = "/v1/browsers";

/// A blocking client of one server. Threads may share it, and clones share its connections.
///
/// Each `session` argument is an id or a name.
#[derive(Clone, Debug)]
pub struct Tabhutch(Transport);

/// Selects sessions. The default is all that have not ended.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// All must match.
    pub labels: BTreeMap<String, String>,
    /// Also those that ended in the last 7 days.
    pub include_ended: bool,
    /// How many each request fetches, from 1 to 1,000. The default is 100.
    pub page_size: Option<u32>,
}

impl Tabhutch {
    /// Uses `TABHUTCH_URL` and `TABHUTCH_TOKEN`.
    pub fn from_env() -> Result<Self> {
        Self::new(&Options::default())
    }

    /// Checks the options, and sends nothing.
    pub fn new(options: &Options) -> Result<Self> {
        Transport::new(options).map(Self)
    }

    /// Makes a session. If its name is taken, wakes and returns that one.
    pub fn create(&self, request: &CreateBrowser) -> Result<Browser> {
        self.post(BROWSERS, request)
    }

    /// Looks at a session, without waking it.
    pub fn get(&self, session: &str) -> Result<Browser> {
        self.act(&Method::GET, session, "")
    }

    /// Lists sessions, oldest first, and fetches each page when it is needed.
    pub fn list(&self, filter: &Filter) -> List {
        let mut query = vec![("include_ended", filter.include_ended.to_string())];
        query.extend(filter.page_size.map(|size| ("limit", size.to_string())));
        for (key, value) in &filter.labels {
            query.push(("label", format!("{key}={value}")));
        }
        List {
            transport: self.0.clone(),
            next_query: Some(query),
            page: Vec::new().into_iter(),
        }
    }

    /// Disconnects a session's clients, and returns once it is durably on disk.
    pub fn sleep(&self, session: &str) -> Result<Browser> {
        self.act(&Method::POST, session, "/sleep")
    }

    /// Returns once a session is awake.
    pub fn wake(&self, session: &str) -> Result<Browser> {
        self.act(&Method::POST, session, "/wake")
    }

    /// Makes sessions that carry on from where one is now: all, or none.
    pub fn branch(&self, session: &str, request: &Branch) -> Result<Vec<Browser>> {
        let made: Browsers = self.post(&path(session, "/branch")?, request)?;
        Ok(made.browsers)
    }

    /// Ends a session, and wipes it.
    pub fn delete(&self, session: &str) -> Result<()> {
        self.act(&Method::DELETE, session, "")
    }

    fn act<T: DeserializeOwned>(&self, method: &Method, session: &str, verb: &str) -> Result<T> {
        self.0.call(method, &path(session, verb)?, &[], "")
    }

    fn post<T: DeserializeOwned>(&self, path: &str, request: &impl Serialize) -> Result<T> {
        let body = serde_json::to_string(request)
            .map_err(|cause| Error::new(ErrorKind::Invalid, cause.to_string()))?;
        self.0.call(&Method::POST, path, &[], &body)
    }
}

fn path(session: &str, verb: &str) -> Result<String> {
    if session.is_empty() {
        let detail = "the session's id or name is empty";
        return Err(Error::new(ErrorKind::Invalid, detail));
    }
    Ok(format!("{BROWSERS}/{}{verb}", escape(session)))
}

/// The sessions of [`Tabhutch::list`]. It ends after an error.
#[derive(Debug)]
#[must_use = "nothing is fetched until it is iterated"]
pub struct List {
    transport: Transport,
    next_query: Option<Vec<(&'static str, String)>>,
    page: std::vec::IntoIter<Browser>,
}

impl Iterator for List {
    type Item = Result<Browser>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.page.len() == 0 {
            let mut query = self.next_query.take()?;
            let page: Browsers = match self.transport.call(&Method::GET, BROWSERS, &query, "") {
                Ok(page) => page,
                Err(error) => return Some(Err(error)),
            };
            self.page = page.browsers.into_iter();
            if let Some(cursor) = page.next.filter(|cursor| !cursor.is_empty()) {
                query.retain(|(name, _)| *name != "cursor");
                query.push(("cursor", cursor));
                self.next_query = Some(query);
            }
        }
        self.page.next().map(Ok)
    }
}
