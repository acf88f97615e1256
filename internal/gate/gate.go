// Package gate stands between a client and its attachment, on every CDP session.
//
// Going in, it refuses what would reach the host or go round it, and points
// paths and proxies at the session's own. It forwards exactly what it checked.
// Coming out, it puts true network errors in place of the proxy's, and files
// finished downloads before the client hears of them.
package gate

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Browser is a client's attachment.
type Browser interface {
	Send(cdp.Command) error
	Answer(command cdp.Command, body []byte)
	// Call and Tell are the gate's own commands, whose replies the client does not see.
	Call(ctx context.Context, session, method string, params, result any) error
	Tell(method string, params any)
}

// Options are what a browser's gates work with.
type Options struct {
	// Network must be open.
	Network *egress.Proxy
	Files   *files.Folder
	// Schemes may be opened beside the web's own.
	Schemes []string
	// KeepContexts lets contexts outlive the client that made them.
	KeepContexts bool
	// Lightpanda is not Chromium.
	Lightpanda bool
	Log        *slog.Logger
}

// Gate guards one client. One goroutine may Send while another Reviews.
type Gate struct {
	*Common
	Browser Browser
	// requests holds where each network request, and each CDP session's latest navigation, was going.
	requests recent.Map[string, policy.Target]

	// These are guarded by Common's mutex.
	wantsEvents bool
	// settings are the client's commands that Chromium undoes for everyone when another client leaves.
	settings []setting
}

// Send passes a command on, or returns the error with which to answer it.
func (g *Gate) Send(ctx context.Context, command cdp.Command) (err error) {
	if command.Method == "Page.setDownloadBehavior" {
		if err = g.setPageDownloads(ctx, command); err == nil {
			g.Browser.Answer(command, cdp.Result(struct{}{}))
		}
	} else if err = g.check(&command); err == nil {
		_ = g.Browser.Send(command) // a browser that has gone ends the session
	}
	return err
}

// refusal says why a method is never allowed, or is empty.
func refusal(method string) string {
	domain, _, _ := strings.Cut(method, ".")
	switch {
	case method == "Target.sendMessageToTarget":
		return "it hides a command from the server's checks; attach with flatten: true instead"
	case method == "Target.exposeDevToolsProtocol", method == "Target.openDevTools":
		return "it gives a page a CDP connection that the server cannot check"
	case method == "Target.setRemoteLocations", domain == "Tethering", domain == "Cast":
		return "it opens connections outside the session's network policy"
	case method == "Extensions.loadUnpacked":
		return "extensions come from the operator's chrome.extensions"
	case domain == "PWA", method == "Browser.executeBrowserCommand":
		return "it opens files and browser pages without the server's checks"
	}
	return ""
}

func (g *Gate) check(command *cdp.Command) error {
	if why := refusal(command.Method); why != "" {
		return cdp.Errorf(cdp.ServerError, "tabhutch does not allow %s: %s", command.Method, why)
	}
	switch command.Method {
	case "Page.navigate", "Target.createTarget", "Network.loadNetworkResource", "Fetch.continueRequest", "Network.continueInterceptedRequest":
		return g.checkURL(*command)
	case "Target.createBrowserContext":
		return command.Edit(g.routeContext)
	case "Browser.setDownloadBehavior":
		err := command.Edit(func(params cdp.Object) error { return g.redirectDownloads(command.Session, params) })
		if err == nil {
			g.remember(*command)
		}
		return err
	case "Browser.grantPermissions", "Browser.setPermission", "Browser.resetPermissions", "Target.disposeBrowserContext":
		g.remember(*command)
	}
	return command.EditFiles(g.Files.BrowserPath)
}

func (g *Gate) checkURL(command cdp.Command) error {
	var params struct {
		URL string `json:"url"`
	}
	if err := command.Decode(&params); err != nil || params.URL == "" {
		return err
	}
	if command.Method == "Page.navigate" || command.Method == "Target.createTarget" {
		return g.CheckNavigation(command.Session, params.URL)
	}
	if refusal := policy.CheckURL(params.URL, g.Schemes); refusal != nil {
		return refusal
	}
	return nil
}

// CheckNavigation judges an address to which the client itself is taking a CDP session.
func (g *Gate) CheckNavigation(session, address string) error {
	if refusal := policy.CheckURL(address, g.Schemes); refusal != nil {
		return refusal
	}
	if target, isWeb := policy.TargetOf(address); isWeb {
		g.requests.Put(session, target)
		g.Network.Navigated(target.Host)
	}
	return nil
}

// CreateContext makes a context for the server, as a client's Target.createBrowserContext would.
func (g *Gate) CreateContext(ctx context.Context, given any) (id string, err error) {
	params := cdp.Object{}
	var made struct {
		ID string `json:"browserContextId"`
	}
	if err := errors.Join(cdp.Unmarshal(cdp.Marshal(given), &params), g.routeContext(params)); err != nil {
		return "", err
	}
	if err := g.Browser.Call(ctx, "", "Target.createBrowserContext", params, &made); err != nil {
		return "", err
	}
	g.AdoptContext(made.ID)
	return made.ID, nil
}

// routeContext makes a context's own proxy an upstream of ours, and removes its way round ours.
func (g *Gate) routeContext(params cdp.Object) error {
	if g.KeepContexts {
		delete(params, "disposeOnDetach")
	}
	var server, bypass string
	if err := errors.Join(params.Take("proxyServer", &server), params.Take("proxyBypassList", &bypass)); err != nil || server == "" {
		return err
	}
	ours, err := g.Network.Route(server, bypass)
	if g.Lightpanda {
		// It would otherwise look names up itself.
		ours = strings.Replace(ours, "socks5:", "socks5h:", 1)
	}
	params["proxyServer"], params["proxyBypassList"] = cdp.Marshal(ours), cdp.Marshal(g.Network.BypassList())
	return err
}

// Review is for cdp.Revise: it says what the client gets in place of a message from its attachment.
func (g *Gate) Review(message cdp.Message) ([]cdp.Message, bool) {
	if message.Reply {
		g.noticeContext(message)
		return g.correctNavigation(message)
	}
	switch string(message.Method) {
	case "Browser.downloadWillBegin", "Page.downloadWillBegin", "Browser.downloadProgress", "Page.downloadProgress":
		return g.reviewDownload(message), true
	case "Network.requestWillBeSent", "Network.webSocketCreated":
		g.noticeRequest(message)
	case "Network.loadingFailed", "Log.entryAdded", "Network.webSocketFrameError":
		return g.correctFailure(message)
	}
	return nil, false
}
