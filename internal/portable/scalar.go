package portable

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The unit of an expiry shows in its size. From 2001 to 9999, seconds,
// milliseconds and Chrome's microseconds do not overlap; microseconds since
// 1970 meet Chrome's only in 2339.
const (
	leastMilliseconds = 1e12
	leastMicroseconds = 1e15
	// chromeEpoch is 1970 in Chrome's own count, of microseconds since 1601.
	chromeEpoch = 11644473600e6
)

// parseExpiry gives seconds since 1970, or session.
func parseExpiry(text string) (seconds float64, ok bool) {
	if text == "" || strings.EqualFold(text, "session") {
		return session, true
	}
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return parseDate(text)
	case math.IsNaN(n), math.IsInf(n, 0):
		return 0, false
	case n < 0:
		return session, true
	case n >= chromeEpoch:
		n = (n - chromeEpoch) / 1e6
	case n >= leastMicroseconds:
		n /= 1e6
	case n >= leastMilliseconds:
		n /= 1e3
	}
	return min(n, lastExpiry), true
}

func parseDate(text string) (seconds float64, ok bool) {
	for _, layout := range []string{time.RFC3339, http.TimeFormat} {
		if date, err := time.Parse(layout, text); err == nil {
			// A date before 1970 is past, and must not turn into a session.
			return min(max(0, float64(date.UnixMilli())/1e3), lastExpiry), true
		}
	}
	return 0, false
}

func parseFlag(text string) (set, ok bool) {
	set = text == "1" || strings.EqualFold(text, "true")
	return set, set || text == "0" || strings.EqualFold(text, "false")
}
