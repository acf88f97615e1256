package agent

import (
	"slices"
	"strings"
)

// focus is where keys go, with what Enter and Space would press there.
type focus struct {
	// Frame is the ref of the one that has the focus, if one does.
	Frame  string   `json:"frame"`
	Secret bool     `json:"secret"`
	Enter  []string `json:"enter"`
	Space  []string `json:"space"`
}

// focused follows the focus into frames.
func (t *turn) focused() (now focus, err error) {
	err = t.until(func() (err error) {
		for in := t.tab.top(); err == nil; in, err = t.frameOf(in, now.Frame) {
			now, t.touched = focus{}, in.ID
			if err := t.ask(in, "focusState", nil, &now); err != nil || now.Frame == "" {
				return err
			}
		}
		return err
	})
	return now, err
}

// aimKeys gives the focus to the step's target, if it has one.
func (t *turn) aimKeys() (focus, error) {
	if t.Target != nil {
		if err := t.with(t.Target, func(on element) error { return t.ask(on.frame, "focusOn", params{"ref": on.Ref}, nil) }); err != nil {
			return focus{}, err
		}
	}
	return t.focused()
}

func (f focus) pressedBy(text string) (labels []string) {
	if strings.ContainsAny(text, "\r\n") {
		return f.Enter
	} else if strings.Contains(text, " ") {
		return f.Space
	}
	return nil
}

// strike presses keys in order, and lets go of them in reverse.
func (t *turn) strike(keys ...Key) error {
	var replies []reply
	for _, key := range keys {
		if key.Type = "keyDown"; key.Text == "" {
			key.Type = "rawKeyDown"
		}
		replies = append(replies, t.send(t.tab.session, "Input.dispatchKeyEvent", key))
	}
	for i, key := range slices.Backward(keys) {
		if key.Type, key.Text = "keyUp", ""; strings.HasSuffix(key.Code, "Left") && key.Key+"Left" == key.Code {
			key.Modifiers = append([]Key{{}}, keys...)[i].Modifiers
		}
		replies = append(replies, t.send(t.tab.session, "Input.dispatchKeyEvent", key))
	}
	return t.delivered(replies...)
}

// keysSent returns once the page has told of what the keys did, such as submitting a form. That comes by another way than their own answers.
func (t *turn) keysSent() { _, _ = t.frames() }

func (t *turn) pressKey() error {
	keys, err := chordOf(t.Key)
	if err != nil {
		return err
	}
	at, err := t.aimKeys()
	if err == nil {
		err = t.approve(at.pressedBy(strings.Replace(keys[len(keys)-1].Key, "Enter", "\n", 1)))
	}
	if err == nil {
		err = t.strike(keys...)
		t.keysSent()
	}
	return err
}

func (t *turn) typeText() error {
	at, err := t.aimKeys()
	text := strings.ReplaceAll(t.Text, "\r\n", "\n")
	if err == nil && !strings.Contains(text, "\t") {
		err = t.approve(at.pressedBy(text))
	}
	// Each of these keys may move the focus, or press something.
	for rest := text; rest != "" && err == nil; {
		end := strings.IndexAny(rest, "\t\n\r") + 1
		if end == 0 {
			end = len(rest)
		}
		if at.Secret {
			t.keepSecret(strings.TrimRight(rest[:end], "\t\n\r"))
		}
		if err = t.approve(at.pressedBy(rest[:end])); err == nil {
			err = t.typeKeys(rest[:end])
		} else if len(rest) < len(text) {
			t.addNote("what came before the last Tab or Enter has been typed")
		}
		if rest = rest[end:]; err == nil && rest != "" {
			at, err = t.focused()
		}
	}
	if err == nil {
		t.keysSent()
	}
	return err
}

func (t *turn) typeKeys(text string) (err error) {
	for _, char := range text {
		if key := keyOf(char); key.Code == "" {
			err = t.delivered(t.send(t.tab.session, "Input.insertText", params{"text": key.Text}))
		} else {
			err = t.strike(key)
		}
		if err != nil {
			break
		}
	}
	return err
}
