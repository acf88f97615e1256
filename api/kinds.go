package api

// Kind is a sort of browser.
type Kind string

// The kinds.
const (
	Headless Kind = "chromium-headless"
	// Headed is full Chromium on a screen of its own.
	Headed     Kind = "chromium"
	Lightpanda Kind = "lightpanda"
)

// Size names a session's caps.
type Size string

// Caps are a size's CPUs and memory. They are 0 for no size.
func (s Size) Caps() (cpus int, memoryBytes int64) {
	caps := map[Size]struct{ cpus, gib int }{"small": {1, 2}, "medium": {2, 2}, "large": {4, 4}, "xlarge": {4, 8}}[s]
	return caps.cpus, int64(caps.gib) << 30
}

// Viewport is the size of a page, in CSS pixels.
type Viewport struct {
	Width  int `json:"width" minimum:"1" maximum:"10000"`
	Height int `json:"height" minimum:"1" maximum:"10000"`
}
