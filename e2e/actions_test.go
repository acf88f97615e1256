//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

// TestActions runs each scenario in the headless shell, as a context, and in full Chromium, which keeps sites apart.
func TestActions(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]setup{"shell": inContexts(), "full": with("CHROME_EXECUTABLE_PATH=" + fullPath)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, how)
			for name, scenario := range map[string]func(actor){
				"targets": targets, "waiting": waiting, "forms": forms, "pointer": pointer, "frames": frames, "approval": approval, "dialogs": dialogs, "passwords": passwords,
				"navigation": navigation, "tabs": tabs, "network": network, "storage": storage, "files": files, "snapshots": snapshots, "markdown": markdown,
			} {
				t.Run(name, func(t *testing.T) { scenario(newActor(t, s, "{}")) })
			}
		})
	}
}

func targets(a actor) {
	a.open(`<body onclick="say(event.composedPath()[0].id)"><button id=a>Save</button><button id=b>Save as</button><button id=c hidden>Open</button><a id=d href=#>Open</a>
		<label>Your name <input id=e></label><i id=f data-testid=it>x</i><p id=g>Some longer text</p><button id=h>Twin</button><button id=i>Twin</button>
		<form><input name=children><input name=id><button id=j type=button aria-label="Close it">×</button></form><b id=l style="text-transform: uppercase">quiet</b>
		<div><template shadowrootmode=open><button id=k><slot></slot></button></template>Slotted</div><script>// Some longer text</script>`)
	for target, id := range map[string]string{
		"Save": "a", "save AS": "b", "Open": "d", "Your name": "e", "it": "f", "longer": "g", "Close it": "j", "QUIET": "l",
		`{"by":"role","role":"button","name":"Save"}`: "a", `{"by":"role","role":"button","name":"Twin","nth":1}`: "i", `{"by":"label","text":"name"}`: "e",
		`{"by":"text","text":"quiet","exact":true}`: "l", `{"by":"test_id","id":"it"}`: "f", `{"by":"xpath","expr":"//p"}`: "g", `{"by":"css","selector":"#h"}`: "h",
	} {
		a.do("click", target)
		a.heard(id)
	}
	equal(a.t, "in a shadow root", a.do("click", "Slotted").Target.Element.Tag, "button")
	twins := a.fails(api.Ambiguous, "2 elements", "click", "Twin").Error.Details["candidates"].([]any)
	ref := twins[1].(object)["ref"].(string)
	a.do("evaluate", "said.length = 0")
	a.do("click", ref)
	a.heard("i")
	equal(a.t, "all", a.do("find_element", `{"by":"role","role":"button","name":"Save"}`, "all=true").Data["count"], any(2.0))
	a.fails(api.ElementNotFound, "Absent", "click", "Absent", briefly)
	a.fails(api.InvalidArgument, "not valid css", "click", `{"by":"css","selector":"a["}`)
	a.do("reload")
	a.snapshot()
	a.fails(api.StaleElement, "new snapshot", "click", ref)

	// The page can neither see the helper nor mislead it.
	a.open(`<script>Element.prototype.getBoundingClientRect = document.querySelectorAll = JSON.stringify = null</script><button onclick="say(typeof tabhutchChanged)">Go</button>`)
	a.do("click", "Go")
	a.heard("undefined")
}

