//go:build unix

package server

import (
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// handler answers a request, or returns why not.
type handler func(http.ResponseWriter, *http.Request) error

// operation is one method of a route. Those with an id are in the OpenAPI document.
type operation struct {
	serve       handler
	id, summary string
	// takes and gives are values of the bodies' types, or nil.
	takes, gives any
	// needsBody is for a body that cannot be left out, although no one field of it is required.
	needsBody bool
	// status is 200 unless set. other is a second one with the same body.
	status, other int
	query         []parameter
}

type parameter struct {
	name, about string
	schema      huma.Schema
}

func anyText() huma.Schema { return huma.Schema{Type: "string"} }

func whole(least, most float64) huma.Schema {
	return huma.Schema{Type: "integer", Minimum: &least, Maximum: &most}
}

func paging(further ...parameter) []parameter {
	return append(further, parameter{"limit", "The default is 100.", whole(1, 1000)}, parameter{"cursor", "The next of the page before.", anyText()})
}

// methods are a route's operations. GET serves HEAD too.
type methods map[string]operation

// route is one path. Its zero audience is the most closed one, so a route cannot be left open by omission.
type route struct {
	audience audience
	methods  methods
	// refuse writes the route's errors, if the usual way does not suit it.
	refuse func(http.ResponseWriter, *http.Request, *api.Error)
}

func (r route) handler(method string) handler {
	if op, exists := r.methods[strings.Replace(method, http.MethodHead, get, 1)]; exists {
		return op.serve
	}
	return r.methods[anyMethod].serve
}

const (
	anyMethod = "*"
	post      = http.MethodPost
	get       = http.MethodGet
	put       = http.MethodPut
	del       = http.MethodDelete
)

func only(method string, serve handler) methods { return methods{method: {serve: serve}} }

// apiRoutes are those of the main port that are not beneath a session's address.
func (s *Server) apiRoutes() map[string]route {
	discovery := route{audience: trusted, methods: only(get, s.discovery), refuse: s.refuseDiscovery}
	routes := map[string]route{
		"/":                 {audience: anyone},
		"/{$}":              {audience: trusted, methods: only(get, s.connect)},
		"/json/version":     discovery,
		"/json/version/{$}": discovery,
		"/metrics":          {audience: trusted, methods: only(get, s.options.Metrics.serve)},
		"/openapi.json":     {audience: trusted, methods: only(get, s.openAPI)},
		"/mcp":              s.mcpRoute(),
		"/live":             {audience: anyone, methods: only(get, s.live)},
		"/ready":            {audience: anyone, methods: methods{get: {serve: s.ready, id: "getReady", summary: "Whether a client would get a browser now; 503 if not", gives: api.Ready{}, other: http.StatusServiceUnavailable}}},
		"/pressure":         {audience: anyone, methods: methods{get: {serve: s.pressure, id: "getPressure", summary: "The load, and the confinement in force", gives: api.Pressure{}}}},

		"/v1/browsers": {audience: credentialed, methods: methods{
			post: {serve: s.createBrowser, id: "createBrowser", summary: "Make a session; 200 with the existing one, woken, if its name is taken", takes: api.CreateBrowser{}, gives: api.Browser{}, status: http.StatusCreated, other: http.StatusOK},
			get: {serve: s.listBrowsers, id: "listBrowsers", summary: "List sessions, oldest first", gives: api.Browsers{}, query: paging(
				parameter{"label", "key=value. All must match.", huma.Schema{Type: "array", MaxItems: new(32), Items: &huma.Schema{Type: "string", Pattern: "="}}},
				parameter{"include_ended", "Also those that ended in the last 7 days.", huma.Schema{Type: "boolean"}},
			)},
		}},
		"/v1/browsers/{id}": {audience: credentialed, methods: methods{
			get: {serve: s.getBrowser, id: "getBrowser", summary: "Look at a session, without waking it", gives: api.Browser{}},
			del: {serve: s.deleteBrowser, id: "deleteBrowser", summary: "End a session, and wipe it", status: http.StatusNoContent},
		}},
		"/v1/browsers/{id}/sleep":      {audience: credentialed, methods: methods{post: {serve: s.sleepBrowser, id: "sleepBrowser", summary: "Disconnect a session's clients, and answer once it is durably on disk", gives: api.Browser{}}}},
		"/v1/browsers/{id}/wake":       {audience: credentialed, methods: methods{post: {serve: s.wakeBrowser, id: "wakeBrowser", summary: "Wake a session", gives: api.Browser{}}}},
		"/v1/browsers/{id}/rotate-url": {audience: credentialed, methods: methods{post: {serve: s.rotateURL, id: "rotateURL", summary: "Replace a session's addresses, and disconnect its clients", gives: api.Browser{}}}},
		"/v1/browsers/{id}/actions":    {audience: credentialed, methods: methods{post: {serve: s.withOwner(s.act), id: "act", summary: "Run page actions in a session, in order", takes: api.Steps{}, gives: api.Results{}}}},
		"/v1/browsers/{id}/thumbnail":  {audience: credentialed, methods: methods{get: {serve: s.withHub(thumbnail), id: "getThumbnail", summary: "A session's latest frame as JPEG, without waking it; 204 if it has had none", gives: octets{"image/jpeg"}, other: http.StatusNoContent}}},
		"/v1/browsers/{id}/console":    {audience: credentialed, methods: methods{get: {serve: s.withHub(console), id: "getConsole", summary: "What a session's tabs have logged, without waking it", gives: api.Console{}}}},
		"/v1/browsers/{id}/refusals":   {audience: credentialed, methods: methods{get: {serve: s.withOwner(refusals), id: "listRefusals", summary: "The latest connections that a session's network policy has stopped", gives: api.Refusals{}}}},
		"/v1/browsers/{id}/files":      {audience: credentialed, methods: methods{get: {serve: s.withOwner(s.listFiles), id: "listFiles", summary: "List a session's files", gives: api.Files{}}}},
		"/v1/browsers/{id}/files/{path...}": {audience: credentialed, methods: methods{
			get: {serve: s.withOwner(s.getFile), id: "getFile", summary: "Read a file", gives: octets{}, other: http.StatusPartialContent},
			put: {serve: s.withOwner(s.putFile), id: "putFile", summary: "Store a file", takes: octets{}, gives: api.File{}, status: http.StatusCreated},
			del: {serve: s.withOwner(s.deleteFile), id: "deleteFile", summary: "Remove a file or a folder", status: http.StatusNoContent},
		}},
		"/v1/browsers/{id}/exec": {audience: credentialed, methods: methods{
			post: {serve: s.exec, id: "exec", summary: "Run a command in a session's jail", takes: api.Exec{}, gives: api.ExecResult{}},
			get:  {serve: s.execStream, id: "execStream", summary: "A WebSocket for a command's streams or terminal", status: http.StatusSwitchingProtocols},
		}},
		"/v1/browsers/{id}/ports/{port}": {audience: credentialed, methods: methods{get: {serve: s.port, id: "dialPort", summary: "A WebSocket to a TCP port of a session's loopback", status: http.StatusSwitchingProtocols}}},
		"/v1/browsers/{id}/previews":     {audience: credentialed, methods: methods{post: {serve: s.createPreview, id: "createPreview", summary: "Make an expiring HTTP address for a port of a session", takes: api.CreatePreview{}, gives: api.Preview{}, status: http.StatusCreated}}},
		"/v1/profile":                    {audience: trusted, methods: only(post, s.dropOffProfile)},
		"/v1/profile/{token}":            {audience: trusted, methods: only(get, s.pickUpProfile)},
		"/v1/profiles":                   {audience: credentialed, methods: methods{get: {serve: s.listProfiles, id: "listProfiles", summary: "List profiles, with their versions", gives: api.Profiles{}, query: paging()}}},
		"/v1/profiles/{name}": {audience: credentialed, methods: methods{
			put: {serve: s.importProfile, id: "importProfile", summary: "Make a file, in any of the formats, a profile's newest version", takes: octets{}, needsBody: true, gives: api.Profile{}, status: http.StatusCreated, other: http.StatusOK},
			get: {serve: s.exportProfile, id: "exportProfile", summary: "Export a profile", gives: octets{"application/zstd", "application/json", "text/plain"}, query: []parameter{
				{"format", "The default is archive.", huma.Schema{Type: "string", Enum: []any{api.FormatArchive, portable.FormatBrowserserve, portable.FormatStorageState, portable.FormatCookiesTxt}}},
				{"version", "The default is the newest.", huma.Schema{Type: "integer", Format: "int64"}},
			}},
			del: {serve: s.deleteProfile, id: "deleteProfile", summary: "Remove a profile", status: http.StatusNoContent},
		}},
		"/v1/browsers/{id}/branch":      {audience: credentialed, methods: methods{post: {serve: s.branch, id: "branchBrowser", summary: "Make sessions that carry on from where one is now: all, or none", takes: api.Branch{}, gives: api.Browsers{}, status: http.StatusCreated}}},
		"/v1/browsers/{id}/checkpoints": {audience: credentialed, methods: methods{post: {serve: s.createCheckpoint, id: "createCheckpoint", summary: "Save a session as it is now; it runs on", gives: api.Checkpoint{}, status: http.StatusCreated}}},
		"/v1/checkpoints":               {audience: credentialed, methods: methods{get: {serve: s.listCheckpoints, id: "listCheckpoints", summary: "List checkpoints, oldest first", gives: api.Checkpoints{}, query: paging(parameter{"session", "Only those of the session with this id or name.", anyText()})}}},
		"/v1/checkpoints/{checkpoint}": {audience: credentialed, methods: methods{
			get: {serve: s.getCheckpoint, id: "getCheckpoint", summary: "Look at a checkpoint", gives: api.Checkpoint{}},
			del: {serve: s.deleteCheckpoint, id: "deleteCheckpoint", summary: "Remove a checkpoint", status: http.StatusNoContent},
		}},
		"/v1/keys": {methods: methods{
			post: {serve: s.createKey, id: "createKey", summary: "Make a project's key", takes: api.CreateKey{}, gives: api.Key{}, status: http.StatusCreated},
			get:  {serve: s.listKeys, id: "listKeys", summary: "List the keys", gives: api.Keys{}},
		}},
		"/v1/keys/{key}":                {methods: methods{del: {serve: s.deleteKey, id: "deleteKey", summary: "Revoke a key, and end the connections made with it", status: http.StatusNoContent}}},
		"/v1/projects/{project}/limits": {methods: methods{put: {serve: s.setLimits, id: "setLimits", summary: "Replace a project's limits", takes: api.Limits{}, gives: api.Project{}}}},
		"/v1/usage":                     {audience: credentialed, methods: methods{get: {serve: s.usage, id: "getUsage", summary: "Each project's limits and usage", gives: api.UsageReport{}, query: []parameter{{"month", "YYYY-MM. The default is this one.", huma.Schema{Type: "string", Pattern: "^[0-9]{4}-(0[1-9]|1[0-2])$"}}}}}},
		"/v1/events":                    {audience: credentialed, methods: methods{get: {serve: s.events, id: "watchEvents", summary: "Each change of a session's state, as server-sent events", gives: eventStream{}}}},
	}
	maps.Copy(routes, s.browserlessRoutes())
	maps.Copy(routes, s.dashboardRoutes())
	return routes
}

// sessionRoutes are beneath a session's address, and look like Chromium's own debugging port.
func (s *Server) sessionRoutes() map[string]route {
	routes := s.viewerRoutes()
	routes["/p/{pass}/"] = route{audience: secretHolder, methods: only(anyMethod, s.preview)}
	for path, operations := range map[string]methods{
		"":                        only(get, s.join),
		"/{$}":                    only(get, s.join),
		"/devtools/browser/{any}": only(get, s.join),
		"/devtools/page/{tab}":    only(get, s.join),
		"/json/version":           only(get, s.sessionVersion),
		"/json/version/{$}":       only(get, s.sessionVersion),
		"/json":                   only(get, s.inTabs(listTabs)),
		"/json/list":              only(get, s.inTabs(listTabs)),
		"/json/new":               only(put, s.inTabs(openTab)),
		"/json/activate/{tab}":    only(get, s.inTabs(activateTab)),
		"/json/close/{tab}":       only(get, s.inTabs(closeTab)),
		"/files":                  only(get, s.withOwner(s.listFiles)),
		"/files/{path...}":        {get: {serve: s.withOwner(s.getFile)}, put: {serve: s.withOwner(s.putFile)}, del: {serve: s.withOwner(s.deleteFile)}},
	} {
		routes["/s/{secret}"+path] = route{audience: secretHolder, methods: operations}
	}
	return routes
}

// refuseInText is for the session port's root, where a client that dropped its
// address's path arrives. JSON without an address would panic chromedp.
func refuseInText(w http.ResponseWriter, _ *http.Request, _ *api.Error) {
	http.Error(w, "This port serves only sessions' own addresses, and your client dropped the path. Give it the session's ws_url.", http.StatusNotFound)
}
