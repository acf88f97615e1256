//! Times create and wake through the SDK and by plain HTTP, in turns, and prints the medians.
//! It needs `TABHUTCH_URL` (http) and `TABHUTCH_TOKEN`, and takes the number of rounds.

use std::env;
use std::error::Error;
use std::time::Instant;
use tabhutch::{CreateBrowser, Tabhutch};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WARM_UP: usize = 4;

fn main() -> Result<()> {
    let rounds = env::args().nth(1).map_or(Ok(30), |count| count.parse())?;
    let hutch = Tabhutch::from_env()?;
    let agent = ureq::agent();
    let root = env::var("TABHUTCH_URL")?;
    let bearer = format!("Bearer {}", env::var("TABHUTCH_TOKEN")?);
    let post = |path: &str, body: &str| -> Result<String> {
        let request = agent.post(format!("{}/v1/browsers{path}", root.trim_end_matches('/')));
        let request = request.header("Authorization", &bearer);
        let mut answer = request.content_type("application/json").send(body)?;
        Ok(answer.body_mut().read_to_string()?)
    };

    let name = format!("timing-{}", std::process::id());
    let body = format!(r#"{{"name":"{name}"}}"#);
    let request = CreateBrowser {
        name: Some(name.clone()),
        ..Default::default()
    };
    let create = || Ok(hutch.create(&request).map(drop)?);
    let plain_create = || post("", &body).map(drop);
    let delete = || Ok(hutch.delete(&name)?);
    compare("create", rounds, [&create, &plain_create], &delete)?;

    let sleep = || Ok(hutch.sleep(&name).map(drop)?);
    let wake = || Ok(hutch.wake(&name).map(drop)?);
    let plain_wake = || post(&format!("/{name}/wake"), "").map(drop);
    create()?;
    // A browser's start varies by more than the SDK costs, so it is also timed without one.
    compare("wake_awake", rounds * 10, [&wake, &plain_wake], &|| Ok(()))?;
    sleep()?;
    compare("wake", rounds, [&wake, &plain_wake], &sleep)?;
    delete()
}

type Step<'a> = &'a dyn Fn() -> Result<()>;

fn compare(call: &str, rounds: usize, ways: [Step; 2], undo: Step) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..WARM_UP + rounds.max(1) {
        for way in [round % 2, 1 - round % 2] {
            let start = Instant::now();
            ways[way]()?;
            times[way].push(start.elapsed().as_secs_f64() * 1000.0);
            undo()?;
        }
    }
    let [sdk, plain] = times.map(|mut all| {
        let kept = &mut all[WARM_UP..];
        kept.sort_by(f64::total_cmp);
        kept[kept.len() / 2]
    });
    println!(r#"{{"sdk":"rust","call":"{call}","sdk_ms":{sdk:.3},"plain_ms":{plain:.3}}}"#);
    Ok(())
}
