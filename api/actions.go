package api

import (
	"slices"
	"strings"
)

// Action is one thing that can be done to a page. The route, the commands and the MCP tools all derive from it.
type Action struct {
	Name, About string
	// Core says that it is among MCP's default tools.
	Core bool
	// args are members of Step. A required one ends in !, one of which exactly one is required in ^, and =a|b lists the words that one takes.
	args string
}

// Actions lists them all.
func Actions() []Action {
	const (
		wait    = " timeout_ms"
		load    = " wait_until=load|dom_content_loaded|network_idle" + wait
		input   = " expect dialog=accept|dismiss prompt_text" + wait
		guarded = " approved consequential" + input
	)
	return []Action{
		{"navigate", "Open a URL, and wait for it to load.", true, "url! dialog=accept|dismiss" + load},
		{"go_back", "Go back in the tab's history.", true, wait},
		{"go_forward", "Go forward in the tab's history.", false, wait},
		{"reload", "Load the page again.", false, wait},

		{"get_page_snapshot", "Outline the page: controls with refs, headings and messages. Mode full adds its text.", true, "mode=compact|full format=text|json since_last search offset max_elements target" + wait},
		{"get_markdown", "Read the page, or one element, as Markdown.", true, "target offset" + wait},
		{"get_screenshot", "Take a picture of the page, or of one element.", true, "target full_page format=png|jpeg name" + wait},
		{"get_pdf", "Print the page.", false, "name landscape" + wait},
		{"get_accessibility_tree", "Read the browser's own accessibility tree.", false, "max_nodes" + wait},
		{"get_dom_snapshot", "Copy the page as HTML without scripts.", false, "mark" + wait},
		{"find_element", "Describe what a target matches.", false, "target! all" + wait},

		{"click", "Click, once the element can take it.", true, "target!" + guarded},
		{"double_click", "Click twice.", false, "target!" + guarded},
		{"right_click", "Click with the right button.", false, "target!" + input},
		{"hover", "Move the pointer over an element.", true, "target!" + input},
		{"drag", "Drag one element onto another.", false, "target! to!" + guarded},
		{"scroll", "Bring an element into view, or turn the wheel over it or the page.", true, "target dx dy" + input},
		{"check", "Leave a checkbox, radio button or switch checked, or unchecked.", true, "target! checked" + guarded},
		{"fill", "Replace a field's value.", true, "target! value!" + input},
		{"fill_form", "Set several fields, and then click submit if that is given.", true, "fields! submit" + guarded},
		{"type_text", "Type key by key, into the target or else the focused element.", false, "text! target" + guarded},
		{"press_key", "Press a key or a chord, such as Enter or Control+a.", true, "key! target" + guarded},
		{"select_option", "Choose an option of a select, by value or label.", true, "target! option!" + input},
		{"upload_file", "Give files to a file input.", false, "target! files!" + input},
		{"download", "Click an element or open a URL, and wait for the file.", false, "target^ url^" + guarded},
		{"evaluate", "Run a JavaScript expression in the page, and return its value.", false, "expression! dialog=accept|dismiss prompt_text" + wait},

		{"wait_for", "Wait until a condition holds.", true, "condition!" + wait},
		{"assert_page_state", "Check conditions, once unless there is a timeout, and record that in the report.", false, "conditions! name" + wait},

		{"new_tab", "Open a tab, and make it the active one.", false, "url" + load},
		{"list_tabs", "List the tabs, popups included.", true, wait},
		{"switch_tab", "Make a tab the active one, waiting for it to open.", true, "index^ url_contains^ title_contains^ last^" + wait},
		{"close_tab", "Close the active tab, or another.", false, "index" + wait},
		{"list_frames", "List the active tab's frames.", false, wait},
		{"switch_frame", "Act within one frame, until the next navigation.", false, "target^ name^ url_contains^ main^" + wait},
		{"set_viewport", "Set the size of every tab.", false, "width! height!" + wait},

		{"route", "Answer or fail the requests that match. The newest route wins.", false, "url^ url_regex^ method action=fulfill|abort|continue status body json headers delay_ms times " +
			"error=Failed|Aborted|TimedOut|AccessDenied|ConnectionClosed|ConnectionReset|ConnectionRefused|NameNotResolved|InternetDisconnected|BlockedByClient"},
		{"unroute", "Remove a route, or all.", false, "id"},
		{"list_routes", "List the routes, with how often each has matched.", false, ""},
		{"get_requests", "List the latest requests.", false, ""},

		{"get_cookies", "List the cookies, or those that a URL would get.", false, "url" + wait},
		{"set_cookies", "Add or replace cookies.", false, "cookies!" + wait},
		{"clear_cookies", "Remove all cookies.", false, wait},
		{"save_storage_state", "Save the cookies, and the open origins' localStorage, as Playwright's storageState.", false, "name" + wait},
		{"load_storage_state", "Put a saved state back.", false, "name^ state^" + wait},

		{"start_video", "Start recording the active tab, and whichever is active after it.", false, wait},
		{"stop_video", "End the recording, and give it as WebM.", false, "name" + wait},

		{"get_console_errors", "List console errors and uncaught exceptions.", true, ""},
		{"get_network_failures", "List requests that failed, or had a status of 400 or more.", true, ""},
		{"get_test_report", "Sum up the session's assertions and failed actions.", false, ""},
		{"get_capabilities", "Say which browser this is, and what it can do.", false, ""},
	}
}

