//! Against the real server.

use std::env;
use tabhutch::{
    Branch, CreateBrowser, ErrorKind, Filter, Network, Options, State, Tabhutch, Viewport,
};

#[test]
fn a_session_lives_branches_and_ends() -> tabhutch::Result<()> {
    let hutch = Tabhutch::from_env()?;
    let mut request = CreateBrowser {
        name: Some("agent.42".into()),
        viewport: Some(Viewport {
            width: 800,
            height: 600,
        }),
        network: Some(Network {
            allow_hosts: Some(vec![]),
            ..Default::default()
        }),
        sleep_after_seconds: Some(600.0),
        ..Default::default()
    };
    let made = hutch.create(&request)?;
    assert_eq!(made.state, State::Awake);
    assert_eq!(made.viewport, request.viewport);
    assert_eq!(made.network.clone().unwrap().allow_hosts, Some(vec![]));
    assert!(!format!("{made:?}").contains(made.ws_url.as_ref().unwrap()));
    assert_eq!(hutch.create(&request)?.id, made.id);
    request.locale = Some("de-DE".into());
    let conflict = hutch.create(&request).unwrap_err();
    assert_eq!(conflict.kind, ErrorKind::Conflict);

    assert_eq!(hutch.sleep("agent.42")?.state, State::Asleep);
    assert_eq!(hutch.get(&made.id)?.state, State::Asleep);
    assert_eq!(hutch.wake(&made.id)?.state, State::Awake);

    let mut filter = Filter {
        labels: [("run".into(), "a&b=c +é".into())].into(),
        page_size: Some(1),
        ..Default::default()
    };
    let three = Branch {
        count: Some(3),
        labels: Some(filter.labels.clone()),
        ..Default::default()
    };
    let mut branches = hutch.branch(&made.id, &three)?;
    assert_eq!(branches.len(), 3);
    for found in hutch.list(&filter) {
        let found = found?;
        assert_eq!(found.branch_of.as_ref(), Some(&made.id));
        branches.retain(|branch| branch.id != found.id);
        hutch.delete(&found.id)?;
    }
    assert_eq!(branches, []);
    assert_eq!(hutch.list(&filter).count(), 0);
    filter.include_ended = true;
    assert_eq!(hutch.list(&filter).flatten().count(), 3);

    hutch.delete("agent.42")?;
    assert_eq!(hutch.get(&made.id)?.state, State::Ended);
    Ok(())
}

#[test]
fn refusals_are_typed() -> tabhutch::Result<()> {
    let hutch = Tabhutch::from_env()?;
    for name in ["nobody", "..", "a/b?c#d"] {
        let error = hutch.get(name).unwrap_err();
        assert_eq!(error.kind, ErrorKind::NotFound, "{error}");
        assert_eq!(error.code.as_deref(), Some("not_found"));
    }
    assert_eq!(hutch.delete("").unwrap_err().kind, ErrorKind::Invalid);
    let too_many = Filter {
        page_size: Some(5000),
        ..Default::default()
    };
    let errors = hutch.list(&too_many).map(|item| item.unwrap_err().kind);
    assert_eq!(errors.collect::<Vec<_>>(), [ErrorKind::BadRequest]);

    let address = env::var("TABHUTCH_URL").unwrap().replace("http", "ws");
    let stranger = Tabhutch::new(&Options {
        url: Some(format!("{address}/?token=wrong")),
        ..Default::default()
    })?;
    assert_eq!(stranger.get("a").unwrap_err().kind, ErrorKind::Unauthorized);
    Ok(())
}
