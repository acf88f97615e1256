package agent

import (
	"regexp"
	"slices"

	"github.com/tabhutch/tabhutch/api"
)

// consequential are the words of a control that spends, destroys or sends something.
var consequential = regexp.MustCompile(`(?i)\b(buy|purchase|pay|check[ -]?out|subscribe|donate|order now|(place|confirm|submit|complete|make|send) (\w+ )?(order|payment)|` +
	`delete|remove|erase|destroy|deactivate|(close|cancel) (\w+ )?(account|subscription)|transfer|withdraw|wire|send money)\b`)

// approve refuses input that a person has yet to approve. labels say what it would press.
func (t *turn) approve(labels []string) error {
	at := slices.IndexFunc(labels, consequential.MatchString)
	switch {
	case t.Approved, t.Consequential != nil && !*t.Consequential:
		return nil
	case at >= 0:
		return api.Failf(api.ApprovalRequired, "%.100q may spend, delete or transfer something; ask a person, and repeat the step with approved: true", labels[at])
	case t.Consequential != nil:
		return api.Failf(api.ApprovalRequired, "the step is marked consequential; ask a person, and repeat it with approved: true")
	}
	return nil
}
