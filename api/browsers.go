package api

import "time"

// State is where a session is in its life.
type State string

// The states.
const (
	Starting State = "starting"
	Awake    State = "awake"
	// Paused is frozen in memory. Any connection wakes it.
	Paused State = "paused"
	Ended  State = "ended"
)

// CreateBrowser is the body of POST /v1/browsers. Every field is optional.
type CreateBrowser struct {
	Name              string            `json:"name,omitempty" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" patternDescription:"1 to 63 letters, digits, dots, hyphens and underscores, starting with a letter or a digit" doc:"If a session has this name, that one is woken and returned."`
	Labels            map[string]string `json:"labels,omitempty" maxProperties:"32" doc:"For finding it in a list."`
	Kind              Kind              `json:"kind,omitempty" enum:"chromium-headless,chromium,lightpanda"`
	Isolation         string            `json:"isolation,omitempty" enum:"process"`
	Size              Size              `json:"size,omitempty" enum:"small,medium,large,xlarge" doc:"1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap."`
	SleepAfterSeconds *float64          `json:"sleep_after_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"From the last client leaving until it is paused. The default is 10."`
	IdleSleepSeconds  *float64          `json:"idle_sleep_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"Pauses it under a client that has been silent for so long. 0, the default, is off."`
	TTLSeconds        *float64          `json:"ttl_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"Ends it so long after it was made. 0, the default, is off."`
	Network           *Network          `json:"network,omitempty"`
	Viewport          *Viewport         `json:"viewport,omitempty"`
	Locale            string            `json:"locale,omitempty" maxLength:"35" pattern:"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$" patternDescription:"a language tag such as de-DE"`
	Timezone          string            `json:"timezone,omitempty" maxLength:"64" pattern:"^[A-Za-z][A-Za-z0-9/_+-]*$" patternDescription:"a name such as Europe/Berlin"`
	UserAgent         string            `json:"user_agent,omitempty" maxLength:"1024" pattern:"^[A-Za-z0-9][ -~]*$" patternDescription:"printable ASCII, starting with a letter or a digit"`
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
	State     State  `json:"state" enum:"starting,awake,paused,ended"`
	EndReason string `json:"end_reason,omitempty"`

	CDPURL   string `json:"cdp_url,omitempty" doc:"For clients that discover. Like each address, it is a credential for this session alone."`
	WSURL    string `json:"ws_url,omitempty" doc:"For any CDP client."`
	FilesURL string `json:"files_url,omitempty"`

	Sandbox   string    `json:"sandbox"`
	Clients   int       `json:"clients"`
	StuckTabs []string  `json:"stuck_tabs,omitempty" doc:"Target ids of tabs that do not answer, and are hidden from new connections until they do."`
	Usage     Usage     `json:"usage"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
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
