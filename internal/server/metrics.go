//go:build unix

package server

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/supply"
)

// Metrics is what /metrics reports. No label holds anything that a client chose.
type Metrics struct {
	registry *prometheus.Registry

	ended, refusals, blocked, bytes             *prometheus.CounterVec
	launchFailures                              prometheus.Counter
	launchSeconds, queueSeconds, sessionSeconds prometheus.Histogram
}

// NewMetrics makes the metrics, all at zero.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Namespace: "tabhutch", Name: name, Help: help}
	}
	seconds := func(name, help string, from, to float64) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Namespace: "tabhutch", Name: name, Help: help, Buckets: prometheus.ExponentialBucketsRange(from, to, 12)})
	}
	return &Metrics{
		registry:       registry,
		ended:          add.NewCounterVec(counter("sessions_ended_total", "Sessions that have ended."), []string{"cause"}),
		refusals:       add.NewCounterVec(counter("refusals_total", "Requests answered with an error."), []string{"code"}),
		blocked:        add.NewCounterVec(counter("network_refusals_total", "Connections that the network policy stopped."), []string{"rule"}),
		bytes:          add.NewCounterVec(counter("network_bytes_total", "Traffic of the sessions that have ended."), []string{"direction"}),
		launchFailures: add.NewCounter(counter("launch_failures_total", "Browsers that failed to launch.")),
		launchSeconds:  seconds("launch_seconds", "Time to launch a browser.", 0.025, 51.2),
		queueSeconds:   seconds("queue_seconds", "Time from a client's arrival to its admission.", 0.025, 51.2),
		sessionSeconds: seconds("session_seconds", "How long sessions lasted.", 0.1, 17714.7),
	}
}

// Launched counts a launch.
func (m *Metrics) Launched(took time.Duration, err error) {
	if err != nil {
		m.launchFailures.Inc()
		return
	}
	m.launchSeconds.Observe(took.Seconds())
}

// Ended counts a session.
func (m *Metrics) Ended(cause session.Cause, lasted time.Duration, usage api.Usage) {
	m.bytes.WithLabelValues("out").Add(float64(usage.BytesOut))
	m.bytes.WithLabelValues("in").Add(float64(usage.BytesIn))
	m.ended.WithLabelValues(string(cause)).Inc()
	m.sessionSeconds.Observe(lasted.Seconds())
}

func (m *Metrics) observe(browsers *pool.Pool[*engine.Browser], stock *supply.Supply, sessions *session.Manager) {
	gauge := func(name, help string, read func(pool.Status) float64) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "tabhutch", Name: name, Help: help},
			func() float64 { return read(browsers.Status()) }))
	}
	gauge("sessions_running", "Slots in use.", func(s pool.Status) float64 { return float64(s.Running) })
	gauge("sessions_contexts", "Sessions awake in shared browsers.", func(s pool.Status) float64 { return float64(s.Contexts.Running) })
	gauge("sessions_queued", "Clients waiting for a slot.", func(s pool.Status) float64 { return float64(s.Queued) })
	for state, help := range map[api.State]string{api.Paused: "Sessions frozen in memory.", api.Asleep: "Sessions on disk."} {
		gauge("sessions_"+string(state), help, func(pool.Status) float64 {
			_, states := sessions.Counts()
			return float64(states[state])
		})
	}
	gauge("sessions_max", "The ceiling on sessions.", func(s pool.Status) float64 { return float64(s.Ceiling) })
	gauge("browsers_warm", "Browsers ready for a client.", func(s pool.Status) float64 { return float64(s.Warm) })
	gauge("browsers_primed", "Warm browsers and contexts that have their spare tabs.", func(pool.Status) float64 { return float64(stock.Primed()) })
	gauge("host_cpu_ratio", "Share of the CPU in use.", func(s pool.Status) float64 { return s.Load.CPUPercent / 100 })
	gauge("host_memory_ratio", "Share of the memory in use.", func(s pool.Status) float64 { return s.Load.Memory.Percent() / 100 })
}

func (m *Metrics) serve(w http.ResponseWriter, r *http.Request) error {
	if callerOf(r).key != nil {
		return api.Errorf(api.Forbidden, "the metrics are of every project, and need the server's token")
	}
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}