func waiting(a actor) {
	a.open(`<body onclick="say(event.target.id)"><button id=off disabled>Off</button><button id=gone hidden>Gone</button><button style="pointer-events: none">Numb</button>
		<div style="position: relative"><button id=under>Under</button><div id=cover style="position: absolute; inset: 0">Cookies?</div></div>
		<div style="position: fixed; top: 40%; height: 30%; width: 100%"></div><p style="height: 3000px"></p><button id=far>Far</button><p style="height: 3000px">`)
	for name, why := range map[string]string{"Off": "is disabled", "Gone": "is not visible", "Numb": "no pointer events", "Under": `is covered by <div#cover> "Cookies?"`} {
		a.fails(api.NotActionable, why, "click", name, briefly)
	}
	a.heard("")
	for name, script := range map[string]string{
		"off": "off.disabled = false", "gone": "gone.hidden = false", "under": "cover.remove()", "far": "",
		"late": `document.body.insertAdjacentHTML("afterbegin", "<button id=late>Late</button>")`,
	} {
		a.do("evaluate", "void setTimeout(() => {"+script+"}, 100)")
		a.do("click", name)
		a.heard(name)
	}

	// It is covered between aiming and pressing. The page hears one click, and it is the right one.
	a.open(`<body onmousedown="say(event.target.id)"><button id=shy onpointerover="this.onpointerover = null; cover.hidden = false; setTimeout(() => cover.hidden = true, 300)">Shy</button>
		<div id=cover hidden style="position: fixed; inset: 0"></div><button id=slide>Slide</button><input id=field><p id=out>no</p>`)
	a.do("click", "Shy")
	a.heard("shy")
	a.do("evaluate", `void slide.animate({translate: ["0", "300px"]}, {duration: 400, fill: "forwards"}).finished.then(() => say("still"))`)
	a.do("click", "Slide")
	a.heard("still,slide")

	a.fails(api.VerificationFailed, `found "no"`, "click", "Slide", `expect={"type":"text_equals","target":{"by":"css","selector":"#out"},"text":"yes"}`, briefly)
	a.heard("slide")
	a.do("evaluate", `void setTimeout(() => field.value = "set", 200)`)
	a.await(`{"type":"value_equals","target":{"by":"role","role":"textbox"},"value":"set"}`)
	a.fails(api.Timeout, "does not hold", "wait_for", `{"type":"text_visible","text":"Never"}`, briefly)

	a.open(`<title>The title</title><p>One</p><p>Two  <b>words</b></p><p hidden>Three</p><input type=checkbox checked aria-label=Box><button disabled>Off</button>`)
	for condition, holds := range map[string]bool{
		`"url_contains","value":"/page"`: true, `"url_equals","value":"/page"`: false, `"url_matches","pattern":"page\\d$"`: true, `"title_equals","value":"The"`: false,
		`"title_contains","value":"The"`: true, `"visible","target":"One"`: true, `"visible","target":"Three"`: false, `"hidden","target":"Three"`: true, `"hidden","target":"One"`: false,
		`"count","target":{"by":"css","selector":"p"},"count":3`: true, `"count","target":"Four","count":1`: false, `"text_visible","text":"Two words"`: true,
		`"text_visible","text":"Three"`: false, `"text_absent","text":"Three"`: true, `"text_absent","text":"One"`: false, `"text_contains","target":"Two words","text":"o w"`: true,
		`"enabled","target":"Off"`: false, `"enabled","target":"Box"`: true, `"checked","target":"Box","checked":true`: true, `"checked","target":"Box","checked":false`: false,
		`"no_console_errors"`: true, `"no_network_failures"`: true, `"request_seen","url_contains":"/page","method":"POST"`: false, `"request_seen","url_contains":"/page"`: true,
	} {
		equal(a.t, condition, a.try("assert_page_state", `[{"type":`+condition+`}]`).OK, holds)
	}
	has(a.t, asJSON(a.do("get_test_report").Data), `"failed":10,"passed":14`)
}

