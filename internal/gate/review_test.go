package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/proxy"

	"github.com/tabhutch/tabhutch/internal/must"
)

func contains(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want it to contain %s", got, want)
		}
	}
}

const completed = `{"method":"Browser.downloadProgress","params":{"guid":"G","state":"completed","filePath":"/inner/x"}}`

// download does as the browser would after the latest command, and returns what the client hears at the end.
func (f fixture) download(t *testing.T, name string) string {
	landing := filepath.Join(f.dir, strings.TrimPrefix(decode(f.browser.got[0].Params)["downloadPath"].(string), "/inner"))
	if err := errors.Join(os.MkdirAll(landing, 0o700), os.WriteFile(landing+"/G", []byte("content"), 0o600)); err != nil {
		t.Fatal(err)
	}
	f.review(fmt.Sprintf(`{"method":"Browser.downloadWillBegin","params":{"guid":"G","suggestedFilename":%q}}`, name))
	return f.review(completed)
}

func TestAClientThatSaysNothingHasItsDownloadsKeptInSilence(t *testing.T) {
	f := setUp(t)
	if heard := f.download(t, "../r.txt"); heard != "" {
		t.Errorf("heard %s", heard)
	}
	contains(t, string(must.Get(os.ReadFile(f.dir+"/downloads/_r.txt"))), "content")
}

func TestTheNoticeOfADownloadComesFirstAndOnce(t *testing.T) {
	for behavior, name := range map[string]string{"allow": "r.txt", "allowAndName": "G"} {
		f := setUp(t)
		if err := f.send("", "Browser.setDownloadBehavior", `{"behavior":"`+behavior+`","downloadPath":"/mine","eventsEnabled":true,"tabhutchNotify":true}`); err != nil {
			t.Fatal(err)
		}
		notice, event, _ := strings.Cut(f.download(t, "r.txt"), "\n")
		contains(t, notice, "Tabhutch.downloadSaved", `"path":"downloads/r.txt"`, `"downloadPath":"/mine"`, `"name":"`+name+`"`)
		contains(t, event, `"completed"`, `"/session/files/downloads/r.txt"`)
		if again := f.review(completed); strings.Contains(again, "\n") || !strings.Contains(again, "downloads/r.txt") {
			t.Errorf("the same news again gave %s", again)
		}
	}
}

func TestADownloadThatIsNotInTheFolderIsCanceled(t *testing.T) {
	contains(t, setUp(t).review(`{"method":"Page.downloadProgress","params":{"guid":"../../a.txt","state":"completed"},"sessionId":"S"}`), `"canceled"`, `"sessionId":"S"`)
}

func TestEachContextsDownloadsAreCaught(t *testing.T) {
	f := setUp(t)
	f.review(`{"id":1,"result":{"browserContextId":"C"}}`)
	contains(t, string(f.browser.got[len(f.browser.got)-1].Params), `"browserContextId":"C"`, "landing-0")

	if err := f.send("inContext", "Page.setDownloadBehavior", `{"behavior":"allow","downloadPath":"/x"}`); err != nil || f.browser.answered != 1 {
		t.Fatalf("gave %v and %d answers", err, f.browser.answered)
	}
	contains(t, string(f.browser.got[0].Encode()), "Browser.setDownloadBehavior", `"browserContextId":"inContext"`, "landing-1")
}

// fail asks the session's proxy for an address, as the browser would. Its fake network accepts nothing.
func (f fixture) fail(t *testing.T, address string) {
	if _, err := must.Get(proxy.SOCKS5("tcp", f.socks, nil, nil)).Dial("tcp", address); err == nil {
		t.Fatalf("reached %s", address)
	}
}

func TestEachRequestGetsItsOwnFailure(t *testing.T) {
	f := setUp(t)
	if err := f.send("S", "Page.navigate", `{"url":"https://203.0.113.1/"}`); err != nil {
		t.Fatal(err)
	}
	f.review(`{"method":"Network.requestWillBeSent","params":{"requestId":"R","request":{"url":"http://a.test/"}}}`)
	f.review(`{"method":"Network.webSocketCreated","params":{"requestId":"W","url":"ws://10.0.0.1/"}}`)
	for _, address := range []string{"203.0.113.1:443", "a.test:80", "10.0.0.1:80", "169.254.0.1:80"} {
		f.fail(t, address)
	}
	for message, want := range map[string]string{
		`{"id":1,"result":{"loaderId":"L","errorText":"%s"},"sessionId":"S"}`:                                   "net::ERR_CONNECTION_REFUSED",
		`{"id":1,"result":{"loaderId":"R","errorText":"%s"},"sessionId":"S"}`:                                   "net::ERR_NAME_NOT_RESOLVED",
		`{"method":"Network.loadingFailed","params":{"requestId":"R","errorText":"%s"}}`:                        "net::ERR_NAME_NOT_RESOLVED",
		`{"method":"Network.webSocketFrameError","params":{"requestId":"W","errorMessage":"%s"}}`:               "10.0.0.1 is private",
		`{"method":"Log.entryAdded","params":{"entry":{"source":"network","text":"%s","url":"http://a.test"}}}`: "net::ERR_NAME_NOT_RESOLVED",
		`{"method":"Log.entryAdded","params":{"entry":{"source":"other","text":"%s","url":"http://a.test"}}}`:   socksFailure,
		`{"id":1,"result":{"result":{"value":"%s"}},"sessionId":"S"}`:                                           socksFailure,
	} {
		contains(t, fmt.Sprint(decode([]byte(f.review(fmt.Sprintf(message, socksFailure))))), want)
	}
}

func TestOnlyTheClientsNavigationUnlocksPrivateRanges(t *testing.T) {
	for _, c := range []struct{ method, url, want string }{
		{"Page.navigate", "http://localhost/", "ERR_CONNECTION_REFUSED"},
		{"Target.createTarget", "http://10.0.0.2/", "ERR_CONNECTION_REFUSED"},
		{"Fetch.continueRequest", "http://localhost/", "is private"},
		{"Page.navigate", "http://localhost:" + strings.Repeat("x", 3000) + "@a.test/", "is private"},
	} {
		f := setUp(t)
		if err := f.send("S", c.method, `{"url":"`+c.url+`"}`); err != nil {
			t.Fatal(err)
		}
		f.fail(t, "10.0.0.1:80")
		contains(t, f.review(`{"method":"Network.loadingFailed","params":{"requestId":"R","errorText":"`+socksFailure+`"}}`), c.want)
	}
}
