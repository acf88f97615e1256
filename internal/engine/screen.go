//go:build unix

package engine

// withScreen is a script that starts the X server in $0, waits until it answers,
// and becomes the browser. One that cannot start says why on stderr. Its socket
// is an abstract one, which only the jail's own network namespace can reach.
const withScreen = `mkfifo .display && { "$0" :0 -displayfd 5 -screen 0 1280x800x24 -noreset -nolisten tcp -nolisten unix ` +
	`-extension GLX -extension MIT-SHM 5>.display 3<&- 4>&- & } && read ready <.display && rm .display && DISPLAY=:0 exec "$@"`

// onScreen gives a browser an X server of its own, in its tree.
func (e *Engine) onScreen(argv []string) []string {
	return append([]string{"/bin/sh", "-c", withScreen, e.options.XServer}, argv...)
}
