//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/tabhutch/tabhutch/api"
)

// stagePage has a control in each 40 pixels down its left side.
func (a actor) stagePage() string {
	popup := a.serve(`<title>Sign in</title><body style="background: blue; height: 100vh" onclick="opener.document.body.style.background = 'green'; window.close()">`)
	framed := a.serve(`<body style="margin: 0"><select style="width: 200px; height: 40px" onchange="parent.postMessage(this.value, '*')"><option>Near<option>Far</select>`)
	return a.site.URL + a.serve(`<title>&lt;img src=x onerror=alert(1)></title><style>body {margin: 0; height: 3000px; background: red} body > * {display: block; box-sizing: border-box; width: 200px; height: 40px; border: 0}</style>
		<input id=field><select onchange="say(this.value)"><option>One<option value=two>&lt;b>Two&lt;/b></select><button onclick="say(prompt('Who?'))">Ask</button>
		<input type=file onchange="say(files[0].name + ' ' + files[0].size)"><button onclick="window.open('`+popup+`')">Pop</button><iframe src="`+a.other+framed+`"></iframe>
		<script>let moves = 0; onmousemove = () => moves++; onmessage = event => say(event.data)</script>`)
}

func (a actor) viewing(page string) object {
	return object{"browser": shellPath, "address": a.session.LiveURL, "page": page, "actions": a.http + "/v1/browsers/" + a.session.ID + "/actions?token=" + a.token()}
}

func TestAPersonTakesOver(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]setup{"shell": inContexts(), "full": with("CHROME_EXECUTABLE_PATH=" + fullPath)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newActor(t, start(t, how.and("POOL_MIN_READY=0")), "{}")
			page := a.stagePage()
			node(t, "live.takeOver", a.viewing(page))
			a.do("navigate", page)
			node(t, "live.onAPhone", a.viewing(page))
		})
	}
}

func TestTheHeadedKindShowsItsWholeScreen(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, with("POOL_MIN_READY=0")), `{"kind":"chromium"}`)
	page := a.stagePage()
	a.do("navigate", page)
	node(t, "live.wholeScreen", a.viewing(page))
}

// watcher speaks the viewer's protocol.
type watcher struct {
	t testing.TB
	net.Conn
	stream io.ReadWriter
}

func watch(t testing.TB, address string) watcher {
	conn, buffered, _, err := ws.Dial(t.Context(), strings.Replace(address, "http", "ws", 1)+"socket")
	check(err)
	t.Cleanup(func() { _ = conn.Close() })
	var from io.Reader = conn
	if buffered != nil {
		from = buffered
	}
	return watcher{t, conn, struct {
		io.Reader
		io.Writer
	}{from, conn}}
}

func (w watcher) say(message string) { check(wsutil.WriteClientText(w, []byte(message))) }

// until reads on until a scene has some text, or a frame has a colour at its middle.
func (w watcher) until(wanted string) {
	w.t.Helper()
	check(w.SetReadDeadline(time.Now().Add(patience)))
	for {
		message, err := wsutil.ReadServerBinary(w.stream)
		if err != nil {
			if !strings.Contains(err.Error(), wanted) {
				w.t.Fatalf("waiting for %s: %v", wanted, err)
			}
			return
		}
		if message[0] == 0xff {
			w.say(`{"type":"seen"}`)
			message = []byte(colourOf(message))
		}
		if bytes.Contains(message, []byte(wanted)) {
			return
		}
	}
}

func colourOf(picture []byte) string {
	frame := must(jpeg.Decode(bytes.NewReader(picture)))
	r, g, b, _ := frame.At(frame.Bounds().Dx()/2, frame.Bounds().Dy()/2).RGBA()
	return fmt.Sprint("rgb", r>>15, g>>15, b>>15)
}

const redFrame, blueFrame = "rgb1 0 0", "rgb0 0 1"

