//go:build unix

package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// These stand for the bodies that are not one JSON value.
type (
	// octets lists the media types that the bytes can have. With none, they can be anything.
	octets      []string
	eventStream struct{}
)

// schemas derives from the api package's types both what requests are checked against and what the OpenAPI document says.
type schemas struct {
	// The registry is not safe for concurrent use.
	mu       sync.Mutex
	registry huma.Registry
}

func newSchemas() *schemas {
	return &schemas{registry: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)}
}

// maxBody is far above any real request's JSON.
const maxBody = 1 << 20

// read decodes a JSON body into the struct that into points to. No body is an empty object.
func (s *schemas) read(w http.ResponseWriter, r *http.Request, into any) error {
	body, err := readBody(w, r, maxBody)
	if err != nil {
		return err
	}
	return s.decode(body, into)
}

// readBody leaves out the byte order mark with which some editors save a file.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, patientBody{r.Body, http.NewResponseController(w)}, limit))
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "the body must be JSON of at most %d bytes", limit)
	}
	// It may yet be forwarded.
	sent := sentAs(r)
	sent.Body, sent.ContentLength, sent.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	// The request may now take longer than a read would be given.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	if len(body) == 0 {
		body = []byte("{}")
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// decode refuses duplicate, unknown and wrongly cased fields, and names the field. It never repeats a value.
func (s *schemas) decode(body []byte, into any) error {
	var loose any
	if err := cdp.Unmarshal(body, &loose); err != nil {
		return api.Errorf(api.BadRequest, "the body is not valid JSON: %.300v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var result huma.ValidateResult
	huma.Validate(s.registry, s.of(reflect.ValueOf(into).Elem().Interface()), huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, loose, &result)
	var faults []string
	for _, err := range result.Errors[:min(len(result.Errors), 10)] {
		if detail := new(huma.ErrorDetail); errors.As(err, &detail) {
			faults = append(faults, cmp.Or(detail.Location, "the body")+": "+detail.Message)
		}
	}
	if faults != nil {
		return api.Errorf(api.BadRequest, "%.1000s", strings.Join(faults, "; "))
	}
	// The schema lets a name in the wrong case through.
	if err := unmarshalBody(body, into); err != nil {
		return api.Errorf(api.BadRequest, "%.300v", err)
	}
	return nil
}

func unmarshalBody(body []byte, into any) error {
	return json.Unmarshal(body, into, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(readInteger[int]), json.UnmarshalFunc(readInteger[int64]), json.UnmarshalFunc(readInteger[uint16]),
	)))
}

// readInteger takes 1500.0 and 1.5e3 too, as JSON Schema does. Python writes the first for 1.5 * 1000.
func readInteger[T int | int64 | uint16](text []byte, into *T) error {
	var number float64
	if json.Unmarshal(text, into) == nil {
		return nil
	}
	if json.Unmarshal(text, &number) != nil || math.Abs(number) > 1<<53 || float64(T(number)) != number {
		return errors.New("it is not a whole number, or is out of range")
	}
	*into = T(number)
	return nil
}

func (s *schemas) of(value any) *huma.Schema {
	return s.registry.Schema(reflect.TypeOf(value), true, "")
}

func (s *schemas) content(value any) map[string]*huma.MediaType {
	switch value := value.(type) {
	case nil:
		return nil
	case octets:
		if len(value) == 0 {
			value = octets{"application/octet-stream"}
		}
		content := map[string]*huma.MediaType{}
		for _, kind := range value {
			content[kind] = &huma.MediaType{Schema: &huma.Schema{Type: "string", Format: "binary", Extensions: map[string]any{"contentMediaType": kind}}}
			if kind == "application/json" {
				content[kind].Schema = nil // a file, and not a JSON string
			}
		}
		return content
	case eventStream:
		return map[string]*huma.MediaType{"text/event-stream": {Schema: s.of(api.Event{})}}
	}
	return map[string]*huma.MediaType{"application/json": {Schema: s.of(value)}}
}

