package api

import "time"

// Fidelity is how much of a browser is kept.
type Fidelity string

const (
	// DiskFidelity is its storage and its tabs. Pages reload.
	DiskFidelity Fidelity = "disk"
	// MemoryFidelity is everything. Pages carry on.
	MemoryFidelity Fidelity = "memory"
)

// Checkpoint is a session as it was at one moment. Any number of sessions can start from it.
type Checkpoint struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Session   string    `json:"session" doc:"The id of the session that it was made of."`
	Kind      Kind      `json:"kind"`
	Fidelity  Fidelity  `json:"fidelity" enum:"disk,memory"`
	Bytes     int64     `json:"bytes" doc:"What it takes on disk."`
	Notes     []string  `json:"notes,omitempty" doc:"What was left out, and why."`
	CreatedAt time.Time `json:"created_at"`
}

// Checkpoints is a page of checkpoints, oldest first.
type Checkpoints struct {
	Checkpoints []Checkpoint `json:"checkpoints"`
	Next        string       `json:"next,omitempty" doc:"Give it as cursor for the next page. The last page has none."`
}

// Branch is the body of POST …/branch. What is left out is the source's.
type Branch struct {
	Count      int               `json:"count,omitempty" minimum:"1" maximum:"256" doc:"The default is 1. Each needs a slot."`
	Labels     map[string]string `json:"labels,omitempty" maxProperties:"32"`
	TTLSeconds *float64          `json:"ttl_seconds,omitempty" minimum:"0" maximum:"1000000000"`
	Network    *Network          `json:"network,omitempty"`
}
