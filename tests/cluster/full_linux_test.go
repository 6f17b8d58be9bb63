package cluster

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestAFullNodeGivesUpTheLeadershipAndTheLog(t *testing.T) {
	t.Parallel()
	disk, secrets, peers := node.SmallDisk(t), node.Secrets(t), addresses(t, 3)
	flags := func(i int) []string {
		return append(node.MemberFlags(secrets, peers[i], peers), "--profile", "swarm", "--min-free", "16MB")
	}
	full, others := node.StartIn(t, filepath.Join(disk, "data"), flags(0)...), []*node.Node{node.Start(t, flags(1)...), node.Start(t, flags(2)...)}
	node.AwaitReady(t, full, others[0], others[1])
	operate(t, full, "cluster", "transfer", peers[0])
	node.Leader(t, full)
	b := wire.Connect(t, full.URL).Acquire("alice", nil).Via(others[0].URL)

	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 36<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	node.Eventually(t, "the node to withdraw", func() bool { return strings.Contains(full.Output(), "is out of the cluster") })
	wantSaid(t, b.At(full.URL).Get("/readyz").Body, "--min-free")
	wantSaid(t, full.Output(), "handed the leadership over")
	kept := send(t, b, 1)
	b.Via(full.URL).Pulse(object{"kind": "late"}).Refused(http.StatusServiceUnavailable, "unavailable")
	for _, member := range operate(t, others[0], "cluster", "status").List("members") {
		if member.Is("address", peers[0]) && member.Int("lag") == 0 {
			t.Errorf("it took the log: %s", member)
		}
	}

	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
	wire.Equal(t, "its pulses", firehose(t, b.Client, full), []any{kept})
}
