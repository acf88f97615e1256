//go:build linux

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// mcpClient is the SDK's, on either transport.
type mcpClient struct {
	t testing.TB
	*mcp.ClientSession
}

func connectMCP(t testing.TB, transport mcp.Transport) mcpClient {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{t, session}
}

func mcpOverStdio(t *testing.T, how setup, flags ...string) mcpClient {
	command := how.command(append([]string{"mcp"}, flags...)...)
	return connectMCP(t, &mcp.CommandTransport{Command: command, TerminateDuration: patience})
}

func (s *server) mcpOverHTTP(token, query string) mcpClient {
	return connectMCP(s.t, &mcp.StreamableClientTransport{Endpoint: s.http + "/mcp?token=" + token + query, MaxRetries: -1})
}

func (c mcpClient) try(tool string, args object) (*mcp.CallToolResult, string) {
	result := must(c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args}))
	return result, result.Content[0].(*mcp.TextContent).Text
}

func (c mcpClient) do(tool string, args object) string {
	c.t.Helper()
	result, text := c.try(tool, args)
	if result.IsError {
		c.t.Errorf("%s failed: %s", tool, text)
	}
	return text
}

func (c mcpClient) fails(tool string, args object, mentions ...string) {
	c.t.Helper()
	result, text := c.try(tool, args)
	equal(c.t, tool+" failed, with "+text, result.IsError, true)
	contains(c.t, tool, text, mentions...)
}

func idsIn(text string) []string { return regexp.MustCompile(`(ses|chk)_\w+`).FindAllString(text, -1) }

func (s *server) liveSessions() (n int) {
	for _, err := range s.api().Browsers(s.t.Context(), client.Filter{}) {
		check(err)
		n++
	}
	return n
}

func TestMCPListsFewToolsWithoutABrowser(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	list := func(flags ...string) (*mcp.ListToolsResult, string) {
		c := mcpOverStdio(t, s.setup, flags...)
		tools := must(c.ListTools(t.Context(), nil))
		return tools, string(must(json.Marshal(tools)))
	}
	_, text := list()
	t.Log("bytes:", len(text))
	// The rest is for JSON-RPC's envelope.
	equal(t, fmt.Sprint(len(text), " bytes are few enough"), len(text) < 9950, true)
	_, allowed := list("--allow-evaluate", "--allow-upload-dir", ".")
	all, allText := list("--all-tools")
	equal(t, "all tools", len(all.Tools), len(api.Actions())+6)
	for _, action := range api.Actions() {
		name := `"name":"` + action.Name + `"`
		contains(t, "the list", text, action.Name)
		equal(t, action.Name+" is a tool", strings.Contains(text, name), action.Core)
		equal(t, action.Name+" is one once allowed", strings.Contains(allowed, name), action.Core || action.Name == "evaluate" || action.Name == "upload_file")
	}
	equal(t, "what some models refuse", regexp.MustCompile(`oneOf|anyOf|allOf|\$ref|"type":(""|\[)`).FindString(allText), "")
	equal(t, "sessions", s.liveSessions(), 0)
}

