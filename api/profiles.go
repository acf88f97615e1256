package api

import "time"

// FormatArchive is tabhutch's own format for a profile, and the only one besides browserserve's that holds all of it.
const FormatArchive = "archive"

// NoteHeader is on an export, once for each thing that its format leaves out,
// and on the output of a job, once for each of its notes.
const NoteHeader = "Tabhutch-Note"

// Profile is a stored login.
type Profile struct {
	Name      string           `json:"name"`
	Project   string           `json:"project"`
	Bytes     int64            `json:"bytes" doc:"What its versions take on disk together."`
	Versions  []ProfileVersion `json:"versions" doc:"Newest first."`
	InUse     bool             `json:"in_use" doc:"A session may write it."`
	SaveError string           `json:"save_error,omitempty" doc:"Why the latest save failed. The newest version is the one before it."`
}

// ProfileVersion is what one session left, or one import.
type ProfileVersion struct {
	Version int64     `json:"version"`
	SavedAt time.Time `json:"saved_at"`
	Notes   []string  `json:"notes,omitempty" doc:"What was left out, and why."`
}

// Profiles is a page of profiles, in the order of their projects and names.
type Profiles struct {
	Profiles []Profile `json:"profiles"`
	Next     string    `json:"next,omitempty" doc:"Give it as cursor for the next page. The last page has none."`
}

// ProfileToken is the answer of browserserve's POST /v1/profile.
type ProfileToken struct {
	Token        string `json:"profileToken"`
	ExpiresInSec int    `json:"expiresInSec"`
}
