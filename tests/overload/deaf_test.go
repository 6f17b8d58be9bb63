package overload

import (
	"strings"
	"sync/atomic"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// A socket that waits for its client to read must not hold the room for large requests meanwhile. Here it would hold all.
func TestASenderThatReadsNoRepliesLeavesRoomForLargeRequests(t *testing.T) {
	n := node.Start(t, "--profile", "swarm", "--limit", "inflight_bytes=1048576")
	c := wire.Connect(t, n.URL)
	deaf, other := c.Socket(), c.Acquire("other", nil)
	var written atomic.Int64
	go func() {
		ping := wire.Raw(`{"op":"ping","ref":"` + strings.Repeat("r", 1_000_000) + `"}`) // the reply repeats the ref
		for deaf.Write(ping) == nil {
			written.Add(1)
		}
	}()
	// It has stalled once many others have had their turn and it has had none.
	for served, last := 0, int64(0); served < 20; served++ {
		if now := written.Load(); now != last || now == 0 {
			served, last = 0, now
		}
		other.Post(other.Path("/pulses"), wire.Raw(`{"pulses":`+list(large, 2)+`}`)).OK()
	}
}