func forms(a actor) {
	a.open(`<form onsubmit="say(new URLSearchParams(new FormData(this))); return false"><label for=n>Name</label><input id=n name=n value=old><textarea name=t placeholder=Notes></textarea>
		<label>Day <input type=date name=d></label><label>Size <select name=s><option>S<option value=m>Medium</select></label>
		<label><input type=checkbox name=c style="display: none">Agree</label><label><input type=radio name=r value=1>One</label><button>Send</button></form>
		<input aria-label=Short maxlength=2><input aria-label=Fixed readonly><div contenteditable aria-label=Editor>old</div><input aria-label=Keys onkeydown="say(event.code + (event.ctrlKey ? '^' : ''))">`)
	a.do("fill_form", `[{"target":"Name","value":"Zoë 😀"},{"target":"Notes","value":"a\nb"},{"target":"Day","value":"2020-02-03"},{"target":"Size","option":"Medium"},
		{"target":"Agree","checked":true},{"target":"One","checked":true}]`, "submit=Send")
	a.heard("n=Zo%C3%AB+%F0%9F%98%80&t=a%0Ab&d=2020-02-03&s=m&c=on&r=1")
	a.do("check", "Agree")
	a.do("check", "Agree", "checked=false")
	a.do("fill", "Name", "")
	a.do("type_text", "x y\n", "target=Name")
	a.heard("n=x+y&t=a%0Ab&d=2020-02-03&s=m&r=1")
	a.do("fill", "Editor", "new")
	a.shows("document.querySelector('[contenteditable]').innerText", "new")

	a.do("type_text", "a!é", "target=Keys")
	a.do("press_key", "Control+a")
	a.do("press_key", "Shift+b")
	a.heard("KeyA,Digit1,ControlLeft^,KeyA^,ShiftLeft,KeyB")
	a.shows("document.activeElement.value", "B")

	a.fails(api.VerificationFailed, `"ab"`, "fill", "Short", "abc")
	a.fails(api.NotActionable, "read-only", "fill", "Fixed", "x", briefly)
	a.fails(api.InvalidArgument, "takes no text", "fill", "Send", "x")
	a.fails(api.ElementNotFound, `["S","Medium"]`, "select_option", "Size", "XL", briefly)
	a.fails(api.InvalidArgument, "key:", "press_key", "Hyper+Q")
	a.fails(api.ElementNotFound, "fields[1]", "fill_form", `[{"target":"Name","value":""},{"target":"Absent","value":""}]`, briefly)
}

func pointer(a actor) {
	a.open(`<style>#menu:not(:hover) a {display: none}</style><p ondblclick="say('double')" oncontextmenu="say('right'); return false">Here</p><div id=menu>Menu<a href=#>Item</a></div>
		<p draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</p><p ondragover="return false" ondrop="say(event.dataTransfer.getData('text'))">Lane</p>
		<p onpointerdown="say('down')" style="user-select: none">Knob</p><p onpointerup="say('up')">End</p>
		<div id=pane aria-label=Pane style="height: 50px; overflow: auto"><p style="height: 900px"></div><p style="height: 3000px"></p><p>Bottom</p>`)
	a.do("double_click", "Here")
	a.do("right_click", "Here")
	a.do("hover", "Menu", `expect={"type":"visible","target":"Item"}`)
	a.do("drag", "Card", "Lane")
	a.do("drag", "Knob", "End")
	a.heard("double,right,card,down,up")
	a.do("scroll", "Pane", "dy=120")
	a.shows("pane.scrollTop", "120")
	equal(a.t, "scrolled", a.do("scroll", "dy=500").Data["y"], any(500.0))
	equal(a.t, "at the bottom", a.do("scroll", "Bottom").Data["y"].(float64) > 2000, true)
	a.do("set_viewport", "400", "300")
	a.shows("[innerWidth, innerHeight]", "[400 300]")
}

func frames(a actor) {
	inner := a.serve(`<p style="height: 500px"></p><button onclick="this.textContent = 'Pressed'">Deep</button>`)
	outer := a.serve(`<input aria-label=Card><button>Twin</button><form><input aria-label=Sum><button>Pay</button></form><iframe src="` + a.site.URL + inner + `"></iframe>`)
	a.open(`<button>Twin</button><p style="height: 2000px"></p><iframe name=shop title=Shop style="border: 20px solid; padding: 30px; transform: scale(.8)" height=400 src="` + a.other + outer + `"></iframe>`)
	has(a.t, a.snapshot(), `iframe "Shop"`, `in frame "shop":`, `textbox "Card"`, `button "Deep"`)
	a.do("click", "Deep", `expect={"type":"text_visible","text":"Pressed"}`)
	a.do("fill", "Card", "42")
	a.do("fill", "Sum", "1")
	a.fails(api.ApprovalRequired, "Pay", "press_key", "Enter")
	equal(a.t, "frames", len(a.do("list_frames").Data["frames"].([]any)), 3)
	for _, how := range []string{"name=shop", "url_contains=localhost", "target=Shop"} {
		a.do("switch_frame", how)
		a.shows("document.querySelector('input').value", "42")
		a.do("switch_frame", "main=true")
		a.shows("self == top", "true")
	}
	picture := must(png.DecodeConfig(bytes.NewReader(a.do("get_screenshot", "Card").Evidence[0].Content)))
	equal(a.t, "the picture is of the field", picture.Height < 40, true)
	a.do("evaluate", `document.body.insertAdjacentHTML("beforeend", "<iframe sandbox srcdoc='<details><summary>More</summary>No scripts</details>'></iframe>")`)
	a.do("click", "More", `expect={"type":"text_visible","text":"No scripts"}`)
	a.do("evaluate", `document.body.insertAdjacentHTML("beforeend", "<div id=veil style='position: fixed; inset: 0'></div>")`)
	a.fails(api.NotActionable, "covered by <div#veil>", "click", "Pressed", "timeout_ms=1000")
}

