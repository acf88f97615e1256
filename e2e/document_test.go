//go:build linux

package e2e

import (
	"fmt"
	"mime"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestAnswersThatAreNotJSONAreAsTheDocumentSays(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	var document struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct{ Content object }
		}
	}
	s.get("/openapi.json").decode(&document)
	described := func(method, path string, got response) {
		t.Helper()
		kind, _, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
		said, exists := document.Paths[path][method].Responses[fmt.Sprint(got.status)]
		if _, listed := said.Content[kind]; !exists || !listed && (kind != "" || len(said.Content) > 0) {
			t.Errorf("%s %s gave %d %q, and the document has %v", method, path, got.status, kind, said.Content)
		}
	}

	for _, job := range [][2]string{{"/content"}, {"/pdf"}, {"/screenshot"}, {"/screenshot", `"type": "webp"`}, {"/screenshot", `"encoding": "base64"`}} {
		described("post", job[0], s.job(job[0], strings.Replace(`{"html": "a", "options": {`+job[1]+`}}`, `, "options": {}`, "", 1)))
	}
	token := "?token=" + s.token()
	s.put("/v1/profiles/p", `{"cookies": []}`)
	for _, format := range []string{"archive", "browserserve", "storageState", "cookies.txt"} {
		described("get", "/v1/profiles/{name}", s.get("/v1/profiles/p"+token+"&format="+format))
	}
	made := s.create(`{"name": "a", "isolation": "context"}`)
	s.put("/v1/browsers/a/files/x", "content")
	described("get", "/v1/browsers/{id}/files/{path}", s.get("/v1/browsers/a/files/x"+token, "Range", "bytes=1-2"))
	described("get", "/v1/browsers/{id}/thumbnail", s.get("/v1/browsers/a/thumbnail"+token))
	watch(t, made.ViewURL).until("rgb")
	described("get", "/v1/browsers/{id}/thumbnail", s.get("/v1/browsers/a/thumbnail"+token))

	// As nanoseconds, this would overflow into no time at all.
	s.job("/content", `{"html": "a", "gotoOptions": {"timeout": 9223372036854775806}}`).refused(t, api.BadRequest, "gotoOptions.timeout")
	s.post("/v1/browsers/a/actions", `{"steps": [{"op": "list_tabs"}], "timeout_ms": -1}`).refused(t, api.BadRequest, "timeout_ms")
}
