//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

// TestWidgets has the markup of component libraries in small. bench/agreement has the libraries themselves.
func TestWidgets(t *testing.T) {
	t.Parallel()
	s := start(t, inContexts())
	for name, scenario := range map[string]func(actor){
		"names": widgetNames, "outline": widgetOutline, "popups": widgetPopups, "components": widgetComponents, "matching": widgetMatching, "depth": deepDocuments,
	} {
		t.Run(name, func(t *testing.T) { scenario(newActor(t, s, "{}")) })
	}
}

func (a actor) holds(conditions ...string) {
	a.t.Helper()
	for _, condition := range conditions {
		if result := a.try("assert_page_state", `[{"type":`+condition+`}]`); !result.OK {
			a.t.Error(result.Error)
		}
	}
}

func widgetNames(a actor) {
	a.open(`<button style="text-transform: uppercase">Loud <i style="text-transform: capitalize">it's two</i></button>
		<ul role=tree><li role=treeitem>Folder<ul role=group><li role=treeitem>Leaf</ul></ul><a href=#><div role=group>Card</div><div role=toolbar>Tools</div></a>
		<div role=option><i role=checkbox aria-labelledby=once></i><b id=once>Once</b></div><main><header>Top</header></main><hgroup>Titles</hgroup><table role=region><tr><th>Head<tr><td>Cell</table>`)
	has(a.t, a.snapshot(), `button "LOUD It's Two"`, `treeitem "Folder" [`, `link "Card" [`, `option "Once" [`)
	for tag, role := range map[string]string{"header": "sectionheader", "hgroup": "group", "table": "table"} {
		equal(a.t, tag, a.do("find_element", `{"by":"css","selector":"`+tag+`"}`).Target.Element.Role, role)
	}
}

func widgetOutline(a actor) {
	a.open(`<label style="display: flex"><input type=checkbox><span>Agree</span></label><label>Loose</label><div role=combobox aria-label=Size>Small</div>
		<h3 style="display: inline">Part</h3><a href=#below>Jump</a><progress value=0.5 aria-label=Upload></progress>
		<div role=grid><div role=row aria-selected=true><div role=gridcell>Drafts</div></div></div><p>Email<input>Never shared</p>
		<ul><li>Ada <b>and</b> Bob<li>Tom &amp; J<i>erry</i><li><img alt=Logo width=9 height=9><button aria-labelledby=far></button></ul><ol><li>Next</ol><i id=far>Distant</i>`)
	has(a.t, a.snapshot("mode=full"), `checkbox "Agree"`, `!text "Agree`, `text "Loose"`, `value="Small"`, `!text "Part`, `href="#below"`, `progressbar "Upload" [`, `value="0.5"`)
	has(a.t, a.snapshot(), `row "Drafts" [e`, "] selected")
	has(a.t, a.snapshot("search=tom & jerry"), `listitem "Tom & Jerry"`, "!Ada")
	has(a.t, a.snapshot("search=distant"), `button "Distant"`)
	has(a.t, a.do("get_markdown").Data["markdown"].(string), "Email Never shared", "!<!--")
}

func widgetPopups(a actor) {
	a.open(`<main id=page><button onclick="page.ariaHidden = true; menu.hidden = false; menu.focus()">Actions</button><button onclick="say('page')">Close</button>
		<input role=combobox aria-label=City aria-controls=cities onfocus="cities.hidden = false; this.ariaExpanded = true">` + strings.Repeat(`<a href=#>Filler</a> `, 600) + `</main>
		<div role=menu id=menu tabindex=-1 hidden><button role=menuitem onclick="say('menu')">Close</button></div><div role=listbox id=cities hidden><p role=option>Lima</div>`)
	a.do("click", "City")
	has(a.t, a.snapshot(), `option "Lima"`)
	a.do("click", "Actions")
	has(a.t, a.snapshot("since_last=true"), `+ menuitem "Close"`, "!Filler")
	a.do("click", "Close")
	a.heard("menu")

	a.open(strings.Repeat(`<a href=#>Filler</a> `, 600) + `<button>Cancel</button><button onclick="host.shadowRoot.firstChild.showModal()">Open</button>
		<div id=host><template shadowrootmode=open><dialog aria-label=Invite><slot></slot></dialog></template><button onclick="say('dialog')">Cancel</button></div>`)
	a.do("click", "Open")
	has(a.t, a.snapshot(), `dialog "Invite"`)
	a.do("click", "Cancel")
	a.heard("dialog")

	// The options that are spoken are not the ones that are drawn.
	a.open(`<div role=listbox style="width: 0; height: 0; overflow: hidden"><div role=option>Large</div></div><div onclick="say('drawn')">Large</div>`)
	a.do("click", "Large")
	a.heard("drawn")

	a.open(`<div aria-hidden=true><input aria-label=Focused></div>`)
	a.do("click", `{"by":"css","selector":"input"}`)
	has(a.t, a.snapshot(), `textbox "Focused"`)
}

