//! Against the scripted server of `e2e/native_test.go`.

use std::env;
use std::net::TcpStream;
use std::time::Duration;
use tabhutch::{CreateBrowser, Error, ErrorKind, Kind, Options, State, Tabhutch};

fn options(script: &str) -> Options {
    Options {
        url: Some(format!("{}/{script}", env::var("MOCK_URL").unwrap())),
        token: Some("\u{feff}s3cret\r\n".into()),
        ..Default::default()
    }
}

fn scripted(script: &str) -> Tabhutch {
    Tabhutch::new(&options(script)).unwrap()
}

fn failure(hutch: &Tabhutch) -> Error {
    hutch.create(&CreateBrowser::default()).unwrap_err()
}

#[test]
fn a_newer_server_is_understood() {
    let session = scripted("ok").get("a").unwrap();
    assert_eq!(session.state, State::Unknown("dreaming".into()));
    assert_eq!(session.kind, Some(Kind::Chromium));
    assert!(session.notes.is_empty());
}

#[test]
fn retry_after_is_honoured() {
    scripted("busy-dated-ok").wake("a").unwrap();
    assert_eq!(
        failure(&scripted("full-full-full-ok")).kind,
        ErrorKind::Busy
    );
    let error = failure(&scripted("closed-ok"));
    assert_eq!(error.retry_after, Some(Duration::from_secs(3600)));
}

#[test]
fn only_reads_are_repeated_when_the_outcome_is_unknown() {
    let hutch = scripted("ok-drop-ok");
    hutch.wake("a").unwrap();
    assert_eq!(failure(&hutch).kind, ErrorKind::Connection);
    assert_eq!(failure(&scripted("gateway-ok")).status, Some(503));
    assert!(
        scripted("drop-full")
            .delete("a")
            .unwrap_err()
            .code
            .is_none()
    );
    scripted("drop-gateway-ok").get("a").unwrap();
}

#[test]
fn other_servers_are_not_believed() {
    assert_eq!(failure(&scripted("foreign")).kind, ErrorKind::Protocol);
    assert_eq!(failure(&scripted("moved")).status, Some(307));
}

#[test]
fn a_stalled_answer_times_out() {
    let mut options = options("stall-ok");
    options.timeout = Duration::from_millis(500);
    let hutch = Tabhutch::new(&options).unwrap();
    assert_eq!(failure(&hutch).kind, ErrorKind::Timeout);
}

#[test]
fn a_closed_port_is_unreachable() {
    // Nothing can listen on this socket's port while it is open.
    let held = TcpStream::connect(&env::var("MOCK_URL").unwrap()["http://".len()..]).unwrap();
    let mut options = options("");
    options.url = Some(format!("http://{}", held.local_addr().unwrap()));
    let hutch = Tabhutch::new(&options).unwrap();
    assert_eq!(failure(&hutch).kind, ErrorKind::Unreachable);
}

#[test]
fn the_token_is_never_shown() {
    let mut options = options("echo?token=s3cret&project=a%26b");
    let hutch = Tabhutch::new(&options).unwrap();
    let error = failure(&hutch);
    assert_eq!(error.to_string(), "novelty: Bearer [token] project=a%26b");
    let mut shown = format!("{options:?} {hutch:?} {error:?}");
    for (url, token) in [
        ("ftp://localhost/?token=s3cret", "a"),
        ("http://local host/?token=s3cret", "a"),
        ("http://localhost:92x2", "a"),
        ("http://me:s3cret@localhost", "a"),
        ("http://localhost", "s3cret\nb"),
    ] {
        (options.url, options.token) = (Some(url.into()), Some(token.into()));
        let error = Tabhutch::new(&options).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid);
        shown += &format!("{error:?}");
    }
    assert!(!shown.contains("s3cret"), "{shown}");
}
