// Package metrics owns the node's counters, on hashicorp/go-metrics. No label grows with users.
package metrics

import (
	"net/http"
	"time"

	gometrics "github.com/hashicorp/go-metrics"
	sink "github.com/hashicorp/go-metrics/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"beacon/runtime/protocol"
)

// Metrics counts for one node, and serves the counts as Prometheus text.
type Metrics struct {
	http.Handler
	counts *gometrics.Metrics
}

// New returns a node's metrics.
func New() (*Metrics, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := sink.PrometheusOpts{Registerer: registry}
	for _, name := range []string{"pulses_total", "deliveries_total", "relays_total", "drops_total", "epochs_ended_total"} {
		// Declared, so that each is there at 0 and an alert sees its first rise.
		options.CounterDefinitions = append(options.CounterDefinitions, sink.CounterDefinition{Name: []string{"beacon", name}, Help: "See docs/operations.md."})
	}
	text, err := sink.NewPrometheusSinkFrom(options)
	if err != nil {
		return nil, err
	}
	counts, err := gometrics.New(&gometrics.Config{ServiceName: "beacon", FilterDefault: true}, text)
	return &Metrics{Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), counts: counts}, err
}

// Traffic is what one commit carried.
type Traffic struct{ Pulses, Deliveries, Relays, Drops int }

// Add counts more traffic into t.
func (t *Traffic) Add(more Traffic) {
	t.Pulses += more.Pulses
	t.Deliveries += more.Deliveries
	t.Relays += more.Relays
	t.Drops += more.Drops
}

// Committed counts one commit.
func (m *Metrics) Committed(t Traffic, took time.Duration) {
	m.add("pulses_total", t.Pulses)
	m.add("deliveries_total", t.Deliveries)
	m.add("relays_total", t.Relays)
	m.add("drops_total", t.Drops)
	m.counts.AddSample([]string{"commit_seconds"}, float32(took.Seconds()))
	m.counts.AddSample([]string{"commit_pulses"}, float32(t.Pulses+t.Relays))
}

// Refused counts one refusal.
func (m *Metrics) Refused(code protocol.Code) {
	m.counts.IncrCounterWithLabels([]string{"rejections_total"}, 1, []gometrics.Label{{Name: "code", Value: string(code)}})
}

// Request counts one request to another protocol than Beacon's, by how it ended.
func (m *Metrics) Request(neighbour, outcome string) {
	m.counts.IncrCounterWithLabels([]string{"requests_total"}, 1, []gometrics.Label{{Name: "protocol", Value: neighbour}, {Name: "outcome", Value: outcome}})
}

// EpochEnded counts one restart of the actors that own state.
func (m *Metrics) EpochEnded() { m.add("epochs_ended_total", 1) }

// Gauge records the node's state, just before a scrape.
func (m *Metrics) Gauge(g protocol.Gauges) {
	flag := map[bool]int64{true: 1}
	for name, value := range map[string]int64{
		"actors": int64(g.Actors), "mailbox_depth": int64(g.MailboxDepth), "pending_requests": int64(g.Pending),
		"connections": int64(g.Connections), "lagging_subscriptions": int64(g.Lagging),
		"disk_used_bytes": g.DiskUsed, "disk_free_bytes": g.DiskFree, "disk_min_free_bytes": g.MinFree,
		"leading": flag[g.Leading], "cut_off": flag[g.CutOff],
	} {
		m.counts.SetPrecisionGauge([]string{name}, float64(value))
	}
}

func (m *Metrics) add(name string, n int) {
	if n > 0 {
		m.counts.IncrCounter([]string{name}, float32(n))
	}
}