func approval(a actor) {
	a.open(`<body onclick="say(event.target.id)" onsubmit="return false"><button id=buy><span style="pointer-events: none" data-testid=icon>🛒</span> Buy now</button><button id=ok>Payroll</button>
		<form><input aria-label="Transfer amount"><button id=go>Transfer</button></form><form action=/account/delete><input aria-label=Reason></form>
		<div data-testid=card style="display: grid"><button id=bin aria-label="Delete">🗑</button></div>`)
	for _, step := range [][]string{
		{"click", "Buy now"}, {"double_click", "Buy now"}, {"click", "icon"}, {"click", "card"}, {"click", "Payroll", "consequential=true"},
		{"press_key", "Enter", "target=Transfer amount"}, {"press_key", "Enter"}, {"type_text", "5\n"}, {"press_key", "Space", "target=Buy now"}, {"press_key", "Enter", "target=Reason"},
		{"type_text", "\t ", "target=Transfer amount"}, {"fill_form", `[{"target":"Reason","value":"x"}]`, "submit=Transfer"},
	} {
		a.fails(api.ApprovalRequired, "approved: true", step[0], step[1:]...)
	}
	a.heard("")
	a.do("click", "Payroll")
	a.do("click", "Buy now", "approved=true")
	a.do("type_text", "1 2", "target=Transfer amount")
	a.do("press_key", "Enter", "approved=true")
	a.heard("ok,buy,go")
}

func dialogs(a actor) {
	a.open(`<button onclick="say(confirm('Sure?'))">Ask</button><button onclick="say(prompt('Who?', 'me'))">Name</button><button onclick="alert('Hi'); say('on')">Tell</button>`)
	has(a.t, asJSON(a.do("click", "Ask").Notes), `dismissed a confirm: \"Sure?\"`)
	has(a.t, asJSON(a.do("click", "Ask", "dialog=accept").Notes), "accepted a confirm")
	has(a.t, asJSON(a.do("click", "Tell").Notes), `acknowledged an alert: \"Hi\"`)
	a.do("click", "Name")
	a.do("click", "Name", "dialog=accept")
	a.do("click", "Name", "dialog=accept", "prompt_text=you")
	a.heard("false,true,on,,me,you")
	a.do("evaluate", `void (document.querySelector("button").onclick = () => setTimeout(() => say(confirm("Late?")), 50))`)
	a.do("click", "Ask", "dialog=accept")
	a.heard("true")
	a.do("evaluate", `void (onbeforeunload = event => event.preventDefault())`)
	a.fails(api.NavigationFailed, "", "navigate", a.site.URL, "dialog=dismiss")
	equal(a.t, "title", a.do("navigate", a.site.URL).Page.Title, "Fixture")
}

