package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func mocked(t *testing.T, answer transport) *Client {
	c, err := New("http://127.0.0.1", "")
	if err != nil {
		t.Fatal(err)
	}
	c.HTTP = &http.Client{Transport: answer}
	return c
}

func refuse(status int, code api.Code, retryAfter string) transport {
	return func(*http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		err := json.NewEncoder(w).Encode(api.Error{Code: code})
		return w.Result(), err
	}
}

func TestEveryOperationHasAMethod(t *testing.T) {
	var document struct {
		Paths map[string]map[string]any
	}
	if text, err := os.ReadFile("../api/openapi.json"); err != nil || json.Unmarshal(text, &document) != nil || len(document.Paths) == 0 {
		t.Fatal("the document cannot be read: ", err)
	}
	routes, missing := http.NewServeMux(), map[string]bool{}
	for path, methods := range document.Paths {
		for method := range methods {
			pattern := strings.ToUpper(method) + " " + path
			missing[pattern] = true
			routes.HandleFunc(pattern, func(http.ResponseWriter, *http.Request) { delete(missing, pattern) })
		}
	}
	c := reflect.ValueOf(mocked(t, func(r *http.Request) (*http.Response, error) {
		routes.ServeHTTP(httptest.NewRecorder(), r)
		return refuse(http.StatusBadRequest, api.BadRequest, "")(r)
	}))
	for i := range c.NumMethod() {
		method := c.Method(i).Type()
		if method.NumIn() == 0 || method.In(0) != reflect.TypeFor[context.Context]() || c.Type().Method(i).Name == "ProxyPort" {
			continue
		}
		args := []reflect.Value{reflect.ValueOf(t.Context())}
		for at := 1; at < method.NumIn(); at++ {
			if args = append(args, reflect.New(method.In(at)).Elem()); args[at].Kind() == reflect.String {
				args[at].SetString("x")
			}
		}
		// A list asks for nothing until it is read.
		if first := c.Method(i).Call(args)[0]; first.Kind() == reflect.Func {
			for range first.Seq2() {
				break
			}
		}
	}
	if len(missing) > 0 {
		t.Errorf("no method calls %v", missing)
	}
}

func TestOnlyWhatHadNoEffectIsRepeated(t *testing.T) {
	calls := map[string]func(context.Context, *Client) error{
		"get": func(ctx context.Context, c *Client) error { _, err := c.ListKeys(ctx); return err },
		"create": func(ctx context.Context, c *Client) error {
			_, err := c.CreateBrowser(ctx, api.CreateBrowser{})
			return err
		},
		"act": func(ctx context.Context, c *Client) error { _, err := c.Act(ctx, "a", api.Steps{}); return err },
		"job": func(ctx context.Context, c *Client) error { _, err := c.Content(ctx, api.Job{}); return err },
		"stream": func(ctx context.Context, c *Client) error {
			_, err := c.PutFile(ctx, "a", "b", io.MultiReader(strings.NewReader("once")))
			return err
		},
	}
	fail := func(op string) transport {
		return func(*http.Request) (*http.Response, error) {
			return nil, &net.OpError{Op: op, Err: errors.New("failed")}
		}
	}
	for i, row := range []struct {
		call     string
		answer   transport
		requests int
		apart    time.Duration
	}{
		{"act", refuse(503, api.QueueFull, "7"), 4, 7 * time.Second},
		{"create", refuse(429, api.LimitReached, "1"), 4, time.Second},
		{"act", refuse(429, api.LimitReached, "1"), 1, 0},
		{"job", refuse(503, api.Draining, "1"), 1, 0},
		{"stream", refuse(503, api.QueueFull, "1"), 1, 0},
		{"create", refuse(503, "", "1"), 1, 0},
		{"get", refuse(503, "", "nonsense"), 4, 0},
		{"get", refuse(503, api.QueueFull, "3600"), 1, 0},
		{"get", refuse(503, api.QueueFull, "Fri, 01 Jan 2100 00:00:00 GMT"), 1, 0},
		{"get", refuse(503, api.QueueFull, "20"), 2, 20 * time.Second}, // a third would pass the deadline
		{"get", refuse(500, api.Internal, "1"), 1, 0},
		{"get", fail("read"), 4, 0},
		{"create", fail("read"), 1, 0},
		{"create", fail("dial"), 4, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var times []time.Time
			c := mocked(t, func(r *http.Request) (*http.Response, error) {
				if times != nil && time.Since(times[len(times)-1]) < row.apart {
					t.Errorf("row %d: repeated too soon", i)
				}
				if times = append(times, time.Now()); r.Body != nil {
					if body, _ := io.ReadAll(r.Body); len(body) == 0 {
						t.Errorf("row %d: request %d has no body", i, len(times))
					}
				}
				return row.answer(r)
			})
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			if err := calls[row.call](ctx, c); err == nil || len(times) != row.requests {
				t.Errorf("row %d: %d requests (%v), want %d and an error", i, len(times), err, row.requests)
			}
		})
	}
}
