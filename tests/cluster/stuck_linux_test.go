package cluster

import (
	"net/http"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// Heartbeats are small and pass, so raft never deposes this leader.
func TestALeaderWhoseEntriesDoNotArriveRefusesWritesAndStops(t *testing.T) {
	t.Parallel()
	w := startNetwork(t, 3, swarm...)
	leader, _ := node.Leader(t, w.nodes...)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	w.block(func(f flow) bool { return f.bytes > 4<<10 })
	b.Pulse(object{"kind": "large", "payload": make([]int, 10_000)}).Refused(http.StatusServiceUnavailable, "unavailable")
	if code := leader.Signal(syscall.SIGTERM); code != 0 {
		t.Errorf("it stopped with %d", code)
	}
}
