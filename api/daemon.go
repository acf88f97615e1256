package api

import "time"

// Daemon is the body of GET /v1/daemon, which only the local daemon serves.
type Daemon struct {
	PID       int       `json:"pid"`
	Build     Build     `json:"build"`
	Socket    string    `json:"socket"`
	DataDir   string    `json:"data_dir"`
	Sessions  int       `json:"sessions"`
	StartedAt time.Time `json:"started_at"`
}

// Build tells one tabhutch executable from another.
type Build struct {
	Version  string    `json:"version"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
}
