package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// target is a page, a frame in a process of its own, or a worker.
type target struct {
	id, session, kind string
	tab               *tab
	// worlds are by frame.
	worlds map[string]*world
	// stubbed answers every request with an empty page.
	stubbed bool
}

// world holds the ids of a document's own context, of the helper's, and of the helper itself once it is there.
type world struct{ main, isolated, helper string }

type tab struct {
	*target
	opener, context string
	// framed are its frames that have a process of their own, each after its parent.
	framed     []*target
	url, title string
	// moves counts its navigations, and reached holds the lifecycle events of the latest document.
	moves    int
	reached  map[string]bool
	response Response
	// loading holds when each frame began to, and asked is when the page last asked to navigate.
	loading map[string]time.Time
	asked   time.Time
	dialog  *dialog
	// dragged is what a drag that has been intercepted carries.
	dragged any
	// busy says that it did not answer when it was last asked for its title.
	closed, crashed, busy bool
}

// event has the members that are read of the Page, Runtime and Input domains' events.
type event struct {
	FrameID     string    `json:"frameId"`
	Name        string    `json:"name"`
	URL         string    `json:"url"`
	Disposition string    `json:"disposition"`
	Frame       cdp.Frame `json:"frame"`
	Context     struct {
		ID   string `json:"uniqueId"`
		Name string `json:"name"`
		Aux  struct {
			Frame   string `json:"frameId"`
			Default bool   `json:"isDefault"`
		} `json:"auxData"`
	} `json:"context"`
	Destroyed string `json:"executionContextUniqueId"`
	Data      any    `json:"data"`
}

func following(types ...string) params {
	filter := make([]params, len(types))
	for i, kind := range types {
		filter[i] = params{"type": kind}
	}
	return params{"autoAttach": true, "flatten": true, "waitForDebuggerOnStart": true, "filter": filter}
}

// notice takes one message. Commands go out only once mu is free, since writing may wait.
func (a *Agent) notice(message cdp.Message) {
	var then func()
	a.mu.Lock()
	method, in := string(message.Method), a.targets[string(message.Session)]
	var about cdp.Attached
	switch {
	case message.Reply:
		if answer := a.replies[message.ID]; answer != nil {
			delete(a.replies, message.ID)
			answer <- message
		}
	case method == "Target.attachedToTarget" && message.Decode(&about) == nil:
		then = a.attached(in, about)
	case method == "Target.detachedFromTarget" && message.Decode(&about) == nil:
		a.detached(about.Session)
	case in == nil:
	case method == "Fetch.requestPaused":
		then = a.paused(in, message)
	case method == "Fetch.authRequired":
		then = a.challenged(in, message)
	case strings.HasPrefix(method, "Page.javascriptDialog"):
		then = a.noticeDialog(in.tab, message)
	case strings.HasPrefix(method, "Network."):
		a.noticeNetwork(in, message)
	case method == "Runtime.consoleAPICalled", method == "Runtime.exceptionThrown":
		a.noticeConsole(message)
	default:
		a.noticePage(in, message)
	}
	a.mu.Unlock()
	if then != nil {
		then()
	}
}

const resume = "Runtime.runIfWaitingForDebugger"

// attached returns the work of preparing a new target.
func (a *Agent) attached(parent *target, about cdp.Attached) func() {
	made := &target{id: about.Info.ID, session: about.Session, kind: about.Info.Type, worlds: map[string]*world{}}
	if parent == nil {
		made.tab = &tab{target: made, opener: about.Info.Opener, context: about.Info.Context, url: about.Info.URL, reached: map[string]bool{}, loading: map[string]time.Time{}}
		a.tabs = append(a.tabs, made.tab)
	} else if made.tab = parent.tab; made.kind == "iframe" {
		made.tab.framed = append(made.tab.framed, made)
	}
	a.targets[made.session] = made
	commands := a.preparation(made)
	a.stir()
	return func() {
		for _, c := range commands {
			a.send(made.session, c.method, c.params)
		}
		if !about.Info.CanAccessOpener || !a.Attachment.OthersResume() {
			a.send(made.session, resume, nil)
		}
	}
}

type command struct {
	method string
	params any
}

