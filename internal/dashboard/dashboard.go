// Package dashboard holds the pages of /ui, and the recent load that they chart.
package dashboard

import (
	"embed"
	"net/http"
	"path"
	"regexp"

	"github.com/tabhutch/tabhutch/api"
)

//go:embed web/index.html web/icon.svg web/styles web/*.js web/lib web/views
var web embed.FS

// Page is the file that loads the others, from the folder ui beside it.
const Page = "index.html"

// Serve answers with one of the dashboard's files. viewers is the origin of the live views that it embeds.
func Serve(w http.ResponseWriter, name, viewers string) error {
	body, err := web.ReadFile("web/" + name)
	if err != nil {
		return api.Errorf(api.NotFound, "no such file; the dashboard is at /ui")
	}
	header := w.Header()
	// The host's own table of types may be wrong, and a module of the wrong type does not run.
	header.Set("Content-Type", map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.Ext(name)]+"; charset=utf-8")
	header.Set("Content-Security-Policy", policy(viewers))
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	_, _ = w.Write(body) // the client may have gone
	return nil
}

var hostSource = regexp.MustCompile(`^https?://[A-Za-z0-9.-]+(:\d+)?$`)

func policy(viewers string) string {
	frames := "'self'"
	// A policy cannot name every host: not an IPv6 address, nor a name with an underscore.
	if hostSource.MatchString(viewers) {
		frames += " " + viewers
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; media-src blob:; frame-src " + frames +
		"; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
}
