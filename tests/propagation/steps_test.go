package propagation

import (
	"net/http"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func TestASummaryCanGoBackToTheChannelOfItsReadings(t *testing.T) {
	s := start(t)
	summariser := s.Acquire("summariser", in(inbound(window(2), forward("channel:room")), "room"))
	sensor, listener := s.Acquire("sensor", in(nil, "room")), s.Acquire("listener", in(nil, "room"))
	wantSpread(t, sensor.Pulse(call("channel:room", "payload", 3)).OK(), 1, 0, 0)
	wantSpread(t, sensor.Pulse(call("channel:room", "payload", 4)).OK(), 2, 1, 2)
	only(t, sensor.Inbox()).Want("kind", "aggregate", "payload", object{"count": 2, "sum": 7}, "hops", 1)
	only(t, summariser.Inbox()).Want("kind", "aggregate", "hops", 0, "transformed", true)
	wantInboxSizes(t, []*wire.Beacon{listener}, 3)

	// It has only what is left of the budget.
	sensor.Pulse(call("channel:room")).OK()
	wantSpread(t, sensor.Pulse(call("channel:room", "fanout_budget", 3)).OK(), 2, 1, 1, "fanout_budget")
}

func TestStepsThatAnnotateLeaveThePulseUnchanged(t *testing.T) {
	s := start(t)
	passing := window(2)
	passing["pass"] = true
	b := s.Acquire("notes", inbound(passing, object{"op": "phase-align", "period_ms": 1000}))
	s.Acquire("sender", nil).Batch(call(b.To(), "payload", 3), call(b.To(), "payload", 4)).OK()
	inbox := b.Inbox()
	wire.Equal(t, "payloads", wire.Pluck(inbox, "payload"), []int{3, 4})
	inbox[1].Want("annotations.window", object{"count": 2, "sum": 7}, "annotations.phase_align.period_ms", 1000)
	if inbox[0].Has("annotations.window") || inbox[1].Is("transformed", true) {
		t.Errorf("got %v", inbox)
	}
}

func TestChangingProcessorsResetsTheirStateAndOtherChangesDoNot(t *testing.T) {
	s := start(t)
	throttle := object{"op": "throttle", "max": 3, "per_seconds": 3600}
	b := s.Acquire("sensor", outbound(throttle, window(2)))
	held := func(n int) { b.Pulse(call("*", "payload", n)).Expect(http.StatusAccepted).Want("dropped", true) }
	held(1)
	b.Reshape(object{"purpose": "counting"}).OK()
	b.Pulse(call("*", "payload", 2)).OK().Want("pulse.payload.sum", 3)
	held(4)
	b.Reshape(object{"purpose": "throttled"}).OK()
	held(8)

	b.Reshape(outbound(throttle, window(2), object{"op": "tag", "tags": []string{"new"}})).OK()
	held(16)
	b.Pulse(call("*", "payload", 32)).OK().Want("pulse.payload.sum", 48, "receipt.payload.payload_hash", wire.Hash(object{"count": 2, "sum": 48}))
}

func TestWhatWindowsKeepCountsTowardsWaveBytes(t *testing.T) {
	s := start(t, "--limit", "wave_bytes=100000")
	sender, channel := s.Acquire("sender", nil), wire.Name("hoard")
	for range 5 {
		s.Acquire("hoarder", in(inbound(object{"op": "window", "size": 100, "aggregate": []string{"first"}, "pass": true}), channel))
	}
	wantSpread(t, sender.Pulse(call("channel:"+channel, "payload", strings.Repeat("x", 30_000))).OK(), 3, 0, 0, "wave_bytes")
	wantSpread(t, sender.Pulse(call("channel:"+channel, "payload", strings.Repeat("x", 10_000))).OK(), 3, 0, 0, "wave_bytes")
}
