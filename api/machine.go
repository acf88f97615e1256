package api

import "time"

// Exec is a command to run in a session. It is the body of POST …/exec, and the first message on that route's WebSocket.
type Exec struct {
	Cmd            []string          `json:"cmd" minItems:"1" nullable:"false" doc:"The program and its arguments. No shell reads them."`
	Env            map[string]string `json:"env,omitempty"`
	Stdin          string            `json:"stdin,omitempty"`
	TimeoutSeconds float64           `json:"timeout_seconds,omitempty" minimum:"0" maximum:"1000000000" doc:"Kills it after so long. The default is 600 for POST, and none on the WebSocket."`
	Detach         bool              `json:"detach,omitempty" doc:"Answers at once. The command has no streams, does not keep the session awake, is frozen with it, and is not saved."`
	Terminal       *Terminal         `json:"terminal,omitempty" doc:"Runs it on a terminal, whose output is all stdout."`
}

// Terminal is a terminal's size.
type Terminal struct {
	Columns uint16 `json:"columns" maximum:"65535"`
	Rows    uint16 `json:"rows" maximum:"65535"`
}

// MaxExecOutput bounds each stream of an ExecResult.
const MaxExecOutput = 8 << 20

// ExecResult is how a command went.
type ExecResult struct {
	ExitCode  int    `json:"exit_code" doc:"128 plus the number of a signal that ended it. 0 for a detached command."`
	Stdout    string `json:"stdout" doc:"Bytes that are not UTF-8 become U+FFFD."`
	Stderr    string `json:"stderr"`
	Truncated bool   `json:"truncated,omitempty" doc:"A stream was over 8 MiB, and only its start is here."`
	TimedOut  bool   `json:"timed_out,omitempty"`
	Pid       int    `json:"pid" doc:"As other commands in the session see it."`
}

// After the first, each message on the exec WebSocket is binary, and starts with one of these.
const (
	// StreamStdin with nothing after it ends the input.
	StreamStdin byte = iota
	StreamStdout
	StreamStderr
	// StreamResize is followed by a Terminal, and the last two by an ExecResult and an Error, in JSON.
	StreamResize
	StreamExit
	StreamError
)

// CreatePreview is the body of POST …/previews.
type CreatePreview struct {
	Port       uint16 `json:"port" minimum:"1" maximum:"65535" doc:"Of an HTTP server on the session's loopback."`
	TTLSeconds int    `json:"ttl_seconds,omitempty" minimum:"1" maximum:"2592000" doc:"The default is 3600."`
}

// Preview is an address at which anyone who has it reaches one port of a session, until it expires or the session's addresses are rotated.
type Preview struct {
	URL       string    `json:"url" doc:"Works in any client. Without sessionDomain it has a path, and its pages have no origin, so no cookies or storage."`
	OriginURL string    `json:"origin_url,omitempty" doc:"An origin of its own: under sessionDomain, or on a local server under localhost."`
	ExpiresAt time.Time `json:"expires_at"`
}
