package cluster

import (
	"net/http"
	"testing"

	"beacon/tests/wire"
)

// For a moment raft still calls this node the leader. From where it stands, the others may have elected another and
// gone on writing.
func TestALeaderAnswersNoReadWithoutHearingFromAMajority(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	followers[0].Kill()
	retried(t, b.Client, http.MethodGet, b.Path(""), nil).OK()
	followers[1].Kill()
	b.Get(b.Path("")).Refused(http.StatusServiceUnavailable, "unavailable")
}
