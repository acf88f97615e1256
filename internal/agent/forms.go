package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// reading is what the helper says of an element's text or value.
type reading struct {
	Text string `json:"text"`
	// Value is nil for a password.
	Value *string `json:"value"`
	Equal bool    `json:"equal"`
}

func (r reading) shown() string { return fmt.Sprintf("%.300s", *cmp.Or(r.Value, new(masked))) }

// confirmPatience is how long a page may take to show what it has been given.
const confirmPatience = time.Second

// confirm checks that input has had its effect. observe says whether it has, and what is there. An element that has gone has taken it.
func (t *turn) confirm(wanted api.Condition, observe func() (bool, any, error)) error {
	check, waiting := api.Check{Condition: wanted}, t.waiting
	var cancel context.CancelFunc
	t.waiting, cancel = context.WithTimeout(waiting, confirmPatience)
	defer func() { cancel(); t.waiting = waiting }()
	var gone error
	err := t.until(func() error {
		if check.Passed, check.Observed, gone = observe(); gone != nil || check.Passed {
			return nil //nolint:nilerr // it is noted below
		}
		return api.Failf(api.NotActionable, "not yet")
	})
	if gone != nil {
		t.addNote("the element went before it could be checked")
		return nil
	}
	if t.verified(check); err != nil {
		return api.Failf(api.VerificationFailed, "the input was sent, but the page has left it at %#v", check.Observed)
	}
	return nil
}

func (t *turn) fillOne() error { return t.fill(t.Target, *t.Value) }

func (t *turn) fill(target *api.Target, value string) error {
	var field element
	var started struct {
		Ref    string `json:"ref"`
		Set    bool   `json:"set"`
		Secret bool   `json:"secret"`
	}
	err := t.with(target, func(found element) error {
		if field = found; found.InputType == "password" {
			t.keepSecret(value)
		}
		return t.ask(found.frame, "startFill", params{"ref": found.Ref, "value": value}, &started)
	})
	shown := value
	if t.touched = field.frame.ID; started.Secret {
		t.keepSecret(value)
		shown, t.result.Target.Element.InputType = masked, "password"
	}
	switch {
	case err != nil, started.Set:
	case value == "":
		key, _ := namedKey("Delete")
		err = t.strike(key)
	default:
		err = t.delivered(t.send(t.tab.session, "Input.insertText", params{"text": value}))
	}
	if err != nil {
		return err
	}
	return t.confirm(api.Condition{Type: "value_equals", Target: target, Value: &shown}, func() (bool, any, error) {
		var now reading
		err := t.ask(field.frame, "readElement", params{"ref": started.Ref, "value": strings.ReplaceAll(value, "\r\n", "\n")}, &now)
		// A field may add its own spaces and dashes, or capitals.
		if !now.Equal && now.Value != nil && value != "" && essence(*now.Value) == essence(value) && len(*now.Value) >= len(value) {
			t.addNote("the field has made it %q", now.shown())
			now.Equal = true
		}
		return now.Equal, now.shown(), err
	})
}

func essence(value string) string {
	return strings.NewReplacer(" ", "", "\n", "", "\u00a0", "", "-", "", "/", "", "(", "", ")", "").Replace(strings.ToLower(value))
}

func (t *turn) selectOne() error { return t.choose(t.Target, *t.Option) }

func (t *turn) choose(target *api.Target, option string) error {
	var chosen struct {
		Value string `json:"value"`
		Label string `json:"label"`
		Kept  bool   `json:"kept"`
	}
	err := t.with(target, func(found element) error {
		t.touched = found.frame.ID
		return t.ask(found.frame, "chooseOption", params{"ref": found.Ref, "option": option}, &chosen)
	})
	if err != nil {
		return err
	}
	t.result.Data = params{"value": chosen.Value, "label": chosen.Label}
	if t.verified(api.Check{Condition: api.Condition{Type: "value_equals", Target: target, Value: &chosen.Value}, Passed: chosen.Kept}); !chosen.Kept {
		return api.Failf(api.VerificationFailed, "the option was chosen, but the page has chosen another")
	}
	return nil
}

func (t *turn) checkOne() error { return t.check(t.Target, *cmp.Or(t.Checked, new(true))) }

func (t *turn) check(target *api.Target, wanted bool) error {
	var box element
	err := t.with(target, func(found element) error {
		switch box = found; {
		case found.Checked == nil:
			return api.Failf(api.InvalidArgument, "%s is not a checkbox, a radio button or a switch", written(target))
		case *found.Checked == wanted:
			return nil
		case !wanted && (found.Role == "radio" || found.InputType == "radio"):
			return api.Failf(api.InvalidArgument, "a radio button is unchecked by checking another")
		}
		return t.click(found, "left", 1)
	})
	if err != nil {
		return err
	}
	return t.confirm(api.Condition{Type: "checked", Target: target, Checked: &wanted}, func() (bool, any, error) {
		var now api.Element
		err := t.ask(box.frame, "describe", params{"ref": box.Ref}, &now)
		checked := *cmp.Or(now.Checked, new(false))
		return checked == wanted, checked, err
	})
}

func (t *turn) fillForm() (err error) {
	// Before any field has changed.
	if err := t.approve(nil); err != nil {
		return err
	}
	for i, field := range t.Fields {
		switch {
		case field.Value != nil:
			err = t.fill(field.Target, *field.Value)
		case field.Option != nil:
			err = t.choose(field.Target, *field.Option)
		default:
			err = t.check(field.Target, *field.Checked)
		}
		if t.result.Data = (params{"filled": i + 1}); err != nil {
			t.result.Data["filled"] = i
			return about(fmt.Sprintf("fields[%d]", i), err)
		}
	}
	if t.result.Target = nil; t.Submit == nil {
		return nil
	}
	return about("submit", t.with(t.Submit, func(on element) error { return t.click(on, "left", 1) }))
}

func about(field string, err error) error {
	if failure := new(api.ActionError); errors.As(err, &failure) {
		failure.Message = field + ": " + failure.Message
	}
	return err
}
