// Package mcp offers sessions and their actions to an agent, as tools of the Model Context Protocol.
// It is an ordinary client of the API, whether it runs in a command or in the server.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// Options are for one conversation.
type Options struct {
	Server *client.Client
	Policy drive.Policy
	// AllTools lists every action, with every argument.
	AllTools bool
	Version  string
}

// conversation is what MCP calls a session: one client, from its first message to its last.
type conversation struct {
	Options
	server   *sdk.Server
	sessions *sessions
	// life bounds every call. The SDK would wait for them before it closed.
	life      context.Context
	interrupt context.CancelFunc
}

// tool is one with what it does. An error becomes a result, so that the model sees it.
type tool struct {
	name, about string
	input       *schema
	run         func(ctx context.Context, args map[string]any, out *reply) error
}

func newConversation(ctx context.Context, id string, options Options) *conversation {
	c := &conversation{Options: options, sessions: newSessions(options.Server, options.Policy)}
	c.life, c.interrupt = context.WithCancel(ctx)
	c.server = sdk.NewServer(&sdk.Implementation{Name: "tabhutch", Version: options.Version}, &sdk.ServerOptions{
		Instructions: instructions(options.Policy),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		GetSessionID: func() string { return id },
	})
	for _, t := range append(c.browserTools(), c.actionTools()...) {
		c.server.AddTool(&sdk.Tool{Name: t.name, Description: t.about, InputSchema: t.input}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			out := new(reply)
			if err := c.call(ctx, t, request.Params.Arguments, out); err != nil {
				out.IsError = true
				out.say("error: %v\n", err)
			}
			return out.result(), nil
		})
	}
	return c
}

func (c *conversation) call(ctx context.Context, t tool, arguments json.RawMessage, out *reply) (err error) {
	// In the server, this goroutine is not one that net/http guards.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s has a bug: %v", t.name, cause)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	var args map[string]any
	if len(arguments) > 0 && json.Unmarshal(arguments, &args) != nil {
		return errors.New("the arguments must be an object")
	} else if args == nil {
		args = map[string]any{}
	}
	return t.run(ctx, args, out)
}

// end calls off what is running, and deletes the sessions that were the conversation's alone.
func (c *conversation) end() error {
	c.interrupt()
	for connection := range c.server.Sessions() {
		_ = connection.Close() // the client may have gone
	}
	return c.sessions.close(context.WithoutCancel(c.life))
}

// ServeStdio holds one conversation, until stdin or ctx ends.
func ServeStdio(ctx context.Context, options Options) error {
	c := newConversation(ctx, "", options)
	connection, err := c.server.Connect(ctx, new(sdk.StdioTransport), nil)
	if err != nil {
		return err
	}
	over := make(chan error, 1)
	go func() { over <- connection.Wait() }()
	select {
	case err = <-over:
		if err != nil {
			err = fmt.Errorf("exchange JSON-RPC on stdin and stdout: %w", err)
		}
	case <-ctx.Done():
	}
	return errors.Join(err, c.end())
}
