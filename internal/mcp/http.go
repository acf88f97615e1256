package mcp

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabhutch/tabhutch/api"
)

const (
	// SessionHeader has a conversation's id.
	SessionHeader = "Mcp-Session-Id"
	// idleLimit is how most conversations end: few clients say that they are leaving.
	idleLimit = 30 * time.Minute
	// maxOfProject keeps one project from taking all of maxConversations.
	maxConversations, maxOfProject = 512, 128
)

// Caller is who a request is from.
type Caller struct {
	Project string
	// Identity is a digest of all that decides what it may do. A conversation answers only to that which began it.
	Identity [32]byte
	// Life ends its conversations.
	Life context.Context
}

// Hub holds conversations over streamable HTTP. It needs only its Log.
type Hub struct {
	Log *slog.Logger
	// Tag starts each id.
	Tag string

	mu   sync.Mutex
	open map[string]*remote
}

// remote is a conversation with a handler of its own, as each has its own policy and tools.
type remote struct {
	caller  Caller
	handler http.Handler
	// end returns once its sessions are deleted, however many call it.
	end func()
}

// Serve answers a POST or a DELETE, or returns why not. options is called if the request begins a conversation.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, from Caller, options func() (Options, error)) error {
	id := r.Header.Get(SessionHeader)
	if id == "" {
		wanted, err := options()
		if err != nil {
			return err
		}
		return h.begin(w, r, from, wanted)
	}
	h.mu.Lock()
	found := h.open[id]
	h.mu.Unlock()
	switch {
	case found == nil || found.caller.Identity != from.Identity:
		return api.Errorf(api.NotFound, "no such MCP session for this credential and query; initialize a new one")
	case r.Method == http.MethodDelete:
		found.end()
		w.WriteHeader(http.StatusNoContent)
	default:
		found.handler.ServeHTTP(w, r)
	}
	return nil
}

func (h *Hub) begin(w http.ResponseWriter, r *http.Request, from Caller, options Options) error {
	id := h.Tag + rand.Text()
	c := newConversation(from.Life, id, options)
	made := &remote{caller: from}
	// The check of Host is for servers that ask for no credential, and would refuse a proxy on this machine.
	made.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return c.server }, &sdk.StreamableHTTPOptions{SessionTimeout: idleLimit, DisableLocalhostProtection: true})
	made.end = sync.OnceFunc(func() {
		if err := c.end(); err != nil {
			h.Log.Warn("end an MCP session", "error", err)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.open, id)
	})
	if err := h.add(id, made); err != nil {
		c.interrupt()
		return err
	}
	made.handler.ServeHTTP(w, r)
	// There is none unless the request initialized it.
	for connection := range c.server.Sessions() {
		context.AfterFunc(c.life, made.end)
		go func() {
			_ = connection.Wait() // why it ended changes nothing
			made.end()
		}()
		return nil
	}
	made.end()
	return nil
}

func (h *Hub) add(id string, made *remote) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	ofProject := 0
	for _, other := range h.open {
		if other.caller.Project == made.caller.Project {
			ofProject++
		}
	}
	if len(h.open) >= maxConversations || ofProject >= maxOfProject {
		return api.Errorf(api.LimitReached, "too many MCP sessions are open (%d are this project's); end one with DELETE, or wait until one has been idle for %v", ofProject, idleLimit)
	}
	if h.open == nil {
		h.open = map[string]*remote{}
	}
	h.open[id] = made
	return nil
}
