#![doc = include_str!("../README.md")]

mod client;
mod error;
mod options;
mod transport;
#[rustfmt::skip]
#[allow(clippy::doc_markdown, reason = "the comments are the API's plain text")]
mod types;

pub use client::{Filter, List, Tabhutch};
pub use error::{Error, ErrorKind, Result};
pub use options::Options;
pub use types::*;
