package gate

import (
	"bytes"
	"cmp"
	"regexp"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/policy"
)

// socksFailure is all that Chromium says of any connection that its proxy did not make.
const socksFailure = "net::ERR_SOCKS_CONNECTION_FAILED"

// proxyFailure also matches what it says of those in a context that speaks HTTP to the proxy. A site can cause the last too.
var proxyFailure = regexp.MustCompile(`net::ERR_(?:SOCKS_CONNECTION_FAILED|TUNNEL_CONNECTION_FAILED|EMPTY_RESPONSE)`)

// about holds whatever says which request a message concerns.
type about struct {
	RequestID string `json:"requestId"`
	// LoaderID is also the request id of a navigation.
	LoaderID string `json:"loaderId"`
	URL      string `json:"url"`
	Request  struct {
		URL string `json:"url"`
	} `json:"request"`
	Entry struct {
		Source string `json:"source"`
		URL    string `json:"url"`
	} `json:"entry"`
	ErrorText string `json:"errorText"`
}

func (g *Gate) noticeRequest(event cdp.Message) {
	var request about
	if event.Decode(&request) == nil {
		if target, isWeb := policy.TargetOf(cmp.Or(request.Request.URL, request.URL)); isWeb {
			g.requests.Put(request.RequestID, target)
		}
	}
}

func (g *Gate) correctNavigation(reply cdp.Message) ([]cdp.Message, bool) {
	const longest = 512
	var result about
	if len(reply.Body) > longest || !proxyFailure.Match(reply.Body) || reply.Decode(&result) != nil || result.ErrorText != string(proxyFailure.Find(reply.Body)) {
		return nil, false
	}
	return g.correct(reply, cmp.Or(g.requests.Get(result.LoaderID), g.requests.Get(string(reply.Session))))
}

func (g *Gate) correctFailure(event cdp.Message) ([]cdp.Message, bool) {
	var failed about
	if !proxyFailure.Match(event.Body) || event.Decode(&failed) != nil {
		return nil, false
	}
	if failed.RequestID != "" {
		return g.correct(event, g.requests.Get(failed.RequestID))
	}
	if target, isWeb := policy.TargetOf(failed.Entry.URL); isWeb && failed.Entry.Source == "network" {
		return g.correct(event, target)
	}
	return nil, false
}

func (g *Gate) correct(message cdp.Message, target policy.Target) ([]cdp.Message, bool) {
	said, failure := proxyFailure.Find(message.Body), g.Network.OwnFailure(target)
	if string(said) == socksFailure {
		failure = g.Network.Failure(target)
	}
	if failure != nil {
		quoted := cdp.Marshal(failure.Error())
		message.Body = bytes.Replace(message.Body, said, quoted[1:len(quoted)-1], 1)
	}
	return []cdp.Message{message}, true
}
