// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt;

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// The default is 1. Each needs a slot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<f64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Browser {
    pub id: String,
    pub project: String,
    pub state: State,
    pub sandbox: String,
    pub clients: i64,
    /// What its browser has, as last measured. A context's is an even share.
    pub memory_bytes: i64,
    pub usage: Usage,
    pub created_at: String,
    /// The id of the session that it is a branch of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_of: Option<String>,
    /// For clients that discover. Like each address, it is a credential for this session alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cdp_url: Option<String>,
    /// The checkpoint that it starts from. Fields that are left out are then those of its session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    /// What going to disk, a checkpoint and a branch keep: storage and tabs, so that pages reload,
    /// or everything. An answer says disk while the session has, or will have, come back with less
    /// than was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fidelity: Option<Fidelity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_url: Option<String>,
    /// Pauses it under a client that has been silent for so long. 0, the default, is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_sleep_seconds: Option<f64>,
    /// A browser of its own, or a context of one that its project's sessions share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// For finding it in a list.
    #[serde(default, deserialize_with = "or_empty")]
    pub labels: BTreeMap<String, String>,
    /// A page on which a person can take over. It holds the session awake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// If a session has this name, that one is woken and returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// In a fleet, the node that has it now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// What was left out in saving or restoring it.
    #[serde(default, deserialize_with = "or_empty")]
    pub notes: Vec<String>,
    /// The profile that it starts from, and saves to. It is made if it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// Takes a private copy of the profile, which is never saved to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile_read_only: Option<bool>,
    /// Keeps a video of it in its folder, as recordings/session.webm. The server needs ffmpeg.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<bool>,
    /// What its browser came back from, or will if it is asleep. A session with its first browser
    /// has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restored: Option<Restored>,
    /// From being paused until it goes to disk. The default is 300 at memory fidelity. At disk
    /// fidelity, only memory pressure and a shutdown put it there unless this is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_after_seconds: Option<f64>,
    /// Why its latest save failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_error: Option<String>,
    /// When what it has on disk last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_at: Option<String>,
    /// 1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// From the last client leaving until it is paused. The default is 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleep_after_seconds: Option<f64>,
    /// Target ids of tabs that do not answer, and are hidden from new connections until they do.
    #[serde(default, deserialize_with = "or_empty")]
    pub stuck_tabs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// Ends it so long after it was made. 0, the default, is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
    /// A page that can only watch. It never wakes the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    /// For any CDP client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ws_url: Option<String>,
}

