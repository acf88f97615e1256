package agent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

func (t *turn) waitFor() error { return t.verify(api.Timeout, *t.Condition) }

func (t *turn) assert() error {
	err := t.verify(api.VerificationFailed, t.Conditions...)
	t.locked(func() {
		if t.Journal.assertions.add(assertion{t.result.ActionID, t.Name, err == nil, cmp.Or(t.result.Verification, new(api.Verification)).Checks}); err == nil {
			t.Journal.passed++
		}
	})
	return err
}

// verify waits until conditions all hold at once, or fails with a kind.
func (t *turn) verify(kind api.ErrorKind, conditions ...api.Condition) error {
	checks := make([]api.Check, len(conditions))
	for i, condition := range conditions {
		checks[i] = api.Check{Condition: condition, Observed: errLate.Error()}
	}
	var failed int
	err := t.until(func() error {
		// Input may have closed the tab that it went to.
		t.locked(func() { t.tab = cmp.Or(t.active, t.tab) })
		for i := range checks {
			if err := t.observe(conditions[i], &checks[i]); errors.Is(err, errLate) {
				return err
			} else if failure := asFailure(err); failure != nil && (failure.Recoverable || failure.Kind == api.Ambiguous) {
				checks[i].Passed, checks[i].Observed = false, failure.Message
			} else if err != nil {
				return final{err}
			}
		}
		if failed = slices.IndexFunc(checks, func(check api.Check) bool { return !check.Passed }); failed >= 0 {
			return api.Failf(api.Timeout, "not yet")
		}
		return nil
	})
	if t.verified(checks...); err == nil || errors.As(err, new(final)) {
		return err
	}
	first := checks[max(0, failed)]
	return api.Failf(kind, "%.400s does not hold; found %.400s", cdp.Marshal(first.Condition), cdp.Marshal(first.Observed))
}

// verified adds to the result's checks.
func (t *turn) verified(checks ...api.Check) {
	all := append(cmp.Or(t.result.Verification, new(api.Verification)).Checks, checks...)
	t.result.Verification = &api.Verification{Status: "passed", Checks: all}
	if slices.ContainsFunc(all, func(check api.Check) bool { return !check.Passed }) {
		t.result.Verification.Status = "failed"
	}
}

func (t *turn) observe(c api.Condition, check *api.Check) error {
	subject, relation, _ := strings.Cut(c.Type, "_")
	switch {
	case subject == "url" || subject == "title":
		var page api.Page
		err := t.ask(t.tab.top(), "page", nil, &page)
		text := map[string]string{"url": page.URL, "title": page.Title}[subject]
		check.Passed, check.Observed = relates(text, relation, *cmp.Or(c.Value, &c.Pattern)), text
		return err
	case c.Type == "text_visible" || c.Type == "text_absent":
		found, err := t.search(api.Target{By: "verbatim", Text: *c.Text}, 1, false)
		check.Passed, check.Observed = found.visible() == (relation == "visible"), found.visible()
		return err
	case c.Type == "visible" || c.Type == "hidden":
		found, err := t.search(*c.Target, 1, false)
		check.Passed, check.Observed = found.visible() == (c.Type == "visible"), params{"matches": found.Count, "visible": found.visible()}
		return err
	case c.Type == "count":
		all := *c.Target
		all.Nth = nil
		found, err := t.search(all, 1, false)
		check.Passed, check.Observed = found.Count == *c.Count, found.Count
		return err
	case c.Target != nil:
		return t.observeElement(c, check)
	}
	// What the page has just done comes ahead of this answer.
	err := t.ask(t.tab.top(), "page", nil, nil)
	t.locked(func() { check.Passed, check.Observed = t.Journal.observe(c) })
	return err
}

func relates(text, relation, wanted string) bool {
	switch relation {
	case "contains":
		return strings.Contains(text, wanted)
	case "matches":
		return regexp.MustCompile(wanted).MatchString(text) // api.ParseStep has compiled it
	}
	return text == wanted
}

func (t *turn) observeElement(c api.Condition, check *api.Check) error {
	found, err := t.single(c.Target)
	if err != nil {
		return err
	}
	var now reading
	switch element := found.Elements[0]; c.Type {
	case "enabled":
		check.Passed, check.Observed = !element.Disabled, !element.Disabled
	case "checked":
		check.Passed, check.Observed = element.Checked != nil && *element.Checked == *c.Checked, element.Checked
	case "value_equals":
		if element.InputType == "password" {
			check.Condition.Value = new(masked)
		}
		err = t.ask(found.frame, "readElement", params{"ref": element.Ref, "value": c.Value}, &now)
		check.Passed, check.Observed = now.Equal, now.shown()
	default:
		err = t.ask(found.frame, "readElement", params{"ref": element.Ref}, &now)
		check.Passed = relates(now.Text, strings.TrimPrefix(c.Type, "text_"), strings.Join(strings.Fields(*c.Text), " "))
		t.locked(func() { check.Observed = t.Journal.clip(now.Text) })
	}
	return err
}

func (j *Journal) observe(c api.Condition) (passed bool, observed any) {
	switch c.Type {
	case "no_console_errors":
		return j.consoleErrors.count == 0, j.consoleErrors.last(3)
	case "no_network_failures":
		return j.failures.count == 0, j.failures.last(3)
	}
	for _, r := range slices.Backward(j.requests.items) {
		if strings.Contains(r.URL, c.URLContains) && (c.Method == "" || strings.EqualFold(c.Method, r.Method)) {
			return true, *r
		}
	}
	return false, fmt.Sprintf("%d other requests", len(j.requests.items))
}
