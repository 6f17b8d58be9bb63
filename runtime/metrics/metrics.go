// Package metrics owns the node's counters, on hashicorp/go-metrics. No label grows with users.
package metrics

import (
	"net/http"
	"time"

	gometrics "github.com/hashicorp/go-metrics"
	sink "github.com/hashicorp/go-metrics/prometheus"
	"github.com/prometheus/client_golang/prometheus"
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
	text, err := sink.NewPrometheusSinkFrom(sink.PrometheusOpts{Registerer: registry})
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

// EpochEnded counts one restart of the actors that own state.
func (m *Metrics) EpochEnded() { m.add("epochs_ended_total", 1) }

// Actors records how many state-owning actors are awake.
func (m *Metrics) Actors(n int) { m.counts.SetGauge([]string{"actors"}, float32(n)) }

// Connections records how many streams and sockets are open.
func (m *Metrics) Connections(n int) { m.counts.SetGauge([]string{"connections"}, float32(n)) }

func (m *Metrics) add(name string, n int) {
	if n > 0 {
		m.counts.IncrCounter([]string{name}, float32(n))
	}
}