func TestMCPDrivesAPage(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	site.routes.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Form</title><label>Email <input></label><button onclick="document.title='paid '+document.querySelector('input').value">Pay now</button><p hidden>`, strings.Repeat("é", 50000))
	})
	written := func() string { return fmt.Sprint(must(filepath.Glob(filepath.Join(s.dir, "evidence", "*")))) }
	tour := func(c mcpClient, files string) {
		var first sync.WaitGroup
		for range 3 {
			first.Go(func() { contains(t, "navigate", c.do("navigate", object{"url": site.URL + "/form"}), "Form") })
		}
		first.Wait()
		equal(t, "sessions after three first actions", s.liveSessions(), 1)
		contains(t, "a snapshot", c.do("get_page_snapshot", nil), "Email", "Pay now")
		c.do("fill_form", object{"fields": []object{{"target": `{"by":"css","selector":"input"}`, "value": "ada"}}})
		c.fails("click", object{"target": "Pay now"}, "approval_required")
		contains(t, "a click", c.do("click", object{"target": object{"by": "role", "role": "button"}, "approved": true}), "paid ada")
		for _, args := range []object{nil, {"name": "kept"}} {
			picture, _ := c.try("get_screenshot", args)
			image := picture.Content[1].(*mcp.ImageContent)
			equal(t, "a PNG", image.MIMEType == "image/png" && bytes.HasPrefix(image.Data, []byte("\x89PNG")), true)
		}
		equal(t, "the files written", written(), "["+files+"]")
		long := c.do("run_steps", object{"steps": []object{{"op": "get_dom_snapshot"}}})
		equal(t, "a long result is cut", len(long) < 51000 && strings.HasSuffix(long, "ask for less at a time"), true)

		c.fails("run_steps", object{"steps": []object{{"op": "reload"}, {"op": "click"}}}, "step 2", "target: is required")
		c.fails("run_steps", object{"steps": []object{{"op": "list_tabs"}, {"op": "evaluate", "expression": "1"}, {"op": "reload"}}}, "paid ada", "permission_denied", "did not run")
		contains(t, "a description", c.do("run_steps", object{"describe": []string{"drag"}}), "Where to drop it", "xpath(")
		c.fails("navigate", object{"url": "file://" + s.dir}, "permission_denied")
		c.fails("click", object{"target": "x", "session": 1}, "session: must be")
		c.fails("click", object{"target": "x", "session": "absent"}, "not_found")
		c.fails("browser_open", object{"nmae": "a"}, "nmae")
		c.fails("browser_branch", object{"count": "2"}, "count: must be of type integer")

		// The session is free again once a call is cancelled.
		soon, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, _ = c.CallTool(soon, &mcp.CallToolParams{Name: "wait_for", Arguments: object{"condition": object{"type": "text_visible", "text": "never"}, "timeout_ms": 120000}})
		began := time.Now()
		c.do("list_tabs", nil)
		equal(t, "the wait was called off", time.Since(began) < time.Minute, true)

		branch := idsIn(c.do("browser_branch", nil))[0]
		contains(t, "a branch", c.do("list_tabs", object{"session": branch}), "/form")
		checkpoint := idsIn(c.do("browser_checkpoint", nil))[0]
		lasting := s.look(idsIn(c.do("browser_open", object{"checkpoint": checkpoint, "name": "lasting"}))[0])
		equal(t, "a named copy has no end", lasting.ExpiresAt.IsZero() && lasting.Labels["mcp"] == "", true)
		c.do("browser_close", object{"delete": true})
		opened := c.do("browser_open", object{"checkpoint": checkpoint})
		secret := filepath.Base(filepath.Dir(s.look(idsIn(opened)[0]).FilesURL))
		equal(t, "a secret is shown", strings.Contains(opened+c.do("browser_list", nil), secret), false)
		contains(t, "addresses", c.do("browser_open", object{"name": idsIn(opened)[0], "addresses": true}), s.look(idsIn(opened)[0]).WSURL)
		c.do("browser_close", object{"session": branch})
		equal(t, "a closed one", s.look(branch).State, api.Ended)

		check(s.api().DeleteBrowser(t.Context(), idsIn(opened)[0]))
		c.fails("list_tabs", nil, "has ended")
		c.do("navigate", object{"url": site.URL})
		check(c.Close())
		equal(t, "sessions at the end", s.liveSessions(), 0)
	}
	tour(s.mcpOverHTTP(s.token(), ""), "")
	c := mcpOverStdio(t, s.setup)
	tour(c, filepath.Join(s.dir, "evidence", "kept.png"))
}

func TestMCPCleansUpHoweverItEnds(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for _, signal := range []syscall.Signal{0, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		command := s.command("mcp")
		stdin, stdout := must(command.StdinPipe()), must(command.StdoutPipe())
		check(command.Start())
		c := connectMCP(t, &mcp.IOTransport{Reader: stdout, Writer: stdin})
		c.do("browser_open", object{"name": "kept"})
		unnamed := idsIn(c.do("browser_open", nil))[0]
		// It must not wait for a call that is running.
		go c.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait_for", Arguments: object{"condition": object{"type": "text_visible", "text": "never"}, "timeout_ms": 120000}}) //nolint:errcheck // it is cut short
		c.do("browser_list", nil)
		if check(command.Process.Signal(signal)); signal == 0 {
			check(stdin.Close())
		}
		patient := time.AfterFunc(patience, func() { _ = command.Process.Kill() })
		err := command.Wait()
		patient.Stop()
		if left := s.look(unnamed); signal == syscall.SIGKILL {
			equal(t, "what a kill leaves has a label and an end", left.Labels["mcp"] != "" && !left.ExpiresAt.IsZero(), true)
		} else {
			equal(t, fmt.Sprint("after ", signal), fmt.Sprint(left.State, " ", err), "ended <nil>")
		}
		equal(t, "the named one", s.look("kept").State, api.Awake)
	}
}

func TestMCPKeepsToItsHostLists(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	open := s.create(`{"name": "open"}`)
	overStdio := mcpOverStdio(t, s.setup, "--allow-host", "a.test")
	for _, c := range []mcpClient{overStdio, s.mcpOverHTTP(s.token(), "&allowHosts=a.test")} {
		c.fails("navigate", object{"url": site.URL}, "allowHosts")
		c.fails("navigate", object{"url": site.URL, "session": idsIn(c.do("browser_branch", nil))[0]}, "allowHosts")
		for _, idOrName := range []string{open.ID, open.Name} {
			c.fails("browser_open", object{"name": idOrName}, "network.allow_hosts")
			c.fails("navigate", object{"url": site.URL, "session": idOrName}, "network.allow_hosts")
			c.fails("browser_branch", object{"session": idOrName}, "network.allow_hosts")
		}
		check(c.Close())
	}
	c := s.mcpOverHTTP(s.token(), "")
	contains(t, "joining", c.do("browser_open", object{"name": "open", "url": site.URL}), open.ID, "Fixture")
	contains(t, "leaving", c.do("browser_close", nil), "stays")
	c.do("browser_close", object{"session": "open", "delete": true})
	equal(t, "sessions", s.liveSessions(), 0)
}

func TestMCPOverHTTPIsTheCallers(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	send := func(query, body string, headers ...string) response {
		return s.request(http.MethodPost, "/mcp?"+query, strings.NewReader(body), append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")...)
	}
	send("", initialize).refused(t, api.Unauthorized, "token")
	send("", initialize, "Origin", "http://other.test").refused(t, api.Unauthorized, "token")
	for _, bad := range []string{"allowFileUrls=true", "allowHost=a.test", "allowHosts=a/b", "timeoutMs=0", "noApproval=maybe"} {
		send("token="+s.token()+"&"+bad, initialize).refused(t, api.BadRequest, strings.Split(bad, "=")[0])
	}

	onDisk := filepath.Join(s.dir, "note.txt")
	check(os.WriteFile(onDisk, nil, 0o644))
	theirs := s.create(`{"name": "theirs"}`)
	key, hutch := s.newKey("acme", api.Limits{})
	c := s.mcpOverHTTP(key.Key, "")
	equal(t, "a key's list", c.do("browser_list", nil), "There are no sessions.")
	c.fails("list_tabs", object{"session": theirs.ID}, "not_found")
	equal(t, "its session's project", must(hutch.GetBrowser(t.Context(), idsIn(c.do("browser_open", nil))[0])).Project, "acme")
	c.do("navigate", object{"url": "data:text/html,<input type=file aria-label=File>"})
	c.fails("run_steps", object{"steps": []object{{"op": "upload_file", "target": "File", "files": []string{onDisk}}}}, "the session's folder has no")
	forAcme := s.mcpOverHTTP(s.token(), "&project=acme")
	equal(t, "the sessions that the token sees for a project", fmt.Sprint(idsIn(forAcme.do("browser_list", nil))), fmt.Sprint(idsIn(c.do("browser_list", nil))))
	const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
	equal(t, "its own credential", send("", ping, "Mcp-Session-Id", send("", initialize, "Authorization", "Bearer "+key.Key).header.Get("Mcp-Session-Id"), "Authorization", "Bearer "+key.Key).status, http.StatusOK)
	send("", ping, "Mcp-Session-Id", send("", initialize, "Authorization", "Bearer "+key.Key).header.Get("Mcp-Session-Id"), "Authorization", "Bearer "+s.token()).refused(t, api.NotFound, "credential")

	// In the server posture, pages do not reach this machine.
	forwarded := []string{"Authorization", "Bearer " + s.token(), "X-Forwarded-For", "192.0.2.1"}
	forwarded = append(forwarded, "Mcp-Session-Id", send("", initialize, forwarded...).header.Get("Mcp-Session-Id"))
	call := `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"navigate","arguments":{"url":"` + site.URL + `"}}}`
	contains(t, "a forwarded caller's page", send("", call, forwarded...).body, `"isError":true`, "is private")

	var last response
	for range 128 {
		last = send("token="+key.Key, initialize)
	}
	last.refused(t, api.LimitReached, "MCP sessions")
	equal(t, "another project's", send("token="+s.token(), initialize).status, http.StatusOK)
}

func TestMCPKeepsItsDaemon(t *testing.T) {
	t.Parallel()
	u, idle := newUser(t, "DAEMON_IDLE_MS=2000"), newUser(t, "DAEMON_IDLE_MS=2500")
	own := mcpOverStdio(t, u.setup, "--no-daemon")
	shared := mcpOverStdio(t, u.setup)
	kept := u.daemon().PID
	idle.do("browsers", "list")
	left := idle.daemon().PID
	eventually(t, "a daemon with no conversation leaves", func() bool { return !alive(left) })
	equal(t, "one with a conversation stays", alive(kept), true)
	own.do("browser_open", nil)
	u.do("daemon", "stop")
	shared.do("browser_open", nil)
}

func TestMCPKeepsALoginInAProfile(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	first, second := s.mcpOverHTTP(s.token(), ""), s.mcpOverHTTP(s.token(), "")
	first.do("browser_open", object{"profile": "ada"})
	first.do("run_steps", object{"steps": []object{{"op": "set_cookies", "cookies": []object{{"name": "user", "value": "lovelace", "url": "http://a.test"}}}}})
	check(first.Close())
	second.do("browser_open", object{"profile": "ada"})
	contains(t, "cookies", second.do("run_steps", object{"steps": []object{{"op": "get_cookies"}}}), "lovelace")
}