// preparation is what each target is sent first. mu is held.
func (a *Agent) preparation(t *target) []command {
	commands := []command{{"Runtime.enable", nil}, {"Network.enable", params{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1}}}
	if t.kind == "worker" {
		return commands
	}
	commands = append(commands,
		command{"Page.enable", nil}, command{"Page.setLifecycleEventsEnabled", params{"enabled": true}},
		command{"Runtime.addBinding", params{"name": "tabhutchChanged", "executionContextName": worldName}},
		command{"Target.setAutoAttach", following("iframe", "worker")},
	)
	if a.Journal.intercepts() {
		commands = append(commands, a.Journal.interception()...)
	}
	for _, method := range slices.Sorted(maps.Keys(a.Journal.settings)) {
		if t.kind == "page" || !strings.HasPrefix(method, "Emulation.setDevice") {
			commands = append(commands, command{method, a.Journal.settings[method]})
		}
	}
	return commands
}

// ClientLeft resumes the popups that were left to a client.
func (a *Agent) ClientLeft() {
	if !a.Attachment.OthersResume() {
		a.tellAll(command{resume, nil})
	}
}

// tellAll sends commands to every page and frame.
func (a *Agent) tellAll(commands ...command) (replies []reply) {
	var all []*target
	a.locked(func() { all = slices.Collect(maps.Values(a.targets)) })
	for _, t := range all {
		for i := 0; i < len(commands) && t.kind != "worker"; i++ {
			replies = append(replies, a.send(t.session, commands[i].method, commands[i].params))
		}
	}
	return replies
}

func (a *Agent) detached(session string) {
	gone := a.targets[session]
	if gone == nil {
		return
	}
	defer a.stir()
	delete(a.targets, session)
	if gone.kind != "page" {
		gone.tab.framed = slices.DeleteFunc(gone.tab.framed, func(t *target) bool { return t == gone })
		delete(gone.tab.loading, gone.id)
		return
	}
	gone.tab.closed = true
	maps.DeleteFunc(a.targets, func(_ string, t *target) bool { return t.tab == gone.tab })
	if a.tabs = slices.DeleteFunc(a.tabs, func(t *tab) bool { return t == gone.tab }); a.active != gone.tab {
		return
	}
	a.active, a.within = nil, ""
	if at := slices.IndexFunc(a.tabs, func(t *tab) bool { return t.id == gone.tab.opener }); at >= 0 {
		a.active = a.tabs[at]
	}
	if a.step == nil || a.step.Op != "close_tab" {
		a.note("the active tab has closed")
	}
}

func (a *Agent) noticePage(in *target, message cdp.Message) {
	var e event
	if message.Decode(&e) != nil {
		return
	}
	t := in.tab
	switch top := cmp.Or(e.FrameID, e.Frame.ID) == t.id; string(message.Method) {
	case "Runtime.executionContextCreated":
		in.created(e)
	case "Runtime.executionContextDestroyed":
		maps.DeleteFunc(in.worlds, func(_ string, w *world) bool { return w.main == e.Destroyed || w.isolated == e.Destroyed })
	case "Runtime.executionContextsCleared":
		clear(in.worlds)
	case "Page.frameNavigated":
		if !top {
			break
		}
		t.url, t.title, t.reached, t.crashed = e.Frame.Address(), "", map[string]bool{}, false
		if t.moves++; a.active == t {
			a.within = ""
		}
	case "Page.navigatedWithinDocument":
		if top {
			t.url, t.moves = e.URL, t.moves+1
		}
	case "Page.frameRequestedNavigation":
		if e.Disposition == "currentTab" {
			t.asked = time.Now()
		}
	case "Page.frameStartedLoading":
		t.loading[e.FrameID], t.asked = time.Now(), time.Time{}
	case "Page.frameStoppedLoading", "Page.frameDetached":
		// A page that calls stop() never loads.
		if delete(t.loading, e.FrameID); top {
			t.reached["stopped"] = true
		}
	case "Page.lifecycleEvent":
		if e.Name == "DOMContentLoaded" {
			delete(t.loading, e.FrameID)
		}
		if top && e.Name == "init" {
			clear(t.reached)
		}
		if top {
			t.reached[e.Name] = true
		}
	case "Page.windowOpen":
		a.note("the page opened a tab at %.200q; switch_tab goes there", e.URL)
	case "Input.dragIntercepted":
		t.dragged = e.Data
	case "Inspector.targetCrashed":
		t.crashed = t.crashed || in == t.target
	}
	a.stir()
}

func (t *target) created(e event) {
	if e.Context.Aux.Default || e.Context.Name == worldName {
		w := cmp.Or(t.worlds[e.Context.Aux.Frame], new(world))
		if t.worlds[e.Context.Aux.Frame] = w; e.Context.Aux.Default {
			w.main = e.Context.ID
		} else {
			w.isolated, w.helper = e.Context.ID, ""
		}
	}
}
