//go:build linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// model is what the server should have stored.
type model struct {
	processes, contexts, memories, profiles []*subject
	// deleted holds the ids of sessions whose deletion was acknowledged.
	deleted sync.Map
}

// subject is a named session or a profile. Each write puts one mark in every kind of storage that it has.
type subject struct {
	sync.Mutex
	request api.CreateBrowser
	history
}

type history struct {
	// name is empty until it is first used, and id until a session's making has been acknowledged.
	name, id string
	// marks are the last that was acknowledged as saved, and all that were written after it. Empty is blank.
	marks []string
	// sureOn is the server, if any, on which the newest was written whole and has met no fault since.
	sureOn *life
	// memorySaved says that it is asleep, and was said to have its memory.
	memorySaved bool
	// checkpoint holds checkpointMark, unless it is empty.
	checkpoint, checkpointMark string
}

func newModel() *model {
	some := func(count int, request api.CreateBrowser) (subjects []*subject) {
		for request.SleepAfterSeconds = new(0.2); len(subjects) < count; {
			subjects = append(subjects, &subject{request: request})
		}
		return subjects
	}
	// A short run must come back to each.
	count := min(1+*soakSessions/200, 6)
	return &model{
		processes: some(count, api.CreateBrowser{}), contexts: some(count, api.CreateBrowser{Isolation: api.InContext}),
		memories: some(1+count/3, api.CreateBrowser{Fidelity: api.MemoryFidelity}), profiles: some(count, api.CreateBrowser{}),
	}
}

func (m *model) sessions() []*subject { return slices.Concat(m.processes, m.contexts, m.memories) }

// loss is a failure that no fault excuses.
type loss string

func (r *trial) take(from []*subject) *subject {
	b := from[r.random.IntN(len(from))]
	b.Lock()
	if r.Cleanup(b.Unlock); b.name == "" {
		b.history = history{name: r.unique("n"), marks: []string{""}}
	}
	return b
}

func (b *subject) newest() string { return b.marks[len(b.marks)-1] }

func (r *trial) acknowledged(b *subject) {
	b.marks = []string{b.newest()}
	r.count("saves acknowledged")
}

// allowed is what a subject may now be found to hold.
func (r *trial) allowed(b *subject) []string {
	if b.sureOn == r.life {
		return []string{b.newest()}
	}
	return b.marks
}

func (r *trial) expect(name string, allowed []string, found ...string) {
	for _, mark := range found {
		if !slices.Contains(allowed, mark) {
			panic(loss(fmt.Sprintf("%s holds %q, and should hold one of %q", name, found, allowed)))
		}
	}
	r.count("readings checked")
}

// storedIn reads a page's cookie, localStorage and, unless it is in a context, IndexedDB.
func storedIn(p page, placement api.Placement) []string {
	found := strings.Split(p.eval(`(async () => {`+idb+`
		return [document.cookie.slice("login=".length), localStorage.mark, await opened((await open("d")).transaction("s").objectStore("s").get("k"))].join();
	})()`), ",")
	return found[:map[bool]int{true: 2, false: 3}[placement == api.InContext]]
}

func (r *trial) write(b *subject, p page) {
	b.marks, b.sureOn = append(b.marks, r.unique("m")), nil
	p.mark(b.newest())
	p.eval(`(async () => {` + idb + `
		const change = (await open("d")).transaction("s", "readwrite");
		change.objectStore("s").put(window.heap = "` + b.newest() + `", "k");
		await new Promise((done, fail) => { change.oncomplete = done; change.onabort = () => fail(change.error) });
	})()`)
}

// inspect connects to an awake session, which must hold one of some marks.
func (r *trial) inspect(session api.Browser, allowed []string) page {
	p := join(r, session.WSURL).firstPage()
	if session.Fidelity == api.MemoryFidelity && len(allowed) == 1 && allowed[0] != "" {
		r.expect(session.Name+"'s memory", allowed, p.eval("window.heap"))
		r.count("memories checked")
	}
	file := at(r, session.FilesURL).get("/mark")
	if file.status == http.StatusNotFound {
		file.body = ""
	} else if file.status != http.StatusOK {
		r.Fatalf("read a file: %d %s", file.status, file.body)
	}
	r.expect(session.Name, allowed, append(storedIn(p.open(r.site), session.Isolation), file.body)...)
	return p
}

