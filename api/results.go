package api

import (
	"fmt"
	"slices"
)

// Results has one for each step that was run.
type Results struct {
	OK      bool     `json:"ok"`
	Results []Result `json:"results"`
}

// Result is what came of a step. It never holds a password that was typed.
type Result struct {
	OK           bool           `json:"ok"`
	Op           string         `json:"op"`
	ActionID     string         `json:"action_id,omitempty"`
	SessionID    string         `json:"session_id,omitempty"`
	Target       *Resolved      `json:"target,omitempty"`
	Page         *Page          `json:"page,omitempty"`
	Verification *Verification  `json:"verification,omitempty"`
	Timing       Timing         `json:"timing"`
	Data         map[string]any `json:"data,omitempty"`
	Error        *ActionError   `json:"error,omitempty"`
	Evidence     []Evidence     `json:"evidence,omitempty"`
	Notes        []string       `json:"notes,omitempty"`
}

// Resolved is the element that a target led to.
type Resolved struct {
	Element  Element `json:"element"`
	Strategy string  `json:"strategy"`
}

// Element describes one.
type Element struct {
	Ref       string  `json:"ref"`
	Role      string  `json:"role"`
	Name      string  `json:"name"`
	Tag       string  `json:"tag"`
	InputType string  `json:"input_type,omitempty"`
	Value     *string `json:"value,omitempty"`
	Checked   *bool   `json:"checked,omitempty"`
	Disabled  bool    `json:"disabled,omitempty"`
	Visible   bool    `json:"visible"`
}

// Page is the active tab after a step.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// Verification says whether a step's outcome was as expected.
type Verification struct {
	Status string  `json:"status" enum:"passed,failed,not_checked"`
	Checks []Check `json:"checks,omitempty"`
}

// Check is a condition, and what was there when it was last looked at.
type Check struct {
	Condition Condition `json:"condition"`
	Passed    bool      `json:"passed"`
	Observed  any       `json:"observed"`
}

// Timing says when a step ran.
type Timing struct {
	StartedAtMs int64 `json:"started_at_ms"`
	DurationMs  int64 `json:"duration_ms"`
}

// Evidence is a file that a step made. A command writes it to its evidence folder, and gives Path in place of Content.
type Evidence struct {
	Kind    string `json:"kind" enum:"screenshot,snapshot,pdf,storage_state,download,video"`
	Name    string `json:"name"`
	Content []byte `json:"content,omitempty" doc:"A download or a video has none: it is at its path in the session's folder."`
	Path    string `json:"path,omitempty"`
}

// ErrorKind is why a step failed.
type ErrorKind string

// The kinds. Only after the first four may the same step do better later.
const (
	ElementNotFound    ErrorKind = "not_found"
	NotActionable      ErrorKind = "not_actionable"
	StaleElement       ErrorKind = "stale_element"
	Timeout            ErrorKind = "timeout"
	Ambiguous          ErrorKind = "ambiguous"
	VerificationFailed ErrorKind = "verification_failed"
	ApprovalRequired   ErrorKind = "approval_required"
	PermissionDenied   ErrorKind = "permission_denied"
	NavigationFailed   ErrorKind = "navigation_failed"
	InvalidArgument    ErrorKind = "invalid_argument"
	Unavailable        ErrorKind = "unsupported"
	Backend            ErrorKind = "backend"
)

// ActionError is a step's failure.
type ActionError struct {
	Kind        ErrorKind      `json:"kind"`
	Message     string         `json:"message"`
	Recoverable bool           `json:"recoverable"`
	Details     map[string]any `json:"details,omitempty"`
}

// Failf makes an ActionError.
func Failf(kind ErrorKind, format string, args ...any) *ActionError {
	return &ActionError{Kind: kind, Message: fmt.Sprintf(format, args...), Recoverable: slices.Contains([]ErrorKind{ElementNotFound, NotActionable, StaleElement, Timeout}, kind)}
}

func (e *ActionError) Error() string { return string(e.Kind) + ": " + e.Message }