// FindAction looks one up by name.
func FindAction(name string) (Action, bool) {
	all := Actions()
	if at := slices.IndexFunc(all, func(a Action) bool { return a.Name == name }); at >= 0 {
		return all[at], true
	}
	return Action{}, false
}

// Args lists its arguments, the required ones first.
func (a Action) Args() []Arg { return parseArgs(a.args) }

// Takes says whether it has an argument.
func (a Action) Takes(name string) bool {
	return slices.ContainsFunc(a.Args(), func(arg Arg) bool { return arg.Name == name })
}

// Arg is a member that an action, a target or a condition takes.
type Arg struct {
	Name string
	// Alternative says that exactly one of those so marked is required.
	Required, Alternative bool
	// Words are all that it may be, unless there are none.
	Words []string
}

func parseArgs(list string) (args []Arg) {
	for field := range strings.FieldsSeq(list) {
		name, words, limited := strings.Cut(field, "=")
		arg := Arg{Name: strings.TrimRight(name, "!^"), Required: strings.HasSuffix(name, "!"), Alternative: strings.HasSuffix(name, "^")}
		if limited {
			arg.Words = strings.Split(words, "|")
		}
		args = append(args, arg)
	}
	return args
}

// Locators gives the members of each kind of Target, by its By.
func Locators() map[string][]Arg {
	return argsOf(map[string]string{
		"auto": "query! nth", "ref": "ref! nth", "role": "role! name exact nth", "label": "text! exact nth", "text": "text! exact nth",
		"test_id": "id! nth", "css": "selector! nth", "xpath": "expr! nth",
	})
}

// Conditions gives the members of each kind of Condition, by its Type.
func Conditions() map[string][]Arg {
	return argsOf(map[string]string{
		"url_equals": "value!", "url_contains": "value!", "url_matches": "pattern!", "title_equals": "value!", "title_contains": "value!",
		"visible": "target!", "hidden": "target!", "count": "target! count!", "enabled": "target!", "checked": "target! checked!",
		"text_visible": "text!", "text_absent": "text!", "text_equals": "target! text!", "text_contains": "target! text!", "value_equals": "target! value!",
		"no_console_errors": "", "no_network_failures": "", "request_seen": "url_contains! method",
	})
}

func argsOf(lists map[string]string) map[string][]Arg {
	all := map[string][]Arg{}
	for kind, list := range lists {
		all[kind] = parseArgs(list)
	}
	return all
}
