package agent

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

//go:embed page/*.js
var helperFiles embed.FS

// helperScript evaluates to the helper's one function. Its comments are left out, since each document parses it.
var helperScript = sync.OnceValue(func() string {
	var script strings.Builder
	script.WriteString("(() => { 'use strict';\n")
	// Those that others read as they load come first.
	for _, name := range strings.Fields("dom aria refs find pointer keyboard outline snapshot html call") {
		source, _ := fs.ReadFile(helperFiles, "page/"+name+".js") // it is embedded
		for line := range strings.Lines(string(source)) {
			if bare := strings.TrimSpace(line); !strings.HasPrefix(bare, "//") && !strings.HasPrefix(bare, "*") && (!strings.HasPrefix(bare, "/**") || !strings.HasSuffix(bare, "*/") && bare != "/**") {
				script.WriteString(bare + "\n")
			}
		}
	}
	return script.String() + "return call })()"
})

const worldName = "tabhutch"

// evaluated is the answer to running a script.
type evaluated struct {
	Result cdp.Remote  `json:"result"`
	Thrown *cdp.Thrown `json:"exceptionDetails"`
}

func errMovedOn() error { return api.Failf(api.StaleElement, "the page or the frame has moved on") }

// moved turns the browser's complaint about a document that has gone into a failure that can be retried.
func (t *turn) moved(err error) error {
	var closed, crashed bool
	t.locked(func() { closed, crashed = t.tab.closed, t.tab.crashed })
	switch {
	case !errors.As(err, new(*cdp.Error)):
		return err
	case closed:
		return final{api.Failf(api.StaleElement, "the tab has closed")}
	case crashed:
		return errCrashed()
	}
	return errMovedOn()
}

func errCrashed() error {
	return api.Failf(api.Backend, "the tab has crashed; navigate, reload or close it")
}

func (t *turn) worldOf(f frame) (w world) {
	t.locked(func() {
		if known := f.in.worlds[f.ID]; known != nil {
			w = *known
		}
	})
	return w
}

// helperIn puts the helper into a frame's document, unless it is there.
func (t *turn) helperIn(ctx context.Context, f frame) (string, error) {
	w := t.worldOf(f)
	if w.isolated == "" {
		if err := t.call(ctx, f.in.session, "Page.createIsolatedWorld", params{"frameId": f.ID, "worldName": worldName}, nil); err != nil {
			return "", t.moved(err)
		}
		// Its own answer is a number that the next document, in another process, may use for its main world.
		if w = t.worldOf(f); w.isolated == "" {
			return "", errMovedOn()
		}
	}
	if w.helper != "" {
		return w.helper, nil
	}
	var made evaluated
	if err := t.call(ctx, f.in.session, "Runtime.evaluate", params{"expression": helperScript(), "uniqueContextId": w.isolated, "silent": true}, &made); err != nil {
		return "", t.moved(err)
	} else if made.Thrown != nil {
		return "", api.Failf(api.Backend, "the page's helper did not load: %.300v", made.Thrown)
	}
	t.locked(func() {
		if now := f.in.worlds[f.ID]; now != nil && now.isolated == w.isolated {
			now.helper = made.Result.ObjectID
		}
	})
	return made.Result.ObjectID, nil
}

func (t *turn) callHelper(ctx context.Context, f frame, method string, request any, objects ...string) (cdp.Remote, error) {
	helper, err := t.helperIn(ctx, f)
	if err != nil {
		return cdp.Remote{}, err
	}
	arguments := []params{{"value": string(cdp.Marshal(params{"method": method, "request": request, "next": t.Journal.nextRef, "watched": t.watched}))}}
	for _, object := range objects {
		arguments = append(arguments, params{"objectId": object})
	}
	var answer evaluated
	err = t.call(ctx, f.in.session, "Runtime.callFunctionOn", params{
		"objectId": helper, "functionDeclaration": "function (a, b) { return this(a, b) }", "arguments": arguments, "awaitPromise": true, "silent": true,
	}, &answer)
	if ctx.Err() != nil {
		// It may yet give out refs.
		t.Journal.nextRef += 1000
	}
	if err == nil && answer.Thrown != nil {
		err = errMovedOn()
	}
	return answer.Result, t.moved(err)
}

// ask calls one of the helper's methods, and decodes its value into result unless that is nil.
func (t *turn) ask(f frame, method string, request, result any, objects ...string) error {
	return t.askWithin(t.ctx, f, method, request, result, objects...)
}

func (t *turn) askWithin(ctx context.Context, f frame, method string, request, result any, objects ...string) error {
	got, err := t.callHelper(ctx, f, method, request, objects...)
	if err != nil {
		return err
	}
	answer := struct {
		Value any              `json:"value"`
		Error *api.ActionError `json:"error"`
		Next  int              `json:"next"`
		Page  *api.Page        `json:"page"`
	}{Value: result}
	if err := cdp.Unmarshal([]byte(got.String()), &answer); err != nil {
		return err
	}
	t.locked(func() { t.glimpse = glimpse{answer.Page, f.in, t.changed, t.lastID} })
	if t.Journal.nextRef = max(t.Journal.nextRef, answer.Next); answer.Error != nil {
		return api.Failf(answer.Error.Kind, "%s", answer.Error.Message)
	}
	return nil
}

// onNode sends a command of the DOM domain about an element.
func (t *turn) onNode(f frame, ref, method string, given params, result any) error {
	object, err := t.callHelper(t.ctx, f, "element", params{"ref": ref})
	if err != nil {
		return err
	}
	defer t.Attachment.TellIn(f.in.session, "Runtime.releaseObject", params{"objectId": object.ObjectID})
	given["objectId"] = object.ObjectID
	return t.call(t.ctx, f.in.session, method, given, result)
}