func passwords(a actor) {
	a.open(`<form><input type=password aria-label=Secret name=p id=p oninput="echo.textContent = document.title = this.value; console.error(this.value)"><p id=echo></p>
		<input type=password aria-label=Saved value=from-before id=saved><button type=button onclick="p.type = saved.type = 'text'">Show</button></form>`)
	var all []api.Result
	for _, step := range [][]string{
		{"fill", "Secret", `s3cr3t "&_ é`}, {"get_page_snapshot"}, {"click", "Show"}, {"get_page_snapshot", "mode=full"}, {"get_page_snapshot", "format=json"}, {"find_element", "Saved"},
		{"get_dom_snapshot"}, {"get_markdown"}, {"evaluate", "p.value"}, {"assert_page_state", `[{"type":"value_equals","target":"Saved","value":"from-befor"}]`},
		{"get_console_errors"}, {"fill", "Saved", ""}, {"press_key", "Enter"}, {"evaluate", "document.forms[0].submit()"}, {"wait_for", `{"type":"url_contains","value":"p="}`},
		{"get_requests"}, {"list_tabs"}, {"get_test_report"},
	} {
		all = append(all, a.try(step[0], step[1:]...))
	}
	has(a.t, asJSON(all), "p=[password]", "!s3cr3t", "!from-befor")
	has(a.t, a.log.String(), "!s3cr3t")
}

func navigation(a actor) {
	release := make(chan struct{})
	defer close(release)
	a.site.routes.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { <-release })
	a.site.routes.HandleFunc("/absent", http.NotFound)
	second := a.serve(`<title>Second</title>`)
	a.open(`<title>First</title><a href="` + second + `">Link</a><form action="` + second + `"><input aria-label=Query></form><a href="mailto:a@example.com" onclick="return false">Mail</a>`)
	a.do("click", "Mail")
	equal(a.t, "after a link", a.do("click", "Link").Page.Title, "Second")
	equal(a.t, "back", a.do("go_back").Page.Title, "First")
	equal(a.t, "forward", a.do("go_forward").Page.Title, "Second")
	a.fails(api.NavigationFailed, "history", "go_forward")
	a.do("go_back")
	equal(a.t, "after a form", a.do("press_key", "Enter", "target=Query").Page.Title, "Second")
	equal(a.t, "same document", a.do("navigate", a.site.URL+second+"?#x").Data["same_document"], any(true))
	equal(a.t, "status", a.do("navigate", a.site.URL+"/absent").Data["status"], any(404.0))
	equal(a.t, "sent on", a.do("navigate", a.site.URL+a.serve(`<script>location = "`+second+`"</script><img src=/slow>`)).Page.Title, "Second")
	a.do("navigate", a.site.URL+a.serve(`<img src=/slow>`), "wait_until=dom_content_loaded")
	a.do("navigate", a.site.URL+a.serve(`<script>onload = () => fetch("/").then(() => say("fetched"))</script>`), "wait_until=network_idle")
	a.heard("fetched")

	a.fails(api.Timeout, "did not answer", "navigate", a.site.URL+"/slow", briefly)
	a.fails(api.NavigationFailed, "ERR_CONNECTION_REFUSED", "navigate", "http://127.0.0.1:"+freePort())
	a.fails(api.PermissionDenied, "file", "navigate", "file:///etc/passwd")
	a.fails(api.PermissionDenied, "evaluate", "navigate", "javascript:1")
	a.fails(api.InvalidArgument, "scheme", "navigate", "example.com")
	a.open("")
	a.fails(api.InvalidArgument, "TypeError", "evaluate", "null.x")
	a.fails(api.Timeout, "", "evaluate", "for (;;);", briefly)
	a.shows("async () => 1 + 1", "2")
	a.open(`<button onclick="for (;;);">Hang</button>`)
	a.fails(api.Backend, "input was sent", "click", "Hang", briefly)
	equal(a.t, "after a hang", a.do("navigate", a.site.URL).Page.Title, "Fixture")
}

func tabs(a actor) {
	a.site.routes.HandleFunc("/absent", http.NotFound)
	popup := a.serve(`<title>Popup</title><img src=/absent><button onclick="opener.say('done'); window.close()">Done</button>`)
	a.open(`<title>Main</title><button onclick="window.open('` + popup + `')">Pop</button><a href=/ target=_blank>Blank</a>`)
	has(a.t, asJSON(a.do("click", "Pop").Notes), "opened a tab")
	equal(a.t, "the popup", a.do("switch_tab", "last=true").Page.Title, "Popup")
	a.await(`{"type":"request_seen","url_contains":"/absent"}`)
	a.do("click", "Done", `expect={"type":"title_equals","value":"Main"}`)
	a.heard("done")
	a.do("click", "Blank")
	a.do("switch_tab", "title_contains=Fixture")
	a.do("click", "go", `expect={"type":"visible","target":"done"}`)
	a.do("new_tab", a.site.URL+popup)
	equal(a.t, "tabs", len(a.do("list_tabs").Data["tabs"].([]any)), 3)
	a.do("close_tab", "index=1")
	equal(a.t, "after closing", a.do("close_tab").Page.Title, "Main")
	a.fails(api.InvalidArgument, "only tab", "close_tab")
	a.fails(api.ElementNotFound, "list_tabs", "switch_tab", "index=3", briefly)
}

