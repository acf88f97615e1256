package cdp

// TargetInfo describes a tab, a page, a frame or a worker.
type TargetInfo struct {
	ID      string `json:"targetId"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	URL     string `json:"url"`
	Opener  string `json:"openerId"`
	Context string `json:"browserContextId"`
	// CanAccessOpener is false for a tab that was opened with noopener.
	CanAccessOpener bool `json:"canAccessOpener"`
}

// Attached is the parameters of Target.attachedToTarget. Other messages of that domain have one of its members.
type Attached struct {
	Session string     `json:"sessionId"`
	Info    TargetInfo `json:"targetInfo"`
}

// Targets is the result of Target.getTargets.
type Targets struct {
	List []TargetInfo `json:"targetInfos"`
}
