package api

import "time"

// DefaultProject has whatever is made with the server's token, or with no credential.
const DefaultProject = "default"

// Usage is what a session, or a project in one month, has used.
type Usage struct {
	CPUMillis int64   `json:"cpu_ms"`
	GiBHours  float64 `json:"gib_hours" doc:"Memory in use, times the time awake."`
	BytesKept int64   `json:"bytes_kept" doc:"Files and saved state, now."`
	BytesOut  int64   `json:"bytes_out"`
	BytesIn   int64   `json:"bytes_in"`
	Cost      float64 `json:"cost,omitempty" doc:"By the prices in the server's settings."`
}

// Plus adds the meters that only grow. The rest are u's.
func (u Usage) Plus(more Usage) Usage {
	u.CPUMillis += more.CPUMillis
	u.GiBHours += more.GiBHours
	u.BytesOut += more.BytesOut
	u.BytesIn += more.BytesIn
	return u
}

// Limits bound a project. Each that is left out is no limit.
type Limits struct {
	SessionsAwake *int64   `json:"sessions_awake,omitempty" minimum:"0"`
	BytesKept     *int64   `json:"bytes_kept,omitempty" minimum:"0"`
	CPUMillis     *int64   `json:"cpu_ms,omitempty" minimum:"0" doc:"In a calendar month, UTC, like gib_hours and bytes_out."`
	GiBHours      *float64 `json:"gib_hours,omitempty" minimum:"0"`
	BytesOut      *int64   `json:"bytes_out,omitempty" minimum:"0"`
	Proxies       *bool    `json:"proxies,omitempty" doc:"false keeps its sessions and their contexts from naming an upstream proxy."`
}

// CreateKey is the body of POST /v1/keys.
type CreateKey struct {
	Project string  `json:"project" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" patternDescription:"1 to 63 letters, digits, dots, hyphens and underscores, starting with a letter or a digit" doc:"It is made if it is new."`
	Name    string  `json:"name,omitempty" maxLength:"200" doc:"A note for the list."`
	Limits  *Limits `json:"limits,omitempty" doc:"Replaces the project's."`
}

// Key is a credential for one project.
type Key struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Name      string    `json:"name,omitempty"`
	Key       string    `json:"key,omitempty" doc:"Shown only when it is made."`
	CreatedAt time.Time `json:"created_at"`
}

// Keys is the body of GET /v1/keys.
type Keys struct {
	Keys []Key `json:"keys"`
}

// Project is a project with its limits, and its usage in one month.
type Project struct {
	Name          string `json:"name"`
	Limits        Limits `json:"limits"`
	SessionsAwake int64  `json:"sessions_awake"`
	Usage         Usage  `json:"usage"`
}

// UsageReport is the body of GET /v1/usage.
type UsageReport struct {
	Month    string    `json:"month" doc:"YYYY-MM, in UTC."`
	Projects []Project `json:"projects"`
}