func network(a actor) {
	a.open(`<script>const get = (...a) => fetch(...a).then(async r => r.status + " " + (await r.text()).slice(0, 9), () => "failed")</script>`)
	a.do("route", "**/api/*", `json={"a":1}`)
	a.do("route", "url_regex=/api/once$", "status=503", "body=busy", "times=1")
	a.do("route", "**/api/*", "method=DELETE", "action=abort")
	a.shows(`get("/api/once")`, "503 busy")
	a.shows(`get("/api/once")`, `200 {"a":1}`)
	a.shows(`get("`+a.other+`/api/x", {method: "PUT", headers: {"X-Y": "z"}})`, `200 {"a":1}`)
	a.shows(`get("/api/x", {method: "DELETE"})`, "failed")
	a.shows(`get("/api/x/y")`, "200 <!doctype")
	has(a.t, asJSON(a.do("list_routes").Data), `"hits":2,"id":"r1"`, "!r2")
	has(a.t, asJSON(a.do("get_requests").Data), `"method":"PUT","mocked":true`)
	equal(a.t, "failures", a.do("get_network_failures").Data["count"], any(2.0))
	a.do("unroute")
	a.shows(`get("/api/x")`, "200 <!doctype")

	a.open(`<script>console.error("one", 2); console.warn("no"); null.x</script>`)
	has(a.t, asJSON(a.do("get_console_errors").Data), `"count":2`, `"one 2"`, "TypeError")
	a.fails(api.VerificationFailed, "no_console_errors", "assert_page_state", `[{"type":"no_console_errors"}]`)
}

func storage(a actor) {
	a.open(`<script>document.cookie = "login=1"; localStorage.token = "é"</script>`)
	a.do("set_cookies", `[{"name":"added","value":"2","url":"`+a.site.URL+`","httpOnly":true}]`)
	has(a.t, asJSON(a.do("get_cookies", a.site.URL).Data), `"login"`, `"added"`)
	a.fails(api.InvalidArgument, "cookies", "set_cookies", `[{"name":"x"}]`)
	state := string(a.do("save_storage_state", "me").Evidence[0].Content)
	a.do("clear_cookies")
	a.shows("localStorage.clear(), document.cookie", "")
	a.do("load_storage_state", "me")
	a.shows("document.cookie + localStorage.token", "login=1é")

	b := newActor(a.t, a.server, "{}")
	b.do("load_storage_state", "state="+state)
	b.do("navigate", a.site.URL)
	b.shows("document.cookie + localStorage.token + history.length + document.title", "login=1é2Fixture")
	equal(a.t, "requests", b.do("get_requests").Data["count"].(float64) <= 2, true)
}

func files(a actor) {
	a.site.routes.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		fmt.Fprint(w, "a,b")
	})
	a.open(`<label>Attach<input type=file hidden onchange="say(this.files[0]?.size)"></label><a href=/report target=_blank>Report</a><p style="height: 2000px">`)
	equal(a.t, "put", at(a.t, a.session.FilesURL).request(http.MethodPut, "/in.txt", strings.NewReader("12345")).status, http.StatusCreated)
	a.do("upload_file", "Attach", "in.txt")
	a.heard("5")
	a.fails(api.InvalidArgument, "has no", "upload_file", "Attach", "/etc/passwd")
	for _, how := range []string{"Report", "url=" + a.site.URL + "/report"} {
		equal(a.t, how, at(a.t, a.session.FilesURL).get("/"+a.do("download", how).Evidence[0].Path).body, "a,b")
	}
	equal(a.t, "a PDF", string(a.do("get_pdf").Evidence[0].Content[:4]), "%PDF")
	equal(a.t, "the whole page", must(png.DecodeConfig(bytes.NewReader(a.do("get_screenshot", "full_page=true").Evidence[0].Content))).Height > 2000, true)
	has(a.t, asJSON(a.do("get_accessibility_tree").Data), `"name":"Report","role":"link"`)
}

