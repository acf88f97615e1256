package mcp

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// maxText is for the actions that have no bound of their own. Clients refuse a result of much more.
const maxText = 50_000

// reply is a tool's result as it is put together: one text, and then any files.
type reply struct {
	sdk.CallToolResult
	text strings.Builder
}

func (r *reply) say(format string, args ...any) { fmt.Fprintf(&r.text, format, args...) }

func (r *reply) notes(notes []string) {
	for _, note := range notes {
		r.say("note: %s\n", note)
	}
}

// tell adds what came of a step. Only if its evidence was written are the paths this machine's.
func (r *reply) tell(result api.Result, written bool) error {
	r.IsError = r.IsError || !result.OK
	told := cmp.Or(drive.Tell(result), "ok\n")
	if len(told) > maxText {
		told = fmt.Sprintf("%s\nnote: cut at %d of %d bytes; ask for less at a time\n", strings.ToValidUTF8(told[:maxText], ""), maxText, len(told))
	}
	r.say("%s", told)
	for _, piece := range result.Evidence {
		if piece.Kind == "screenshot" && written && piece.Content == nil {
			var err error
			if piece.Content, err = os.ReadFile(piece.Path); err != nil {
				return fmt.Errorf("read the screenshot back: %w", err)
			}
		}
		if piece.Content != nil {
			r.Content = append(r.Content, contentOf(piece))
		}
	}
	return nil
}

func contentOf(piece api.Evidence) sdk.Content {
	file := &sdk.ResourceContents{URI: "evidence:///" + url.PathEscape(piece.Name), MIMEType: http.DetectContentType(piece.Content)}
	switch piece.Kind {
	case "screenshot":
		return &sdk.ImageContent{Data: piece.Content, MIMEType: file.MIMEType}
	case "pdf":
		file.Blob = piece.Content
	default:
		file.Text = string(piece.Content)
	}
	return &sdk.EmbeddedResource{Resource: file}
}

func (r *reply) result() *sdk.CallToolResult {
	r.Content = append([]sdk.Content{&sdk.TextContent{Text: strings.TrimSuffix(r.text.String(), "\n")}}, r.Content...)
	return &r.CallToolResult
}
