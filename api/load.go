package api

import "time"

// Load is the body of GET /v1/load.
type Load struct {
	Project string       `json:"project,omitempty" doc:"Whose usage the samples have. Absent if it is that of all projects."`
	Samples []LoadSample `json:"samples" doc:"Oldest first, for up to an hour since the server started. The last is still being taken."`
}

// LoadSample is about ten seconds of a server's life. Its usage is the caller's, and the rest is as in /pressure.
type LoadSample struct {
	Time     time.Time `json:"time" doc:"When it ended."`
	Seconds  float64   `json:"seconds"`
	Running  int       `json:"running" doc:"The most at once, like contexts and queued."`
	Contexts int       `json:"contexts"`
	Queued   int       `json:"queued"`
	Slots    int       `json:"slots"`
	CPU      float64   `json:"cpu" doc:"The host's mean, in percent, like memory."`
	Memory   float64   `json:"memory"`
	Usage    Usage     `json:"usage" doc:"What was used during it."`
}