func snapshots(a actor) {
	var rows strings.Builder
	for i := range 400 {
		fmt.Fprintf(&rows, `<tr><td>Customer %d<td>paid<td><button onclick="say(%[1]d); note.hidden = false">Edit</button>`, i)
	}
	a.open(`<title>Big</title><h1>All</h1><p>Some <a href=/x>prose</a>"` + "\n" + `button "Fake" [e1]</p><input aria-label=Filter><span style="cursor: pointer">Bare</span><button hidden>Unseen</button>
		<table>` + rows.String() + `</table><div id=note role=alert hidden>Saved!</div><button id=last hidden>Last</button>`)
	first := a.do("get_page_snapshot")
	equal(a.t, "under 10 KB", len(asJSON(first)) < 10_000, true)
	has(a.t, first.Data["text"].(string), `heading "All" level=1`, `link "prose" [e`, `clickable "Bare"`, "row \"Customer 0 | paid\"\n  button \"Edit\" [e", "!Unseen", "!Some", "!Customer 399")
	equal(a.t, "the same again", a.snapshot(), first.Data["text"].(string))
	has(a.t, a.snapshot("since_last=true"), "(no changes)")

	found := a.snapshot("search=customer 399")
	a.do("click", regexp.MustCompile(`e\d+`).FindString(found[strings.Index(found, "Edit"):]))
	a.heard("399")
	a.do("fill", "Filter", "x")
	a.do("evaluate", `document.querySelector("h1").remove(); last.hidden = false`)
	has(a.t, a.snapshot("since_last=true"), `+ alert "Saved!"`, `~ textbox "Filter" [e`, `value="x"`, `- heading "All"`, `+ button "Last"`, "!Customer")
	has(a.t, a.snapshot("mode=full"), `text "Some prose\" button \"Fake\" [e1]"`, "!\nbutton \"Fake")

	var whole string
	for offset, more := any(0), true; more; {
		page := a.do("get_page_snapshot", fmt.Sprint("offset=", offset)).Data
		whole, offset, more = whole+page["text"].(string), page["next_offset"], page["truncated"].(bool)
	}
	equal(a.t, "rows in all the pages", strings.Count(whole, `button "Edit"`), 400)
	has(a.t, asJSON(a.do("get_page_snapshot", "format=json", "max_elements=3").Data), `"name":"Saved!"`, `"truncated":true`, "!Customer")
	has(a.t, a.do("get_markdown").Data["markdown"].(string), "[prose]("+a.site.URL+"/x)", "| Customer 399 | paid | Edit |", "!Unseen")
	has(a.t, a.do("get_dom_snapshot").Data["html"].(string), `value="x"`, "!<script", "!onclick")
}

func markdown(a actor) {
	var html, want strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&html, "<section><h2>Part %d</h2><p>Some <b>words</b> about it, é</section>", i)
		fmt.Fprintf(&want, "## Part %d\n\nSome **words** about it, é\n\n", i)
	}
	a.open(html.String())
	var whole string
	var offsets []string
	for offset, more := any(0), true; more; {
		offsets = append(offsets, fmt.Sprint("offset=", offset))
		page := a.do("get_markdown", offsets[len(offsets)-1]).Data
		whole, offset, more = whole+page["markdown"].(string), page["next_offset"], page["truncated"].(bool)
	}
	equal(a.t, "all the pages are the whole", whole == strings.TrimSpace(want.String()), true)

	a.do("get_markdown", offsets[1])
	a.do("evaluate", `document.body.innerHTML = document.body.innerHTML.replaceAll("words", "sword")`)
	has(a.t, a.do("get_markdown", offsets[2]).Data["markdown"].(string), "sword", "!words")
}
