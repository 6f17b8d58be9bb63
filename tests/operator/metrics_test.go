package operator

import (
	"strconv"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func (s server) metric(name string) float64 {
	s.T.Helper()
	_, rest, found := strings.Cut(s.Bearer(s.token).Get("/metrics").Body, "\nbeacon_"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if !found || err != nil {
		s.T.Fatalf("no metric %s", name)
	}
	return value
}

func TestMetricsFollowTheTraffic(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, name := range []string{"pulses_total", "epochs_ended_total", "connections", "lagging_subscriptions", "mailbox_depth", "pending_requests"} {
		node.Eventually(t, name+" to be 0", func() bool { return s.metric(name) == 0 })
	}
	a := s.Acquire("a", nil)
	echo := s.Acquire("echo", object{"processors": object{"inbound": []object{{"op": "echo"}}}})
	muted := s.Acquire("muted", object{"processors": object{"outbound": []object{{"op": "window", "size": 5, "aggregate": []string{"count"}}}}})
	stream := a.Stream("/v1/firehose")
	a.Pulse(object{"kind": "k", "to": echo.To()}).OK()
	muted.Pulse(hello).Expect(202)
	a.Get("/v1/beacons/nobody")
	for name, want := range map[string]float64{
		"pulses_total": 1, "relays_total": 1, "deliveries_total": 2, "drops_total": 1, "connections": 1,
		`rejections_total{code="not_found"}`: 1, "commit_pulses_sum": 2, "disk_min_free_bytes": 5e6,
	} {
		node.Eventually(t, name, func() bool { return s.metric(name) == want })
	}
	for _, name := range []string{"actors", "commit_seconds_sum", "disk_used_bytes", "disk_free_bytes"} {
		if s.metric(name) <= 0 {
			t.Errorf("%s has not risen", name)
		}
	}
	stream.Close()
	node.Eventually(t, "the stream to be uncounted", func() bool { return s.metric("connections") == 0 })
	hasNone(t, s.Bearer(s.token).Get("/metrics").Body, a.Handle, a.ID, a.EntityID, "nobody", "127.0.0.1")
	has(t, s.Bearer(s.token).Get("/debug/pprof/goroutine?debug=1").Body, "goroutine profile")
	hasNone(t, s.Bearer(s.token).Get("/debug/pprof/cmdline").Body, "--listen")
}

func TestAJSONLogHasOnlyJSON(t *testing.T) {
	t.Parallel()
	s := start(t, "--log-format", "json", "--min-free", "1000000TB")
	node.Eventually(t, "a warning", func() bool { return strings.Contains(s.node.Output(), `"level":"WARN"`) })
	s.node.Kill()
	for line := range strings.Lines(s.node.Output()) {
		wire.Parse(t, line).Str("msg")
	}
}
