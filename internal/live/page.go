package live

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

//go:embed viewer/*.html viewer/*.css viewer/*.js
var viewerFiles embed.FS

// page is all in one answer, so that its socket opens at once. Only its own script and style may run.
var page = sync.OnceValues(func() (html, policy string) {
	read := func(names ...string) (text string) {
		for _, name := range names {
			content, _ := viewerFiles.ReadFile("viewer/" + name) // it is embedded
			text += string(content)
		}
		return text
	}
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	style, script := read("viewer.css"), "'use strict';\n"+read("link.js", "scene.js", "input.js")
	return strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>").Replace(read("viewer.html")),
		fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hash(script), hash(style))
})

// WritePage answers with the viewer. Any page may embed it: its address is the credential.
func WritePage(w http.ResponseWriter, status int) {
	html, policy := page()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.WriteHeader(status)
	_, _ = w.Write([]byte(html)) // the viewer may have gone
}
