package api

import "time"

// RecordingsDir is where videos are, in a session's folder.
const RecordingsDir = "recordings"

// Console is what a session's open tabs have logged.
type Console struct {
	Entries []ConsoleEntry `json:"entries" doc:"The latest, oldest first."`
	Fresh   bool           `json:"fresh" doc:"False if the session is not awake. The entries are then those that were last read."`
}

// ConsoleEntry is one message. All of it is a page's text.
type ConsoleEntry struct {
	Time  time.Time `json:"time"`
	Level string    `json:"level" enum:"debug,info,warning,error"`
	Text  string    `json:"text"`
	URL   string    `json:"url,omitempty"`
}

// Refusals are the latest connections that a session's network policy has stopped, oldest first.
type Refusals struct {
	Refusals []Refusal `json:"refusals"`
}

// Refusal is one of them.
type Refusal struct {
	Time   time.Time `json:"time"`
	Rule   string    `json:"rule"`
	Reason string    `json:"reason"`
}
