package runner

import (
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

// Serve serves a folder on a free port of loopback, until stop is called.
func Serve(dir string) (base *url.URL, stop func(), err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	web := &http.Server{Handler: folder(dir), ReadHeaderTimeout: 10 * time.Second}
	go web.Serve(listener) //nolint:errcheck // until it is closed
	return &url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/"}, func() { _ = web.Close() }, nil
}

// folder differs from http.FileServer in that it lists nothing, and never redirects /index.html, which a test may expect in the URL.
type folder http.Dir

func (f folder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Clean("/" + r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") {
		name = path.Join(name, "index.html")
	}
	file, err := http.Dir(f).Open(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	// Any user of the machine can connect, and a project's folder has .env, .git and the saved logins in it.
	switch info, err := file.Stat(); {
	case err != nil, strings.Contains(strings.TrimPrefix(name, "/.well-known"), "/."):
		http.NotFound(w, r)
	case info.IsDir():
		http.Redirect(w, r, (&url.URL{Path: name + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
	default:
		http.ServeContent(w, r, name, info.ModTime(), file)
	}
}
