package agent

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// matches are what a target finds in one frame. Only the first few are described.
type matches struct {
	frame    frame
	Count    int           `json:"count"`
	Rank     int           `json:"rank"`
	Strategy string        `json:"strategy"`
	Elements []api.Element `json:"matches"`
}

func (m matches) visible() bool { return m.Count > 0 && m.Elements[0].Visible }

var refLike = regexp.MustCompile(`^\[?(e\d{1,9})\]?$`)

// search gives the matches of the first frame that has the best kind. one narrows several to the closest.
func (t *turn) search(target api.Target, most int, one bool) (best matches, err error) {
	if ref := refLike.FindStringSubmatch(target.Query); ref != nil {
		target = api.Target{By: "ref", Ref: ref[1]}
	}
	request := params{"target": target, "most": most, "one": one}
	if best.frame, err = t.root(); target.By == "ref" {
		best.frame, err = t.tab.top(), nil
	}
	if err == nil {
		err = t.ask(best.frame, "findTarget", request, &best)
	}
	if err != nil || best.Count > 0 && (best.Rank == 0 || target.By == "ref") {
		return best, err
	}
	inner, err := t.beneath(best.frame)
	for _, f := range inner {
		found := matches{frame: f}
		// One that is between two documents has nothing yet.
		if err := t.ask(f, "findTarget", request, &found); errors.Is(err, errLate) {
			return best, err
		}
		if found.Count > 0 && (best.Count == 0 || found.Rank < best.Rank) {
			if best = found; best.Rank == 0 {
				break
			}
		}
	}
	return best, err
}

// element is one that has been found.
type element struct {
	api.Element
	frame frame
}

// candidates is how many matches a failure describes.
const candidates = 10

// single finds the one element that a target means now.
func (t *turn) single(target *api.Target) (matches, error) {
	found, err := t.search(*target, candidates, true)
	switch {
	case err != nil:
	case found.Count == 0 && (target.By == "ref" || refLike.MatchString(target.Query)):
		err = final{api.Failf(api.StaleElement, "%s is not in the page now; take a new snapshot", written(target))}
	case found.Count == 0:
		err = api.Failf(api.ElementNotFound, "nothing matches %s", written(target))
	case found.Count > 1 && !found.visible():
		err = api.Failf(api.NotActionable, "%d elements match %s, and none is visible", found.Count, written(target))
	case found.Count > 1:
		failure := api.Failf(api.Ambiguous, "%d elements match %s; give one's ref, or nth", found.Count, written(target))
		failure.Details, err = params{"candidates": found.Elements}, failure
	}
	return found, err
}

// resolve is single for the step's own target, which the result then describes.
func (t *turn) resolve(target *api.Target) (element, error) {
	found, err := t.single(target)
	if err != nil {
		return element{}, err
	}
	t.result.Target = &api.Resolved{Element: found.Elements[0], Strategy: found.Strategy}
	return element{found.Elements[0], found.frame}, nil
}

// with waits until a target has an element with which use does not fail for a passing reason.
func (t *turn) with(target *api.Target, use func(element) error) error {
	return t.until(func() error {
		found, err := t.resolve(target)
		if err != nil {
			return err
		}
		return use(found)
	})
}

// written is a target as a step would give it.
func written(target *api.Target) string {
	var text []byte
	if text = cdp.Marshal(target); target.By == "auto" && target.Nth == nil {
		text = cdp.Marshal(target.Query)
	}
	return strings.ToValidUTF8(string(text[:min(len(text), 300)]), "")
}

func (t *turn) findElement() error {
	return t.until(func() (err error) {
		var found matches
		if t.All {
			found, err = t.search(*t.Target, listed, false)
		} else if found, err = t.single(t.Target); err == nil {
			t.result.Target = &api.Resolved{Element: found.Elements[0], Strategy: found.Strategy}
		}
		if err == nil {
			t.result.Data = params{"count": found.Count, "matches": append([]api.Element{}, found.Elements...), "strategy": found.Strategy}
		}
		return err
	})
}
