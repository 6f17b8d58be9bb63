// Package bench_test checks that the load drivers count what a real node stored.
package bench_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/tests/node"
)

func TestMain(m *testing.M) { node.Main(m) }

// stored reads a whole topic with the ordinary client, which shares no code with the drivers.
func stored(t *testing.T, c *client.Client, topic protocol.Topic) (pulses []protocol.Pulse) {
	t.Helper()
	for page := (&protocol.Page{HasMore: true}); page.HasMore; pulses = append(pulses, page.Pulses...) {
		var err error
		if page, err = c.Poll(t.Context(), topic, &page.NextSince, 1000); err != nil {
			t.Fatal(err)
		}
	}
	return pulses
}

func TestCountsMatchWhatTheNodeStored(t *testing.T) {
	n := load.Node{URL: node.Start(t, "--profile", "swarm").URL}
	for name, c := range map[string]struct {
		plan  load.Plan
		style load.Style
	}{
		"pipelined":    {load.Plan{InFlight: 16}, load.Style{}},
		"signed":       {load.Plan{InFlight: 16, Size: 16}, load.Style{Signed: true, Keyed: true, Receive: load.SSE}},
		"batches":      {load.Plan{InFlight: 20, Batch: 7}, load.Style{Keyed: true, Receive: load.Poll}},
		"http":         {load.Plan{}, load.Style{Transport: load.HTTP, Signed: true}},
		"http batches": {load.Plan{Batch: 7}, load.Style{Transport: load.HTTP}},
		"scheduled":    {load.Plan{InFlight: 4, Rate: 5000}, load.Style{}},
		"cycling":      {load.Plan{InFlight: 4, Size: 48 << 10, Senders: 1, Count: 400}, load.Style{}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.plan.Subscribers = 2; c.plan.Count == 0 {
				c.plan.Senders, c.plan.Count = 3, 200
			}
			system, err := n.Cast(t.Context(), c.plan, c.style)
			if err != nil {
				t.Fatal(err)
			}
			r, err := load.Run(t.Context(), system, c.plan)
			if err != nil || r.Accepted != c.plan.Count || r.Delivered != 2*c.plan.Count || r.Verified < c.plan.Senders {
				t.Fatalf("%v: %+v", err, r)
			}
			reader := system.Subscribers[1]
			pulses := stored(t, reader.Client, protocol.Topic{Kind: protocol.Inbox, Name: reader.Handle})
			if len(pulses) != r.Accepted || pulses[0].SigVerified != c.style.Signed {
				t.Fatalf("the node has %d of %d; the first is %+v", len(pulses), r.Accepted, pulses[0])
			}
			if r, err := load.Replay(t.Context(), system, c.plan, 1); err != nil || r.Delivered != len(pulses) {
				t.Fatalf("replaying: %v: %+v", err, r)
			}
		})
	}
}

type report struct {
	LimitedBy []string `json:"limited_by"`
	load.Result
}

func bench(t *testing.T, n *node.Node, args ...string) (r report, ran node.Result) {
	t.Helper()
	ran = node.Run(t, nil, "", append([]string{"bench", "--json", "--url", n.URL}, args...)...)
	if err := json.Unmarshal([]byte(ran.Stdout), &r); err != nil {
		t.Fatalf("%v: %+v", err, ran)
	}
	return r, ran
}

func TestTheCommandCountsATimedRun(t *testing.T) {
	n := node.Start(t, "--profile", "swarm", "--invite", "secret", "--public-reads")
	r, ran := bench(t, n, "--invite", "secret", "--duration", "200ms", "--senders", "2")
	stranger, _ := client.New(n.URL)
	if pulses := stored(t, stranger, protocol.Topic{}); ran.Code != 0 || r.Accepted != len(pulses) || r.Delivered != len(pulses) || r.Rate == 0 {
		t.Fatalf("the node has %d: %+v", len(pulses), ran)
	}
}

func TestTheCommandKeepsUnderRateLimits(t *testing.T) {
	n := node.Start(t, "--invite", "secret", "--limit", "pow_bits=1,pulses_per_min_new=3,quarantine_after_rejections=1")
	r, ran := bench(t, n, "--invite", "secret", "--count", "1000", "--senders", "100")
	if ran.Code != 0 || r.Accepted != 3 || r.Rate != 0 || len(r.LimitedBy) != 2 || !strings.Contains(ran.Stderr, "--profile swarm") {
		t.Fatalf("%+v", ran)
	}
}

func TestTheCommandFailsOnARefusal(t *testing.T) {
	n := node.Start(t, "--profile", "swarm", "--limit", "payload_bytes=100")
	for _, batch := range []string{"1", "5"} {
		if r, ran := bench(t, n, "--batch", batch); ran.Code != 1 || r.Accepted != 0 || r.Refused != r.Sent || !strings.Contains(ran.Stderr, "too_large") {
			t.Fatalf("%+v", ran)
		}
	}
}
