//go:build unix

package named

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Chromium has its own list, so the host need have none

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/emulation"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/session"
)

var labelKey = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]{0,62}$`)

// Check refuses what the request's schema cannot.
func Check(request api.CreateBrowser) error {
	if strings.HasPrefix(request.Name, api.SessionPrefix) {
		return api.Errorf(api.BadRequest, "name must not start with %s, as ids do", api.SessionPrefix)
	}
	if _, err := time.LoadLocation(request.Timezone); err != nil || request.Timezone == "Local" {
		return api.Errorf(api.BadRequest, "timezone: %q is not a time zone; give a name such as Europe/Berlin", request.Timezone)
	}
	if request.Kind == api.Lightpanda && request.Profile != "" {
		return api.Errorf(api.KindUnsupported, "profile: Lightpanda keeps nothing between connections")
	}
	if request.Kind == api.Lightpanda && request.Fidelity == api.MemoryFidelity {
		return api.Errorf(api.KindUnsupported, "fidelity: Lightpanda keeps nothing between connections")
	}
	if request.Checkpoint != "" && request.Profile != "" {
		return api.Errorf(api.BadRequest, "give either checkpoint or profile to start from")
	}
	if request.ProfileReadOnly != nil && *request.ProfileReadOnly && request.Profile == "" {
		return api.Errorf(api.BadRequest, "profile_read_only needs a profile")
	}
	if request.Kind == api.Lightpanda && request.Viewport != nil {
		return api.Errorf(api.KindUnsupported, "viewport: Lightpanda lays nothing out")
	}
	if request.Kind == api.Lightpanda && records(request) {
		return api.Errorf(api.KindUnsupported, "record: Lightpanda draws nothing")
	}
	if request.Kind == api.Lightpanda && strings.Contains(strings.ToLower(request.UserAgent), "mozilla") {
		return api.Errorf(api.KindUnsupported, "user_agent: Lightpanda takes none with Mozilla in it")
	}
	for key, value := range request.Labels {
		if !labelKey.MatchString(key) || len(value) > 256 {
			return api.Errorf(api.BadRequest, "labels: a key is 1 to 63 letters, digits and ._/-, and a value at most 256 bytes")
		}
	}
	return nil
}

func withDefaults(r api.CreateBrowser, fidelity api.Fidelity) api.CreateBrowser {
	if r.Kind = cmp.Or(r.Kind, api.Headless); r.Kind == api.Lightpanda || r.Isolation == api.InContext {
		fidelity = api.DiskFidelity
	}
	if r.Fidelity = cmp.Or(r.Fidelity, fidelity); r.Fidelity == api.MemoryFidelity {
		r.SaveAfterSeconds = cmp.Or(r.SaveAfterSeconds, new(300.0))
	}
	r.SleepAfterSeconds = cmp.Or(r.SleepAfterSeconds, new(10.0))
	r.IdleSleepSeconds, r.TTLSeconds = cmp.Or(r.IdleSleepSeconds, new(0.0)), cmp.Or(r.TTLSeconds, new(0.0))
	network := *cmp.Or(r.Network, &api.Network{})
	network.Mode = cmp.Or(network.Mode, "egress")
	r.Network = &network
	return r
}

// redacted is a complete request without its proxy's credentials.
func redacted(r api.CreateBrowser) api.CreateBrowser {
	network := *r.Network
	if upstream, err := policy.ParseUpstream(network.Proxy); err == nil {
		network.Proxy = upstream.String()
	}
	r.Network = &network
	return r
}

func records(r api.CreateBrowser) bool { return r.Record != nil && *r.Record }

// EmulationOf is what a request has that is emulated.
func EmulationOf(r api.CreateBrowser) emulation.Settings {
	return emulation.Settings{Viewport: *cmp.Or(r.Viewport, &api.Viewport{}), Locale: r.Locale, UserAgent: r.UserAgent}
}

func sessionSpec(r api.CreateBrowser) session.Spec {
	seconds := func(s *float64) time.Duration { return time.Duration(*s * float64(time.Second)) }
	var saveAfter time.Duration
	// A context is paused only after a save that failed, which is to be tried again.
	if r.SaveAfterSeconds != nil || r.Isolation == api.InContext {
		saveAfter = max(seconds(cmp.Or(r.SaveAfterSeconds, new(0.0))), time.Nanosecond)
	}
	return session.Spec{
		Kind: r.Kind, Shared: r.Isolation == api.InContext, Memory: r.Fidelity == api.MemoryFidelity, Size: r.Size, TimeZone: r.Timezone, SaveAfter: saveAfter, Lasting: true, Record: records(r),
		Emulation:  EmulationOf(r),
		SleepAfter: seconds(r.SleepAfterSeconds), IdleSleep: seconds(r.IdleSleepSeconds), TimeLimit: seconds(r.TTLSeconds),
	}
}

// contradiction names the first field that is given and differs from the existing session's.
func contradiction(given, existing api.CreateBrowser) error {
	number := func(given, existing *float64) bool { return given != nil && (existing == nil || *given != *existing) }
	text := func(given, existing string) bool { return given != "" && given != existing }
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	network, has := cmp.Or(given.Network, &api.Network{}), existing.Network
	for _, field := range []struct {
		name    string
		differs bool
	}{
		{"labels", given.Labels != nil && !maps.Equal(given.Labels, existing.Labels)},
		{"kind", text(string(given.Kind), string(existing.Kind))},
		{"isolation", text(string(given.Isolation), string(existing.Isolation))},
		{"fidelity", text(string(given.Fidelity), string(existing.Fidelity))},
		{"checkpoint", text(given.Checkpoint, existing.Checkpoint)},
		{"size", text(string(given.Size), string(existing.Size))},
		{"viewport", given.Viewport != nil && *given.Viewport != *cmp.Or(existing.Viewport, &api.Viewport{})},
		{"record", given.Record != nil && *given.Record != records(existing)},
		{"locale", text(given.Locale, existing.Locale)},
		{"timezone", text(given.Timezone, existing.Timezone)},
		{"user_agent", text(given.UserAgent, existing.UserAgent)},
		{"sleep_after_seconds", number(given.SleepAfterSeconds, existing.SleepAfterSeconds)},
		{"save_after_seconds", number(given.SaveAfterSeconds, existing.SaveAfterSeconds)},
		{"profile", text(given.Profile, existing.Profile)},
		{"profile_read_only", given.ProfileReadOnly != nil && *given.ProfileReadOnly != *cmp.Or(existing.ProfileReadOnly, new(false))},
		{"idle_sleep_seconds", number(given.IdleSleepSeconds, existing.IdleSleepSeconds)},
		{"ttl_seconds", number(given.TTLSeconds, existing.TTLSeconds)},
		{"network.mode", text(network.Mode, has.Mode)},
		{"network.allow_hosts", network.AllowHosts != nil && (has.AllowHosts == nil || !slices.Equal(set(network.AllowHosts), set(has.AllowHosts)))},
		{"network.block_hosts", network.BlockHosts != nil && !slices.Equal(set(network.BlockHosts), set(has.BlockHosts))},
		{"network.proxy", text(network.Proxy, has.Proxy)},
	} {
		if field.differs {
			return api.Errorf(api.Conflict, "the session %q has another %s; leave that out, or delete the session first", existing.Name, field.name)
		}
	}
	return nil
}