func TestWatchingNeverActsOrWakes(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, with("POOL_MIN_READY=0")), `{"name":"a","sleep_after_seconds":0.2,"network":{"block_hosts":["blocked.test"]}}`)
	a.open(`<body style="background: red; height: 100vh" onmousedown="say('pressed')"><img src=//blocked.test/><script>console.warn("<b>", 1)</script>`)
	a.awaitState("a", api.Paused)
	view, stalled := watch(t, a.session.ViewURL), watch(t, a.session.ViewURL)
	view.until(redFrame)
	equal(t, "the thumbnail", colourOf(must(a.api().Thumbnail(t.Context(), "a"))), redFrame)
	equal(t, "the console is fresh", must(a.api().Console(t.Context(), "a")).Fresh, false)
	has(t, asJSON(must(a.api().Refusals(t.Context(), "a"))), "blocked.test")
	equal(t, "the state after watching", a.look("a").State, api.Paused)

	control := watch(t, a.session.LiveURL)
	control.until(`"state":"awake"`)
	for _, message := range []string{`{"type":"down","x":0.5,"y":0.5,"count":1}`, `{"type":"go","url":"about:blank"}`, `{"type":"open"}`, `[`} {
		view.say(message)
	}
	view.until("must be a JSON object")
	at(t, a.session.ViewURL).request(http.MethodPut, "files/a", strings.NewReader("a")).refused(t, api.Forbidden, "only watch")
	a.do("evaluate", `(async () => { for (let i = 0; i < 30; i++) await new Promise(done => requestAnimationFrame(done, document.body.style.opacity = 1 - i % 2 / 9))
		document.body.style.background = "blue" })()`)
	view.until(blueFrame)
	stalled.until(blueFrame)
	a.heard("")
	has(t, asJSON(must(a.api().Console(t.Context(), "a"))), `"level":"warning","text":"\u003cb\u003e 1"`, `"fresh":true`)
	control.say(`{"type":"files","files":["secret"]}`)
	control.say(`{"type":"Runtime.evaluate"}`)
	control.until("no input of the type")
	equal(t, "the state under control", a.look("a").State, api.Awake)

	// A watcher stays through a sleep, and is shown the next browser.
	a.sleep("a")
	control.until("sleep")
	view.until(`"state":"asleep"`)
	watch(t, a.session.ViewURL).until(blueFrame)
	equal(t, "the state after watching", a.look("a").State, api.Asleep)
	a.do("reload")
	view.until(redFrame)

	page := at(t, a.session.ViewURL).get("")
	has(t, asJSON(page.header), "default-src 'none'", "no-referrer")
	secret := filepath.Base(filepath.Dir(a.session.FilesURL))
	has(t, a.session.LiveURL+a.session.ViewURL+page.body, "!"+secret)
	equal(t, "a changed ticket", at(t, strings.TrimSuffix(a.session.LiveURL, "/")+"a/").get("").status, http.StatusNotFound)
	a.awaitState("a", api.Paused)
	node(t, "live.embedded", object{"browser": shellPath, "host": a.other + a.serve(`<iframe width=600 height=400 src="`+a.session.ViewURL+`"></iframe>`), "rotate": a.http + "/v1/browsers/a/rotate-url?token=" + a.token()})
	view.until("rotated")

	var info api.SessionInfo
	client := join(t, a.ws)
	check(json.Unmarshal([]byte(asJSON(client.call("", "Tabhutch.getSession", nil))), &info))
	client.firstPage().open(a.site.URL + a.serve(`<body style="background: blue">`))
	watch(t, info.ViewURL).until(blueFrame)
}

