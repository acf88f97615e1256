package xscreen

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Modifiers are CDP's bits: 1 Alt, 2 Control, 4 Meta and 8 Shift.
const shift = 8

type key struct {
	code    byte
	shifted bool
}

func (s *Screen) readKeyboard(first, last byte) error {
	const getKeyboardMapping = 101
	answer, err := s.call(getKeyboardMapping, 0, first, last-first+1)
	if err != nil {
		return err
	}
	s.keys = map[uint32]key{}
	each := int(answer[1])
	for level := range min(2, each) {
		for code, symbols := first, answer[32:]; len(symbols) >= 4*each; code, symbols = code+1, symbols[4*each:] {
			if symbol := u32(symbols[4*level:]); symbol != 0 && s.keys[symbol].code == 0 {
				s.keys[symbol] = key{code, level == 1}
			}
		}
	}
	return nil
}

// The events that XTEST can make.
const (
	keyPress = 2 + iota
	keyRelease
	buttonPress
	buttonRelease
	motion
)

func (s *Screen) fake(event, detail byte, x, y int) error {
	const fakeInput = 2
	return s.send(s.testing, fakeInput, event, detail, [6]byte{}, s.root, [8]byte{}, int16(x), int16(y), [8]byte{})
}

// holding has modifiers down only for as long as one event, so that none can stick.
func (s *Screen) holding(modifiers int, events ...[2]byte) (err error) {
	for bit, symbol := range map[int]uint32{1: 0xffe9, 2: 0xffe3, 4: 0xffeb, shift: 0xffe1} {
		if code := s.keys[symbol].code; modifiers&bit != 0 && code != 0 {
			events = append(append([][2]byte{{keyPress, code}}, events...), [2]byte{keyRelease, code})
		}
	}
	for _, event := range events {
		err = cmp.Or(err, s.fake(event[0], event[1], 0, 0))
	}
	return err
}

// Move moves the pointer.
func (s *Screen) Move(x, y int) error { return s.fake(motion, 0, x, y) }

// Button presses or releases one, by its number in the DOM.
func (s *Screen) Button(button int, down bool, modifiers int) error {
	number := map[int]byte{0: 1, 1: 2, 2: 3, 3: 8, 4: 9}[button]
	if number == 0 {
		return nil
	}
	return s.holding(modifiers, [2]byte{map[bool]byte{true: buttonPress, false: buttonRelease}[down], number})
}

// Wheel turns it by pixels, in whole notches.
func (s *Screen) Wheel(dx, dy float64, modifiers int) error {
	const notch, most = 100, 30
	var events [][2]byte
	s.mu.Lock()
	for axis, by := range []float64{dy, dx} {
		s.turned[axis] = min(max(s.turned[axis]+by, -notch*most), notch*most)
		for ; math.Abs(s.turned[axis]) >= notch; s.turned[axis] -= math.Copysign(notch, s.turned[axis]) {
			button := byte(4 + 2*axis)
			if s.turned[axis] > 0 {
				button++
			}
			events = append(events, [2]byte{buttonPress, button}, [2]byte{buttonRelease, button})
		}
	}
	s.mu.Unlock()
	return s.holding(modifiers, events...)
}

// Strike presses and releases a key, by its name in the DOM, and says whether the keyboard has it.
func (s *Screen) Strike(name string, modifiers int) (has bool, err error) {
	symbol := map[string]uint32{
		"Backspace": 0xff08, "Tab": 0xff09, "Enter": 0xff0d, "Escape": 0xff1b, "Home": 0xff50, "ArrowLeft": 0xff51, "ArrowUp": 0xff52, "ArrowRight": 0xff53,
		"ArrowDown": 0xff54, "PageUp": 0xff55, "PageDown": 0xff56, "End": 0xff57, "Insert": 0xff63, "ContextMenu": 0xff67, "Delete": 0xffff,
	}[name]
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "F")); err == nil && name[0] == 'F' && n >= 1 && n <= 12 {
		symbol = 0xffbd + uint32(n)
	} else if len(name) == 1 && unicode.IsPrint(rune(name[0])) {
		// The viewer's keyboard may need Shift for other characters than this one does.
		symbol, modifiers = uint32(name[0]), modifiers&^shift
	}
	found := s.keys[symbol]
	if found.code == 0 {
		return name == "Shift" || name == "Control" || name == "Alt" || name == "Meta", nil
	}
	if found.shifted {
		modifiers |= shift
	}
	return true, s.holding(modifiers, [2]byte{keyPress, found.code}, [2]byte{keyRelease, found.code})
}
