package runner

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// masked stands for what may be a password.
const masked = "•••"

// secrets maps text that must not be shown to what is shown in its place. A page may echo what a step gave it.
type secrets map[string]string

// minSecret keeps a value such as 1 from being replaced in every number and address.
const minSecret = 4

func (s secrets) add(value, shown string) {
	if len(value) < minSecret {
		return
	}
	quoted, query := drive.Compact(value), url.QueryEscape(value)
	// Browsers' forms differ from Go on these two.
	form := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query)
	for _, spelling := range []string{value, quoted[1 : len(quoted)-1], query, form, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value)} {
		s[spelling] = cmp.Or(s[spelling], shown)
	}
}

func (s secrets) scrub(text string) string {
	var pairs []string
	// The longest first, since one may be the start of another.
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		if strings.Contains(text, value) {
			pairs = append(pairs, value, s[value])
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// scrubAll gives a value as decoded JSON, with every string in it scrubbed.
func (s secrets) scrubAll(value any) (loose any) {
	_ = json.Unmarshal([]byte(drive.Compact(value)), &loose) // it was just encoded
	return mapStrings("", loose, func(_, text string) string { return s.scrub(text) })
}

// cleared says whether a result proves that text is no password. A step that failed may never have found its field.
func cleared(text string, result api.Result) bool {
	if result.Op == "type_text" || result.Op == "press_key" {
		// Past a Tab or an Enter, keys may go to another field than the one that the result names.
		return result.Target != nil && result.Target.Element.InputType != "password" && !strings.ContainsAny(strings.TrimRight(text, focusKeys), focusKeys)
	}
	// The server repeats a field's value in a check, unless that is a password.
	return result.Verification != nil && slices.ContainsFunc(result.Verification.Checks, func(check api.Check) bool {
		return check.Condition.Value != nil && *check.Condition.Value == text
	})
}

const focusKeys = "\t\r\n"

// learn adds what a step was to type, unless that is cleared: another step may repeat it.
func (s secrets) learn(sent api.Step, result api.Result) {
	typed := []*string{&sent.Text, sent.Value}
	for _, field := range sent.Fields {
		typed = append(typed, field.Value)
	}
	for _, text := range typed {
		if text != nil && !cleared(*text, result) {
			for part := range strings.FieldsFuncSeq(*text, func(r rune) bool { return strings.ContainsRune(focusKeys, r) }) {
				s.add(part, masked)
			}
		}
	}
}

// describe shows a step as it was written, less whatever may be a password, however short.
func describe(written map[string]any, result api.Result) string {
	op, _ := written["op"].(string)
	args := mapStrings("", written, func(path, text string) string {
		typed := path == "value" || path == "text" || path == "key" && utf8.RuneCountInString(text) == 1 ||
			strings.HasPrefix(path, "fields[") && strings.HasSuffix(path, "].value")
		if typed && !cleared(text, result) || path == "prompt_text" {
			return masked
		}
		return text
	}).(map[string]any)
	delete(args, "op")
	for _, name := range []string{"cookies", "state", "headers"} {
		if args[name] != nil {
			args[name] = masked
		}
	}
	if len(args) == 0 {
		return op
	}
	return op + " " + drive.Compact(args)
}