// wake makes a subject's session, or finds it as it should be.
func (r *trial) wake(b *subject) (api.Browser, page) {
	r.doing = "waking " + b.name
	request := b.request
	request.Name = b.name
	session, err := r.s.api().CreateBrowser(r.ctx, request)
	// A server that was killed may have woken it first.
	hadMemory := b.memorySaved
	b.memorySaved = hadMemory && err != nil && !r.life.killed.Load()
	if check(err); b.id != "" && b.id != session.ID {
		panic(loss(b.name + " was forgotten"))
	}
	if b.id = session.ID; hadMemory && session.Fidelity != api.MemoryFidelity {
		panic(loss(fmt.Sprint(b.name, " has lost its memory: ", session.Notes)))
	}
	allowed := r.allowed(b)
	// Reading reloads its page.
	b.sureOn = nil
	return session, r.inspect(session, allowed)
}

func (r *trial) wakeAndWrite(b *subject) page {
	session, p := r.wake(b)
	r.doing = "writing " + b.name
	r.write(b, p)
	r.put(session.FilesURL, "mark", b.newest())
	b.sureOn = r.life
	return p
}

// visit finds a named session as it was left, changes it, and leaves it in one of many ways. meanwhile may be nil.
func (r *trial) visit(among []*subject, meanwhile func(*subject)) {
	b := r.take(among)
	p := r.wakeAndWrite(b)
	if meanwhile != nil {
		meanwhile(b)
	}
	if r.oneIn(8) {
		r.retire(b)
		return
	}
	if r.doing = "leaving " + b.name; r.oneIn(2) {
		r.leave(p.cdp)
		// It pauses meanwhile, or is about to.
		if r.dawdle(400 * time.Millisecond); r.oneIn(2) {
			return
		}
	}
	r.sleep(b)
}

// sleep acknowledges nothing of a session that had lost its browser.
func (r *trial) sleep(b *subject) {
	r.doing = "putting to sleep " + b.name
	asleep := r.s.sleep(b.id)
	if asleep.Restored.From != "sleep" && b.sureOn == nil {
		return
	}
	r.acknowledged(b)
	if b.memorySaved = asleep.Fidelity == api.MemoryFidelity; asleep.Fidelity != b.request.Fidelity && b.request.Fidelity != "" {
		r.count(fmt.Sprint("sleeps that said they had no memory: ", asleep.Notes))
	}
}

func (r *trial) branch(b *subject) {
	r.doing = "branching " + b.name
	for _, branch := range must(r.s.api().Branch(r.ctx, b.id, api.Branch{Count: 1 + r.random.IntN(2)})) {
		r.count(fmt.Sprint("branches at fidelity ", branch.Fidelity))
		r.inspect(branch, r.allowed(b)).mark("branch")
		r.delete(branch.ID)
	}
}

func (r *trial) checkpoint(b *subject) {
	r.readCheckpoint(b)
	r.doing = "checkpointing " + b.name
	b.checkpoint, b.checkpointMark = must(r.s.api().CreateCheckpoint(r.ctx, b.id)).ID, b.newest()
	r.count("checkpoints acknowledged")
}

func (r *trial) delete(id string) {
	check(r.s.api().DeleteBrowser(r.ctx, id))
	r.model.deleted.Store(id, true)
}

func (r *trial) retire(b *subject) {
	r.readCheckpoint(b)
	r.doing, b.name = "deleting "+b.name, ""
	r.delete(b.id)
}

// readCheckpoint starts a session from a subject's checkpoint, if it has one, and deletes both.
func (r *trial) readCheckpoint(b *subject) {
	id := b.checkpoint
	if r.doing = "starting from the checkpoint of " + b.name; id == "" {
		return
	}
	made := must(r.s.api().CreateBrowser(r.ctx, api.CreateBrowser{Checkpoint: id}))
	r.inspect(made, []string{b.checkpointMark})
	b.checkpoint = ""
	r.delete(made.ID)
	check(r.s.api().DeleteCheckpoint(r.ctx, id))
}