func widgetComponents(a actor) {
	a.open(`<x-box data-testid=box><template shadowrootmode=open><label><input type=checkbox><slot></slot></label></template>Agree</x-box>
		<x-field data-testid=field><template shadowrootmode=open><input></template></x-field>
		<ul><li>Ada <x-button onclick=""><template shadowrootmode=open><button><slot></slot></button></template>Edit</x-button></ul>
		<script>customElements.define("x-radio", class extends HTMLElement { static formAssociated = true })</script><label><x-radio tabindex=0><template shadowrootmode=open><i role=none>o</i></template></x-radio>Pro</label>
		<label>Size: <input role=combobox autocomplete=new-password value=Small></label><button role=listitem>Sent</button>`)
	equal(a.t, "by its label", a.do("find_element", "Size").Target.Element.Role, "combobox")
	a.do("check", "box")
	a.do("fill", "field", "x")
	a.do("type_text", "y", "target=field")
	a.holds(`"value_equals","target":"field","value":"xy"`, `"visible","target":{"by":"css","selector":"input"}`)
	has(a.t, a.snapshot(), "listitem \"Ada\"\n  button \"Edit\"", `!clickable "Edit`, `clickable "Pro"`, `value="Small"`, `listitem "Sent" [e`)
}

// widgetMatching has what scripts that were written for SwiftBrowse rely on.
func widgetMatching(a actor) {
	a.open(`<style>#post::before {content: "Pre "}</style><h1>Hello World</h1><button hidden>Save</button><p>Saved</p><p class=panel hidden>One</p><p class=panel>Two</p>
		<label>Search <input></label><button aria-label=Search>?</button><label>Email <input></label><input aria-label=Other placeholder=Email><input type=submit value=Send>
		<textarea aria-label=Notes>A draft</textarea><input type=file aria-label=Picture><table><tr><th>Head<td>Cell</table><button id=post>Post</button>
		<div aria-hidden=true><button>Ghost</button></div><p>Left <i hidden>and</i> right</p><div><template shadowrootmode=open><p class=panel>Three</p></template></div>`)
	a.holds(
		`"text_visible","text":"hello world"`, `"text_absent","text":"Send"`, `"visible","target":{"by":"text","text":"Send"}`, `"text_visible","text":"Left right"`,
		`"hidden","target":"Save"`, `"hidden","target":{"by":"role","role":"button","name":"Ghost"}`, `"text_equals","target":"Notes","text":"A draft"`,
		`"count","target":{"by":"css","selector":".panel"},"count":2`, `"count","target":{"by":"css","selector":".panel","nth":0},"count":2`,
		`"hidden","target":{"by":"css","selector":".panel","nth":0}`, `"visible","target":{"by":"css","selector":".panel","nth":1}`, `"visible","target":{"by":"css","selector":".panel"}`,
		`"count","target":{"by":"label","text":"Search"},"count":1`, `"count","target":{"by":"label","text":"email","exact":true},"count":1`,
		`"visible","target":{"by":"role","role":"textbox","name":"Picture"}`, `"visible","target":{"by":"role","role":"columnheader"}`,
		`"visible","target":{"by":"role","role":"button","name":"post","exact":true}`,
	)
	a.fails(api.NotActionable, "is not visible", "click", "Save", briefly)
}

func deepDocuments(a actor) {
	for _, tag := range []string{"div", "span"} {
		a.open(`<body><script>let at = document.body; for (let i = 0; i < 1500; i++) at = at.appendChild(document.createElement("` + tag + `")); at.innerHTML = "<button>End</button>"</script>`)
		has(a.t, a.snapshot("search=end"), `button "End"`)
		has(a.t, a.do("get_markdown").Data["markdown"].(string), "End")
	}
}
