package agent

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tabhutch/tabhutch/api"
)

const (
	masked = "[password]"
	// shortestSecret keeps a password such as "a" from garbling every result. A field never shows even that.
	shortestSecret = 4
	// These bound the cost of looking for them.
	longestSecret, maxSecrets = 1000, 100
)

// keepSecret has a password taken out of every later result, also where a page repeats it in its text or in a URL.
func (a *Agent) keepSecret(password string) {
	if len(password) < shortestSecret {
		return
	}
	pattern := secretPattern(password)
	a.locked(func() {
		j := a.Journal
		if !slices.Contains(j.secrets, pattern) {
			j.secrets = append(j.secrets[max(0, len(j.secrets)+1-maxSecrets):], pattern)
			// What is masked already stays as it is, even if the password is "password".
			j.anySecret = regexp.MustCompile(regexp.QuoteMeta(masked) + "|" + strings.Join(j.secrets, "|"))
			j.anySecret.Longest()
		}
	})
}

// secretPattern matches a password with any of its characters escaped as in a URL, in HTML or in JSON.
func secretPattern(password string) string {
	var pattern strings.Builder
	for _, char := range fmt.Sprintf("%.*s", longestSecret, password) {
		plain := regexp.QuoteMeta(string(char))
		switch {
		case char < utf8.RuneSelf && (unicode.IsLetter(char) || unicode.IsDigit(char)):
			pattern.WriteString(plain)
		case char == ' ':
			pattern.WriteString(`(?:[ +]|%20)`)
		default:
			inURL := "%" + strings.ReplaceAll(fmt.Sprintf("% x", string(char)), " ", "%")
			fmt.Fprintf(&pattern, `(?:\\?%s|(?i:%s|&#%d;|&[a-z]{2,4};|\\u%04[3]x))`, plain, inURL, char)
		}
	}
	return pattern.String()
}

// hide takes the passwords out of a text. mu is held.
func (j *Journal) hide(text string) string {
	if j.anySecret == nil {
		return text
	}
	return j.anySecret.ReplaceAllLiteralString(text, masked)
}

// clip bounds a page's text, and never leaves half of a password. mu is held.
func (j *Journal) clip(text string) string { return fmt.Sprintf("%.2000s", j.hide(text)) }

// scrub takes the passwords out of a result. mu is held.
func (j *Journal) scrub(result api.Result) (clean api.Result) {
	if len(j.secrets) == 0 {
		return result
	}
	evidence := result.Evidence
	result.Evidence = nil
	recast(j.scrubbed(recast(result, new(any))), &clean)
	for i, piece := range evidence {
		if piece.Kind == "snapshot" {
			evidence[i].Content = []byte(j.hide(string(piece.Content)))
		}
	}
	clean.Evidence = evidence
	return clean
}

func (j *Journal) scrubbed(value any) any {
	switch value := value.(type) {
	case string:
		return j.hide(value)
	case []any:
		for i := range value {
			value[i] = j.scrubbed(value[i])
		}
	case map[string]any:
		for name, member := range value {
			// These words are ours, and a password that happens to be one of them must not change what a program reads.
			if text, is := member.(string); !is || !ownWord(name, text) {
				value[name] = j.scrubbed(member)
			}
		}
	}
	return value
}

func ownWord(member, text string) bool {
	return slices.Contains([]string{"op", "kind", "status", "by", "role", "tag", "input_type", "strategy", "file", "ref", "action_id", "session_id"}, member) && !strings.Contains(text, " ") ||
		member == "type" && api.Conditions()[text] != nil
}

// recast carries a value through JSON, and returns what into then points to.
func recast[T any](value any, into *T) T {
	text, _ := json.Marshal(value) // results are made of what JSON holds
	_ = json.Unmarshal(text, into)
	return *into
}
