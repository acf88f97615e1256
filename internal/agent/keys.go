package agent

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tabhutch/tabhutch/api"
)

// Key is one of a US keyboard, as Input.dispatchKeyEvent takes it.
type Key struct {
	Type      string `json:"type"`
	Key       string `json:"key"`
	Code      string `json:"code,omitempty"`
	Text      string `json:"text,omitempty"`
	Number    int    `json:"windowsVirtualKeyCode"`
	Modifiers int    `json:"modifiers"`
}

// The bits of Key.Modifiers.
const (
	alt = 1 << iota
	control
	meta
	shift
)

func namedKey(name string) (Key, bool) {
	aliases := map[string]string{"ctrl": "control", "controlormeta": "control", "cmd": "meta", "command": "meta", "option": "alt", "return": "enter", "esc": "escape", "del": "delete"}
	if name = strings.ToLower(name); aliases[name] != "" {
		name = aliases[name]
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "f")); err == nil && name[0] == 'f' && n >= 1 && n <= 24 {
		return Key{Key: strings.ToUpper(name), Code: strings.ToUpper(name), Number: 111 + n}, true
	}
	for key, number := range map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "CapsLock": 20, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
	} {
		if lower := strings.ToLower(key); lower != name && lower != "arrow"+name {
			continue
		}
		found := Key{Key: key, Code: key, Number: number, Modifiers: map[string]int{"Alt": alt, "Control": control, "Meta": meta, "Shift": shift}[key]}
		switch {
		case found.Modifiers != 0:
			found.Code += "Left"
		case key == "Enter":
			found.Text = "\r"
		case key == "Space":
			found.Key, found.Text = " ", " "
		}
		return found, true
	}
	return Key{}, false
}

// The keys that are not letters, without Shift and with it.
const unshifted, shifted = "0123456789;=,-./`[\\]'", ")!@#$%^&*(:+<_>?~{|}\""

// keyOf is the key that types a character. One that the keyboard lacks has only its text.
func keyOf(char rune) Key {
	if name, named := map[rune]string{'\n': "Enter", '\r': "Enter", '\t': "Tab", ' ': "Space"}[char]; named {
		key, _ := namedKey(name)
		return key
	}
	key := Key{Key: string(char), Text: string(char)}
	at := max(strings.IndexRune(unshifted, char), strings.IndexRune(shifted, char))
	switch upper := unicode.ToUpper(char); {
	case char < utf8.RuneSelf && unicode.IsLetter(char):
		key.Code, key.Number = "Key"+string(upper), int(upper)
	case at >= 10:
		key.Code = strings.Fields("Semicolon Equal Comma Minus Period Slash Backquote BracketLeft Backslash BracketRight Quote")[at-10]
		key.Number = []int{186, 187, 188, 189, 190, 191, 192, 219, 220, 221, 222}[at-10]
	case at >= 0:
		key.Code, key.Number = "Digit"+strconv.Itoa(at), '0'+at
	}
	if unicode.IsUpper(char) || strings.ContainsRune(shifted, char) {
		key.Modifiers = shift
	}
	return key
}

// chordOf reads such as Control+Shift+a into its keys, each with the modifiers that are down by then.
func chordOf(chord string) (keys []Key, err error) {
	held := 0
	for rest := chord; rest != ""; {
		// A plus sign may itself be the key.
		_, first := utf8.DecodeRuneInString(rest)
		name, after, more := strings.Cut(rest[first:], "+")
		name, rest = rest[:first]+name, after
		key, known := namedKey(name)
		if char, size := utf8.DecodeRuneInString(strings.TrimPrefix(strings.TrimPrefix(name, "Key"), "Digit")); !known && size > 0 && (name == string(char) || name == keyOf(unicode.ToLower(char)).Code) {
			key, known = characterKey(name, char, held), true
		}
		if !known || more && (rest == "" || key.Modifiers == 0 || key.Text != "") {
			return nil, api.Failf(api.InvalidArgument, "key: must be one character, or a name such as Enter, Tab, Escape or ArrowDown, after any of Control+, Shift+, Alt+ and Meta+")
		}
		held |= key.Modifiers
		if key.Modifiers = held; held&^shift != 0 {
			key.Text = ""
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func characterKey(name string, char rune, held int) Key {
	// Control+A means what Control+a does.
	if len(name) > utf8.RuneLen(char) || held != 0 {
		char = unicode.ToLower(char)
	}
	if at := strings.IndexRune(unshifted, char); held&shift != 0 && at >= 0 {
		char = rune(shifted[at])
	} else if held&shift != 0 {
		char = unicode.ToUpper(char)
	}
	return keyOf(char)
}
