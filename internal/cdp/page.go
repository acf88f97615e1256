package cdp

import "cmp"

// Frame is a place for a document.
type Frame struct {
	ID          string `json:"id"`
	Parent      string `json:"parentId"`
	Name        string `json:"name"`
	URL         string `json:"url"`
	Fragment    string `json:"urlFragment"`
	Unreachable string `json:"unreachableUrl"`
}

// Address is where it has gone, or has failed to.
func (f Frame) Address() string { return cmp.Or(f.Unreachable, f.URL+f.Fragment) }

// FrameTree has the frames of one process.
type FrameTree struct {
	Frame    Frame       `json:"frame"`
	Children []FrameTree `json:"childFrames"`
}

// All lists them, each after its parent.
func (tree FrameTree) All() []Frame {
	all := []Frame{tree.Frame}
	for _, child := range tree.Children {
		all = append(all, child.All()...)
	}
	return all
}

// History is the result of Page.getNavigationHistory.
type History struct {
	At      int `json:"currentIndex"`
	Entries []struct {
		ID  int    `json:"id"`
		URL string `json:"url"`
	} `json:"entries"`
}

// Step gives the parameters of Page.navigateToHistoryEntry for going so far forward.
func (h History) Step(by int) (params map[string]int, exists bool) {
	if to := h.At + by; to >= 0 && to < len(h.Entries) {
		return map[string]int{"entryId": h.Entries[to].ID}, true
	}
	return nil, false
}