/// Leaves out the fields that hold credentials.
impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Browser")
            .field("id", &self.id)
            .field("project", &self.project)
            .field("state", &self.state)
            .field("sandbox", &self.sandbox)
            .field("clients", &self.clients)
            .field("memory_bytes", &self.memory_bytes)
            .field("usage", &self.usage)
            .field("created_at", &self.created_at)
            .field("branch_of", &self.branch_of)
            .field("checkpoint", &self.checkpoint)
            .field("end_reason", &self.end_reason)
            .field("ended_at", &self.ended_at)
            .field("expires_at", &self.expires_at)
            .field("fidelity", &self.fidelity)
            .field("idle_sleep_seconds", &self.idle_sleep_seconds)
            .field("isolation", &self.isolation)
            .field("kind", &self.kind)
            .field("labels", &self.labels)
            .field("locale", &self.locale)
            .field("name", &self.name)
            .field("network", &self.network)
            .field("node", &self.node)
            .field("notes", &self.notes)
            .field("profile", &self.profile)
            .field("profile_read_only", &self.profile_read_only)
            .field("record", &self.record)
            .field("restored", &self.restored)
            .field("save_after_seconds", &self.save_after_seconds)
            .field("save_error", &self.save_error)
            .field("saved_at", &self.saved_at)
            .field("size", &self.size)
            .field("sleep_after_seconds", &self.sleep_after_seconds)
            .field("stuck_tabs", &self.stuck_tabs)
            .field("timezone", &self.timezone)
            .field("ttl_seconds", &self.ttl_seconds)
            .field("user_agent", &self.user_agent)
            .field("viewport", &self.viewport)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Browsers {
    #[serde(default, deserialize_with = "or_empty")]
    pub browsers: Vec<Browser>,
    /// Give it as cursor for the next page. The last page has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CreateBrowser {
    /// The checkpoint that it starts from. Fields that are left out are then those of its session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// What going to disk, a checkpoint and a branch keep: storage and tabs, so that pages reload,
    /// or everything. An answer says disk while the session has, or will have, come back with less
    /// than was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fidelity: Option<Fidelity>,
    /// Pauses it under a client that has been silent for so long. 0, the default, is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_sleep_seconds: Option<f64>,
    /// A browser of its own, or a context of one that its project's sessions share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// For finding it in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// If a session has this name, that one is woken and returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// The profile that it starts from, and saves to. It is made if it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// Takes a private copy of the profile, which is never saved to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile_read_only: Option<bool>,
    /// Keeps a video of it in its folder, as recordings/session.webm. The server needs ffmpeg.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<bool>,
    /// From being paused until it goes to disk. The default is 300 at memory fidelity. At disk
    /// fidelity, only memory pressure and a shutdown put it there unless this is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_after_seconds: Option<f64>,
    /// 1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// From the last client leaving until it is paused. The default is 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleep_after_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// Ends it so long after it was made. 0, the default, is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// Only these hosts. An empty list allows nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_hosts: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_hosts: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<NetworkMode>,
    /// scheme://user:password@host:port. Answers leave out the credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
}

/// Leaves out the fields that hold credentials.
impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("allow_hosts", &self.allow_hosts)
            .field("block_hosts", &self.block_hosts)
            .field("mode", &self.mode)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Restored {
    /// checkpoint: another session. sleep: all that it had when it went to disk. folder: its
    /// browser ended, and its folder was saved, with the last reading of its cookies, localStorage
    /// and tabs. save: its last save before it was lost.
    pub from: RestoredFrom,
    pub fidelity: Fidelity,
    /// Why its browser ended, unless that was a sleep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Absent if nothing had been saved yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    pub cpu_ms: i64,
    /// Memory in use, times the time awake.
    pub gib_hours: f64,
    /// Files and saved state, now.
    pub bytes_kept: i64,
    pub bytes_out: i64,
    pub bytes_in: i64,
    /// By the prices in the server's settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    pub width: i64,
    pub height: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Fidelity {
    #[serde(rename = "disk")]
    Disk,
    #[serde(rename = "memory")]
    Memory,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Isolation {
    #[serde(rename = "process")]
    Process,
    #[serde(rename = "context")]
    Context,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    #[serde(rename = "chromium-headless")]
    ChromiumHeadless,
    #[serde(rename = "chromium")]
    Chromium,
    #[serde(rename = "lightpanda")]
    Lightpanda,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NetworkMode {
    #[serde(rename = "egress")]
    Egress,
    #[serde(rename = "none")]
    None,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RestoredFrom {
    #[serde(rename = "sleep")]
    Sleep,
    #[serde(rename = "folder")]
    Folder,
    #[serde(rename = "save")]
    Save,
    #[serde(rename = "checkpoint")]
    Checkpoint,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Size {
    #[serde(rename = "small")]
    Small,
    #[serde(rename = "medium")]
    Medium,
    #[serde(rename = "large")]
    Large,
    #[serde(rename = "xlarge")]
    Xlarge,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum State {
    #[serde(rename = "starting")]
    Starting,
    #[serde(rename = "awake")]
    Awake,
    #[serde(rename = "paused")]
    Paused,
    #[serde(rename = "asleep")]
    Asleep,
    #[serde(rename = "ended")]
    Ended,
    /// A value that is newer than this SDK.
    #[serde(untagged)]
    Unknown(String),
}
