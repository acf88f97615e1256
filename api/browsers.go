package api

import "time"

// SessionPrefix starts every session's id, and no name.
const SessionPrefix = "ses_"

// State is where a session is in its life.
type State string

// The states.
const (
	Starting State = "starting"
	Awake    State = "awake"
	// Paused is frozen in memory. Any connection wakes it.
	Paused State = "paused"
	// Asleep is on disk, with no process. Any connection wakes it.
	Asleep State = "asleep"
	Ended  State = "ended"
)

// SessionHeader has the session's id, in the answer to a WebSocket's handshake.
const SessionHeader = "Tabhutch-Session"

// Placement is what keeps a session apart from the others.
type Placement string

const (
	// InProcess is a browser of its own, in a jail of its own.
	InProcess Placement = "process"
	// InContext is a context of a browser that its project's sessions share.
	InContext Placement = "context"
)

// CreateBrowser is the body of POST /v1/browsers. Every field is optional.
type CreateBrowser struct {
	Name              string            `json:"name,omitempty" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" patternDescription:"1 to 63 letters, digits, dots, hyphens and underscores, starting with a letter or a digit" doc:"If a session has this name, that one is woken and returned."`
	Labels            map[string]string `json:"labels,omitempty" maxProperties:"32" doc:"For finding it in a list."`
	Kind              Kind              `json:"kind,omitempty" enum:"chromium-headless,chromium,lightpanda"`
	Isolation         Placement         `json:"isolation,omitempty" enum:"process,context" doc:"A browser of its own, or a context of one that its project's sessions share."`
	Size              Size              `json:"size,omitempty" enum:"small,medium,large,xlarge" doc:"1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap."`
	SleepAfterSeconds *float64          `json:"sleep_after_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"From the last client leaving until it is paused. The default is 10."`
	SaveAfterSeconds  *float64          `json:"save_after_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"From being paused until it goes to disk. The default is 300 at memory fidelity. At disk fidelity, only memory pressure and a shutdown put it there unless this is given."`
	IdleSleepSeconds  *float64          `json:"idle_sleep_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"Pauses it under a client that has been silent for so long. 0, the default, is off."`
	TTLSeconds        *float64          `json:"ttl_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"Ends it so long after it was made. 0, the default, is off."`
	Fidelity          Fidelity          `json:"fidelity,omitempty" enum:"disk,memory" doc:"What going to disk, a checkpoint and a branch keep: storage and tabs, so that pages reload, or everything. An answer says disk while the session has, or will have, come back with less than was asked."`
	Checkpoint        string            `json:"checkpoint,omitempty" minLength:"1" maxLength:"64" doc:"The checkpoint that it starts from. Fields that are left out are then those of its session."`
	Profile           string            `json:"profile,omitempty" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" patternDescription:"1 to 63 letters, digits, dots, hyphens and underscores, starting with a letter or a digit" doc:"The profile that it starts from, and saves to. It is made if it is new."`
	ProfileReadOnly   *bool             `json:"profile_read_only,omitempty" doc:"Takes a private copy of the profile, which is never saved to it."`
	Network           *Network          `json:"network,omitempty"`
	Viewport          *Viewport         `json:"viewport,omitempty"`
	Locale            string            `json:"locale,omitempty" maxLength:"35" pattern:"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$" patternDescription:"a language tag such as de-DE"`
	Timezone          string            `json:"timezone,omitempty" maxLength:"64" pattern:"^[A-Za-z][A-Za-z0-9/_+-]*$" patternDescription:"a name such as Europe/Berlin"`
	UserAgent         string            `json:"user_agent,omitempty" maxLength:"1024" pattern:"^[A-Za-z0-9][ -~]*$" patternDescription:"printable ASCII, starting with a letter or a digit"`
	Record            *bool             `json:"record,omitempty" doc:"Keeps a video of it in its folder, as recordings/session.webm. The server needs ffmpeg."`
}

// Network is a session's own network policy. It can only narrow the operator's.
type Network struct {
	Mode string `json:"mode,omitempty" enum:"egress,none"`
	// AllowHosts allows everything if it is nil, and nothing if it is empty.
	AllowHosts []string `json:"allow_hosts,omitzero" doc:"Only these hosts. An empty list allows nothing."`
	BlockHosts []string `json:"block_hosts,omitzero"`
	Proxy      string   `json:"proxy,omitempty" doc:"scheme://user:password@host:port. Answers leave out the credentials."`
}

// Browser is a session. It has the fields that it was made with, and their defaults.
type Browser struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	CreateBrowser
	BranchOf  string `json:"branch_of,omitempty" doc:"The id of the session that it is a branch of."`
	Node      string `json:"node,omitempty" doc:"In a fleet, the node that has it now."`
	State     State  `json:"state" enum:"starting,awake,paused,asleep,ended"`
	EndReason string `json:"end_reason,omitempty"`

	CDPURL   string `json:"cdp_url,omitempty" doc:"For clients that discover. Like each address, it is a credential for this session alone."`
	WSURL    string `json:"ws_url,omitempty" doc:"For any CDP client."`
	FilesURL string `json:"files_url,omitempty"`
	LiveURL  string `json:"live_url,omitempty" doc:"A page on which a person can take over. It holds the session awake."`
	ViewURL  string `json:"view_url,omitempty" doc:"A page that can only watch. It never wakes the session."`

	Sandbox     string    `json:"sandbox"`
	Clients     int       `json:"clients"`
	MemoryBytes int64     `json:"memory_bytes" doc:"What its browser has, as last measured. A context's is an even share."`
	StuckTabs   []string  `json:"stuck_tabs,omitempty" doc:"Target ids of tabs that do not answer, and are hidden from new connections until they do."`
	Usage       Usage     `json:"usage"`
	SavedAt     time.Time `json:"saved_at,omitzero" doc:"When what it has on disk last changed."`
	SaveError   string    `json:"save_error,omitempty" doc:"Why its latest save failed."`
	Restored    *Restored `json:"restored,omitempty" doc:"What its browser came back from, or will if it is asleep. A session with its first browser has none."`
	Notes       []string  `json:"notes,omitempty" doc:"What was left out in saving or restoring it."`
	CreatedAt   time.Time `json:"created_at"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
}

// Restored says where a session's state came from.
type Restored struct {
	From     string    `json:"from" enum:"sleep,folder,save,checkpoint" doc:"checkpoint: another session. sleep: all that it had when it went to disk. folder: its browser ended, and its folder was saved, with the last reading of its cookies, localStorage and tabs. save: its last save before it was lost."`
	Fidelity Fidelity  `json:"fidelity" enum:"disk,memory"`
	Reason   string    `json:"reason,omitempty" doc:"Why its browser ended, unless that was a sleep."`
	SavedAt  time.Time `json:"saved_at,omitzero" doc:"Absent if nothing had been saved yet."`
}

// Browsers is a page of sessions, oldest first.
type Browsers struct {
	Browsers []Browser `json:"browsers"`
	Next     string    `json:"next,omitempty" doc:"Give it as cursor for the next page. The last page has none."`
}

// Event says that a session has changed state. It holds no address.
type Event struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Name      string    `json:"name,omitempty"`
	State     State     `json:"state"`
	EndReason string    `json:"end_reason,omitempty"`
	Time      time.Time `json:"time"`
}

// Tab is an entry of /json/list beneath a session's address, as Chromium writes it.
type Tab struct {
	ID                   string `json:"id"`
	Type                 string `json:"type"`
	Title                string `json:"title"`
	URL                  string `json:"url"`
	WebSocketDebuggerURL string `json:"webSocketDebuggerUrl"`
}
