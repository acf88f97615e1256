package config

import (
	"errors"
	"strings"
	"unicode"
)

// splitFlags cuts text only at commas where a flag starts, since values have
// commas of their own: --disable-features=A,B and --window-position=-5,-5.
func splitFlags(text string) []string {
	var flags []string
	for part := range strings.SplitSeq(strings.Trim(text, ", "), ",") {
		if len(flags) == 0 || startsFlag(strings.TrimSpace(part)) {
			flags = append(flags, part)
		} else {
			flags[len(flags)-1] += "," + part
		}
	}
	return flags
}

func startsFlag(text string) bool {
	name := strings.TrimLeft(text, "-")
	return name != text && name != "" && unicode.IsLetter(rune(name[0]))
}

func checkFlag(flag string) error {
	if !startsFlag(flag) {
		return errors.New("must start with - and a name, such as --lang=de; inside [ ], quote a flag that holds a comma")
	}
	// Chromium takes one dash as it takes two, and on Windows any case.
	name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	name = strings.ToLower(name)
	holdsFlags := name == "js-flags" || strings.HasSuffix(name, "-cmd-prefix")
	switch {
	case strings.ContainsAny(name, " ,"), strings.Contains(value, " --") && !holdsFlags:
		return errors.New("must be one flag, as --name or --name=value; separate flags with commas or list them")
	case name == "remote-debugging-port":
		return errors.New("may not be --remote-debugging-port: clients connect through the server, so set port")
	case name == "remote-debugging-address":
		return errors.New("may not be --remote-debugging-address: clients connect through the server, so set host")
	case name == "remote-debugging-pipe":
		return errors.New("may not be --remote-debugging-pipe: chrome.transport already passes it, so remove it")
	case name == "user-data-dir":
		return errors.New("may not be --user-data-dir: each session gets a folder of its own; set dataDir to move what is stored, or use a profile to keep logins")
	case name == "no-sandbox":
		return errors.New("may not be --no-sandbox: set chrome.noSandbox")
	}
	return nil
}
