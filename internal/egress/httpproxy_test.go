package egress

import (
	"io"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/policy"
)

func TestPlainHTTPGoesOnlyWhereItWasChecked(t *testing.T) {
	w := &world{names: map[string]string{"x.near.test": "203.0.113.1"}, serve: httpProxy(407)}
	b := w.open(t, Options{ClientProxies: true}, Spec{Scope: policy.Scope{Allow: list("*.test", "203.0.113.8")}}).context(upstreamAt, ".near.test")
	const headers = " HTTP/1.1\r\nHost: a.example\r\nProxy-Authorization: Basic dTpw\r\nContent-Length: 2\r\n\r\nhi"
	for _, c := range []struct{ request, answer, lookups, dials string }{
		{"POST http://A.test/x?y", "POST http://a.test/x?y [Basic dTpw] hi\n", "", upstreamAt},
		{"POST http://x.near.test/x", "POST /x [] hi\n", "x.near.test", "203.0.113.1:80"},
		{"POST http://a.example/", "", "", ""},
		{"POST http://a.test@a.example/", "", "", ""},
		{"POST http:a.test/", "", "", ""},
		{"POST https://a.test/", "", "", ""},
		{"POST /", "", "", ""},
		{"CONNECT a.test:443", askForPassword, "", upstreamAt},
	} {
		conn := b.overHTTP()
		must.Get(io.WriteString(conn, c.request+headers))
		answer := make([]byte, len(c.answer))
		must.Get(io.ReadFull(conn, answer))
		// Whatever came of that, a further request is not carried.
		_, _ = io.WriteString(conn, "POST http://a.example/"+headers)
		rest, _ := io.ReadAll(conn)
		if got := string(answer) + string(rest); got != c.answer {
			t.Errorf("%s gave %q, want %q", c.request, got, c.answer)
		}
		w.saw(t, c.lookups, c.dials)
	}
	if failure := b.OwnFailure(targetOf("a.example:80")); failure == nil || !strings.Contains(failure.Detail, "allowHosts") {
		t.Errorf("the refusal is recorded as %v", failure)
	}
}
