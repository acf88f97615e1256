package portable

import "fmt"

// maxNotes keeps the answer to a large, broken file readable. Notes past it
// are only counted.
const maxNotes = 100

// notebook collects what was left out of a file or changed in it.
type notebook struct {
	lines []string
	more  int
}

func (n *notebook) addf(format string, args ...any) {
	if len(n.lines) >= maxNotes {
		n.more++
		return
	}
	n.lines = append(n.lines, fmt.Sprintf(format, args...))
}

func (n *notebook) leftOut(c Cookie, reason string) { n.addf("left out %s", c.dropped(reason)) }

// count notes something that befell several cookies, if it befell any. Such
// notes are few and come last, so maxNotes does not hold them back.
func (n *notebook) count(cookies int, format string) {
	switch {
	case cookies == 1:
		n.lines = append(n.lines, fmt.Sprintf(format, "1 cookie"))
	case cookies > 1:
		n.lines = append(n.lines, fmt.Sprintf(format, fmt.Sprintf("%d cookies", cookies)))
	}
}

func (n *notebook) all() []string {
	if n.more > 0 {
		return append(n.lines, fmt.Sprintf("and %d more notes", n.more))
	}
	return n.lines
}