// killNamedBrowser may do so amid a sleep. The session must live on with all that was saved.
func (r *trial) killNamedBrowser() {
	b := r.take(slices.Concat(r.model.processes, r.model.memories))
	p := r.wakeAndWrite(b)
	browser := r.browserOf(p.cdp)
	if r.doing, b.sureOn = "killing the browser of "+b.name, nil; r.oneIn(2) {
		browser.kill()
		p.closed(ws.StatusInternalServerError, "browser closed")
	} else {
		defer time.AfterFunc(time.Duration(r.random.IntN(200))*time.Millisecond, func() {
			for _, still := range living([]process{browser}) {
				still.kill()
			}
		}).Stop()
	}
	r.sleep(b)
	r.wakeAndWrite(b)
}

// readProfile finds the newest version in a browser. A profile that was never saved may not be there.
func (r *trial) readProfile() { r.readProfileOf(r.take(r.model.profiles)) }

func (r *trial) readProfileOf(b *subject) {
	r.doing = "reading the profile " + b.name
	c, answer := handshake(r, r.s.host, "/?token=sesame&readOnly=1&profile="+b.name)
	if answer.status == http.StatusNotFound {
		r.expect(b.name, b.marks, "")
		return
	} else if c == nil {
		r.Fatalf("refused: %d %s", answer.status, answer.body)
	}
	p := c.firstPage().open(r.site)
	r.expect(b.name, b.marks, storedIn(p, api.InProcess)...)
	p.mark("reader")
	r.leave(c)
}

var anyMark = regexp.MustCompile(`m-\d+`)

// writeProfile takes a writer's end as acknowledged once the profile shows it. Only a full disk may prevent that.
func (r *trial) writeProfile() {
	b := r.take(r.model.profiles)
	r.doing = "writing the profile " + b.name
	c := r.connect("profile=" + b.name)
	id, p := c.info().ID, c.firstPage().open(r.site)
	r.expect(b.name, b.marks, storedIn(p, api.InProcess)...)
	r.write(b, p)
	r.leave(c)
	r.awaitGone(id)
	export := must(r.s.api().ExportProfile(r.ctx, b.name, "storageState", 0))
	defer export.Close()
	found := anyMark.FindAllString(string(must(io.ReadAll(export))), -1)
	if failure := r.s.profile(b.name).SaveError; failure != "" {
		r.Fatal(failure)
	}
	r.expect(b.name, []string{b.newest()}, append(found, "", "")[:2]...)
	r.acknowledged(b)
}

// readBack checks all that is stored, once no session runs.
func (k *soak) readBack() {
	k.running.Wait()
	each := func(subjects []*subject, read func(*trial, *subject)) {
		for _, b := range subjects {
			if b.name != "" {
				k.start(soakKind{name: "reading back", run: func(r *trial) { read(r, b) }}, 0)
			}
		}
	}
	each(k.model.profiles, (*trial).readProfileOf)
	each(k.model.sessions(), func(r *trial, b *subject) {
		r.readCheckpoint(b)
		r.wakeAndWrite(b)
	})
	k.running.Wait()
	for session, err := range k.life.api().Browsers(k.t.Context(), client.Filter{}) {
		_, deleted := k.model.deleted.Load(session.ID)
		equal(k.t, fmt.Sprintf("the deleted session %s is back (%v)", session.ID, err), deleted || err != nil, false)
	}
}

// deleteAll includes what sessions that were cut off have left.
func (k *soak) deleteAll() {
	hutch := k.life.api()
	ctx, cancel := context.WithTimeout(k.t.Context(), 2*patience)
	defer cancel()
	var failures error
	for session, err := range hutch.Browsers(ctx, client.Filter{}) {
		failures = errors.Join(failures, err, hutch.DeleteBrowser(ctx, session.ID))
	}
	for checkpoint, err := range hutch.Checkpoints(ctx, "") {
		failures = errors.Join(failures, err, hutch.DeleteCheckpoint(ctx, checkpoint.ID))
	}
	for profile, err := range hutch.Profiles(ctx) {
		failures = errors.Join(failures, err, hutch.DeleteProfile(ctx, profile.Name))
	}
	if k.model = newModel(); failures != nil {
		k.t.Fatal("delete everything: ", failures)
	}
}
