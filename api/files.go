package api

import "time"

// FilesRoot is how CDP commands name a session's folder, wherever it really is.
const FilesRoot = "/session/files"

// FilesHeader is on the answer to a WebSocket handshake. It holds the address of the
// session's files relative to that of the WebSocket.
const FilesHeader = "Tabhutch-Files"

// BridgeHeader on a WebSocket handshake says that the client carries its own
// files, so its paths mean nothing on the server even if it seems local.
const BridgeHeader = "Tabhutch-Bridge"

// File is a file in a session's folder.
type File struct {
	// Path is relative to the folder, with forward slashes.
	Path string `json:"path"`
	// BrowserPath is what to give to a file input.
	BrowserPath string    `json:"browser_path"`
	Bytes       int64     `json:"bytes"`
	Modified    time.Time `json:"modified"`
}

// Files is the body of GET …/files.
type Files struct {
	Files []File `json:"files"`
}

// SessionInfo is the result of the CDP method Tabhutch.getSession.
type SessionInfo struct {
	ID string `json:"id"`
	// FilesURL is a credential for this session's files alone.
	FilesURL string `json:"files_url"`
	// These are empty for a kind that draws nothing.
	LiveURL string `json:"live_url,omitempty"`
	ViewURL string `json:"view_url,omitempty"`
	Usage   Usage  `json:"usage"`
	// Notes say what of its profile could not be restored or saved.
	Notes []string `json:"notes,omitempty"`
}

// NotifyParam set to true in a setDownloadBehavior command asks for a DownloadSavedEvent
// ahead of each event that reports a download complete.
const (
	NotifyParam        = "tabhutchNotify"
	DownloadSavedEvent = "Tabhutch.downloadSaved"
)

// DownloadSaved is the parameters of a DownloadSavedEvent.
type DownloadSaved struct {
	GUID string `json:"guid"`
	// Path is where the file is in the session's folder.
	Path string `json:"path"`
	// DownloadPath and Name are where plain Chromium would have put it.
	DownloadPath string `json:"downloadPath"`
	Name         string `json:"name"`
}