var pathParameter = regexp.MustCompile(`\{(\w+)(\.\.\.)?\}`)

func (s *Server) openAPI(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusOK, s.document(), nil)
}

func (s *Server) document() *huma.OpenAPI {
	// Its own registry, which then holds just what the routes use.
	types := newSchemas()
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "tabhutch", Version: s.options.Version, Description: "An optional field that is null counts as left out, and so does an empty limit, cursor or month."},
		Components: &huma.Components{
			Schemas: types.registry,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", Description: "The server's token, or a project's key. " +
				"It can also be given as ?token=. With the server's token, ?project= acts for that project."}},
		},
	}
	for pattern, target := range s.apiRoutes() {
		for method, op := range target.methods {
			if op.id != "" {
				document.AddOperation(types.describe(pattern, method, target.audience, op))
			}
		}
	}
	describeSteps(types.registry.Map())
	return document
}

// describeSteps adds what api.ParseStep takes from the catalogue of actions, and the types do not say.
func describeSteps(named map[string]*huma.Schema) {
	op, condition := named["Step"].Properties["op"], named["Condition"].Properties["type"]
	for _, action := range api.Actions() {
		op.Enum = append(op.Enum, action.Name)
	}
	for _, kind := range slices.Sorted(maps.Keys(api.Conditions())) {
		condition.Enum = append(condition.Enum, kind)
	}
	named["Target"].Extensions = map[string]any{"type": []string{"object", "string"}}
}

func (s *schemas) describe(pattern, method string, who audience, op operation) *huma.Operation {
	status := cmp.Or(op.status, http.StatusOK)
	described := &huma.Operation{
		OperationID: op.id, Summary: op.summary, Method: method, Path: pathParameter.ReplaceAllString(pattern, "{$1}"),
		Responses: map[string]*huma.Response{
			strconv.Itoa(status): {Description: http.StatusText(status), Content: s.content(op.gives)},
			"default":            {Description: "A refusal", Content: s.content(api.Error{})},
		},
	}
	if op.other == http.StatusNoContent {
		described.Responses[strconv.Itoa(op.other)] = &huma.Response{Description: http.StatusText(op.other)}
	} else if op.other != 0 {
		described.Responses[strconv.Itoa(op.other)] = &huma.Response{Description: http.StatusText(op.other), Content: s.content(op.gives)}
	}
	if who != anyone {
		described.Security = []map[string][]string{{"token": {}}}
	}
	if op.takes != nil {
		described.RequestBody = &huma.RequestBody{Content: s.content(op.takes), Required: op.needsBody}
		if _, raw := op.takes.(octets); !raw && len(s.registry.SchemaFromRef(s.of(op.takes).Ref).Required) > 0 {
			described.RequestBody.Required = true
		}
	}
	for _, found := range pathParameter.FindAllStringSubmatch(pattern, -1) {
		about := map[string]string{"key": "Its id, and not the key itself."}[found[1]]
		described.Parameters = append(described.Parameters, &huma.Param{Name: found[1], In: "path", Required: true, Description: about, Schema: pathSchema(found[1])})
	}
	for _, p := range op.query {
		described.Parameters = append(described.Parameters, &huma.Param{Name: p.name, In: "query", Description: p.about, Schema: &p.schema})
	}
	return described
}

// pathSchema gives the name of a profile or a project the pattern that it has in a body.
func pathSchema(parameter string) *huma.Schema {
	field, patterned := map[string]reflect.StructField{
		"name":    api.Member(reflect.TypeFor[api.CreateBrowser](), "profile"),
		"project": api.Member(reflect.TypeFor[api.CreateKey](), "project"),
	}[parameter]
	if patterned {
		return &huma.Schema{Type: "string", Pattern: field.Tag.Get("pattern")}
	}
	return new(anyText())
}