// playback gives a video's length, and its colours in the order in which they come.
func playback(t *testing.T, video string) (seconds float64, colours string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "a.webm")
	check(os.WriteFile(file, []byte(video), 0o600))
	length, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", file).CombinedOutput()
	if err != nil {
		t.Fatalf("ffprobe: %v: %s: %.200q", err, length, video)
	}
	pixels := must(exec.Command("ffmpeg", "-v", "error", "-xerror", "-i", file, "-vf", "crop=2:2,scale=1:1", "-vsync", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-").Output())
	for ; len(pixels) > 0; pixels = pixels[3:] {
		if colour := map[[3]byte]string{{1, 0, 0}: "red ", {0, 1, 0}: "lime ", {0, 0, 1}: "blue "}[[3]byte{pixels[0] >> 7, pixels[1] >> 7, pixels[2] >> 7}]; !strings.HasSuffix(colours, colour) {
			colours += colour
		}
	}
	return must(strconv.ParseFloat(strings.TrimSpace(string(length)), 64)), colours
}

func TestAWatchedHeadedSessionKeepsItsMemory(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, withCRIU(t, with("POOL_MIN_READY=0"))), `{"name":"a","kind":"chromium","fidelity":"memory"}`)
	a.open(`<body style="background: red"><button onclick="document.body.style.background = 'blue'; say('pressed')">Go</button>`)
	view := watch(t, a.session.ViewURL)
	view.until(redFrame)
	a.do("evaluate", "say('before')")
	a.sleep(a.session.ID)
	a.do("click", "Go")
	a.heard("before,pressed")
	view.until(blueFrame)
}

func TestAWatchedSessionBranchesWithItsMemory(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, withCRIU(t, with("POOL_MIN_READY=0"))), `{"name":"a","fidelity":"memory","record":true}`)
	a.open(`<body style="background: red"><button onclick="document.body.style.background = 'blue'; say('pressed')">Go</button>`)
	view := watch(t, a.session.LiveURL)
	view.until(redFrame)
	a.do("evaluate", "say('before')")
	b := a
	b.session = must(a.api().Branch(t.Context(), "a", api.Branch{}))[0]
	equal(t, "fidelity", b.session.Fidelity, api.MemoryFidelity)
	for _, one := range []actor{b, a} {
		one.do("click", "Go")
		one.heard("before,pressed")
		watch(t, one.session.ViewURL).until(blueFrame)
		time.Sleep(200 * time.Millisecond) // a video has at most 25 frames a second
		one.sleep(one.session.ID)
		_, colours := playback(t, at(t, one.session.FilesURL).get("/recordings/session.webm").body)
		equal(t, "the video", colours, "red blue ")
		one.shows("document.body.style.background", "blue")
	}
}

func TestRecordings(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, with("POOL_MIN_READY=0")), `{"name":"a","record":true,"viewport":{"width":321,"height":240}}`)
	view, files := watch(t, a.session.ViewURL), at(t, a.session.FilesURL)
	show := func(op, colour, frame string) {
		a.do(op, a.site.URL+a.serve(`<body style="background: `+colour+`">`))
		view.until(frame)
		time.Sleep(300 * time.Millisecond)
	}
	show("navigate", "red", redFrame)
	eventually(t, "a still page is in the video", func() bool {
		video := files.get("/recordings/session.webm").body
		if len(video) < 1000 {
			return false
		}
		_, colours := playback(t, video)
		return colours == "red "
	})
	a.do("start_video")
	began := time.Now()
	a.fails(api.InvalidArgument, "already", "start_video")
	show("new_tab", "blue", blueFrame)
	a.sleep("a")
	_, colours := playback(t, files.get("/recordings/session.webm").body)
	equal(t, "the video of a sleeping session", colours, "red blue ")
	time.Sleep(time.Second)
	show("navigate", "lime", "rgb0 1 0")
	least := time.Since(began).Seconds()
	seconds, colours := playback(t, files.get("/"+a.do("stop_video", "clip").Evidence[0].Path).body)
	if most := time.Since(began).Seconds(); !strings.HasPrefix(colours, "red blue ") || !strings.HasSuffix(colours, "lime ") || seconds < least-1 || seconds > most+1 {
		t.Errorf("the clip shows %s in %.1f s, of between %.1f and %.1f", colours, seconds, least, most)
	}
	a.fails(api.InvalidArgument, "start_video", "stop_video")

	without := newActor(t, start(t, with("POOL_MIN_READY=0", "RECORDING_FFMPEG_PATH=/absent/ffmpeg")), "{}")
	without.post("/v1/browsers", `{"record":true}`).refused(t, api.HostUnsupported, "ffmpeg")
	without.fails(api.Unavailable, "ffmpeg", "start_video")
}
