package propagation

import (
	"strings"
	"testing"
)

// Each of these pulses makes so many copies that a wave's quota holds only a few. The rest wait for the next round,
// and must stay ahead of those that have come meanwhile.
func TestPulsesThatAWaveLeavesOverKeepTheirPlaceOnTheSocket(t *testing.T) {
	s := start(t)
	sender := s.Acquire("sender", nil)
	for i := range 16 {
		sender.Another("member", in(inbound(object{"op": "set", "path": "payload.n", "value": i}), "room"))
	}
	const count = 100
	socket, pulse := sender.Socket(), call("channel:room", "payload", object{"text": strings.Repeat("x", 20_000)})
	go func() {
		for i := range count {
			_ = socket.Write(object{"op": "pulse", "beacon": sender.Handle, "pulse": pulse, "ref": i}) // a failure shows as a missing reply
		}
	}()
	var last int64
	for i := range count {
		seq := socket.Reply().Want("type", "ack", "ref", i, "delivered", 16).Int("pulse.seq")
		if seq <= last {
			t.Fatalf("pulse %d has the seq %d, and the one before it %d", i, seq, last)
		}
		last = seq
	}
}
