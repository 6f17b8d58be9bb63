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

// Raft would send all that the node lacks in one request, which could never arrive in its time.
func TestANodeCatchesUpOverASlowLink(t *testing.T) {
	t.Parallel()
	w := startNetwork(t, 3, swarm...)
	leader, followers := node.Leader(t, w.nodes...)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	followers[0].Kill()
	last := flood(t, b, 250) // five seconds of the link
	w.slow.Store(followers[0])
	followers[0].Restart()
	page := retried(t, b.At(followers[0].URL), http.MethodGet, "/v1/firehose?limit=1", nil).OK()
	wire.Equal(t, "the last seq", page.List("pulses")[0].Int("seq"), last)
	followers[1].Kill() // so the leader must hear from the slow one too
	send(t, b, 1)
}
