package drive

import (
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// fileHost is this machine, to a page.
const fileHost = "file.localhost"

// fileServer stands in for file: URLs, since a browser sees none of the user's disk. It serves the folders of
// the files that steps have opened, on loopback, beneath a path that cannot be guessed.
type fileServer struct {
	web *http.Server
	// prefix is what stands for "file://".
	prefix string
	// opened holds the folders.
	opened sync.Map
}

// serve returns the address to open in place of a file: URL.
func (f *fileServer) serve(address string) (string, error) {
	file, err := url.Parse(strings.TrimSpace(address))
	if err != nil || file.Host != "" && file.Host != "localhost" || !path.IsAbs(file.Path) {
		return "", api.Failf(api.InvalidArgument, "url: a file's must be file:// and an absolute path")
	}
	if _, err := os.Stat(onDisk(file.Path)); err != nil {
		return "", api.Failf(api.NavigationFailed, "%v", err)
	}
	if f.web == nil {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return "", err
		}
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		secret := "/" + rand.Text()
		f.prefix, f.web = "http://"+fileHost+":"+port+secret, &http.Server{Handler: http.StripPrefix(secret, f), ReadHeaderTimeout: 10 * time.Second}
		go f.web.Serve(listener) //nolint:errcheck // until it is closed
	}
	f.opened.Store(path.Dir(file.Path), true)
	file.Scheme, file.Host, file.OmitHost = "", "", false
	return f.prefix + file.String(), nil
}

// onDisk drops the slash before a drive's letter.
func onDisk(urlPath string) string {
	if filepath.VolumeName(urlPath[1:]) != "" {
		urlPath = urlPath[1:]
	}
	return filepath.FromSlash(urlPath)
}

func (f *fileServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Another site must not learn the path.
	w.Header().Set("Referrer-Policy", "same-origin")
	wanted := path.Clean("/" + r.URL.Path)
	for dir := wanted; dir != "/"; {
		dir = path.Dir(dir)
		if _, open := f.opened.Load(dir); !open {
			continue
		}
		// A real file: page cannot read its neighbours, only load them.
		if mode := r.Header.Get("Sec-Fetch-Dest"); mode == "empty" {
			break
		}
		if file, err := os.OpenInRoot(onDisk(dir), strings.TrimPrefix(wanted[len(dir):], "/")); err == nil {
			defer file.Close()
			http.ServeContent(w, r, wanted, time.Time{}, file)
			return
		}
	}
	http.NotFound(w, r)
}

// restore shows a page's address as the step gave it.
func (f *fileServer) restore(result *api.Result) {
	if f.web == nil {
		return
	}
	if result.Page != nil {
		result.Page.URL = strings.Replace(result.Page.URL, f.prefix, "file://", 1)
	}
	for name, value := range result.Data {
		if text, is := value.(string); is {
			result.Data[name] = strings.ReplaceAll(text, f.prefix, "file://")
		}
	}
}

func (f *fileServer) close() {
	if f.web != nil {
		_ = f.web.Close()
	}
}
