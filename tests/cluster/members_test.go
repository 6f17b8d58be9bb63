package cluster

import (
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// flood sends pulses that do not compress, of about 40 KB each, and returns the last one's seq.
func flood(t *testing.T, b *wire.Beacon, pulses int) int64 {
	t.Helper()
	var last wire.Value
	for range pulses / 10 {
		var batch []object
		for range 10 {
			var text strings.Builder
			for text.Len() < 40_000 {
				text.WriteString(rand.Text())
			}
			batch = append(batch, object{"kind": "bulk", "payload": text.String(), "idempotency_key": rand.Text()})
		}
		last = retried(t, b.Client, http.MethodPost, b.Path("/pulses"), object{"pulses": batch}).OK().List("results")[9]
	}
	return last.Int("seq")
}

func ids(pulses []wire.Value) []wire.Value { return wire.Pluck(pulses, "id") }

func TestANodeIsAddedWhileWritesGoOnAndAnotherRemoved(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, followers[0].URL).Acquire("alice", object{"purpose": "findable"})
	flood(t, b, 50)
	at := node.FreeAddress(t)
	wantSaid(t, admin(t, followers[0], "cluster", "add", at).Stderr, "must be running")
	fourth := node.Start(t, append(node.MemberFlags(leader.Flag("--cluster-secrets"), at, []string{at, address(leader), address(followers[0])}), swarm...)...)
	node.Eventually(t, "the new node to say what it needs", func() bool { return strings.Contains(b.At(fourth.URL).Get("/readyz").Body, "cluster add "+at) })
	operate(t, followers[0], "cluster", "add", strings.ToUpper(at))
	for n := 0; !fourth.Ready(); n++ {
		send(t, b, n)
	}
	awaitVoters(t, fourth, 4)
	wire.Equal(t, "its pulses", ids(firehose(t, b.Client, fourth)), ids(firehose(t, b.Client, leader)))
	b.At(fourth.URL).Get("/v1/discover?q=findable").OK().Want("beacons.0.handle", b.Handle)

	operate(t, followers[0], "cluster", "transfer", at)
	if now, _ := node.Leader(t, fourth, leader); now != fourth {
		t.Error("the leadership did not move")
	}
	operate(t, followers[0], "cluster", "remove", at)
	awaitVoters(t, leader, 3)
	node.Eventually(t, "the removed node to stop serving", func() bool { return !fourth.Ready() })
	send(t, b, 0)
	wantSaid(t, admin(t, leader, "cluster", "remove", at).Stderr, "no member has the address")
	followers[1].Kill()
	node.Eventually(t, "a removal that would stop the cluster to be refused", func() bool {
		return strings.Contains(admin(t, leader, "cluster", "transfer", address(followers[1])).Stderr, "only a node that")
	})
	wantSaid(t, admin(t, leader, "cluster", "remove", address(followers[0])).Stderr, "would stop")
}

func TestANodeThatMissedACutLogGetsACopyAndRetentionHoldsEverywhere(t *testing.T) {
	t.Parallel()
	leader, followers := start(t, "--cluster-log", "200KB", "--retain-bytes", "1MB")
	away := followers[1]
	b := wire.Connect(t, leader.URL).Acquire("alice", object{"channels": []string{"lobby"}})
	early := flood(t, b, 10)
	firehose(t, b.Client, away)
	away.Signal(syscall.SIGTERM)
	copies := strings.Count(leader.Output()+followers[0].Output(), "copying the data")

	b.Reshape(object{"channels": []string{"elsewhere"}}).OK() // a key that the copy must delete
	// The log is cut by entries, and is pinned for a while after the founding's copies.
	leader.Signal(syscall.SIGTERM)
	leader.Restart()
	node.AwaitReady(t, leader, followers[0])
	b.HangUp()
	for range 4 {
		snapshots := func() []string {
			names, _ := filepath.Glob(filepath.Join(followers[0].Data, "raft", "snapshots", "*"))
			more, _ := filepath.Glob(filepath.Join(leader.Data, "raft", "snapshots", "*"))
			return append(names, more...)
		}
		before := snapshots()
		flood(t, b, 10)
		node.Eventually(t, "snapshots", func() bool {
			send(t, b, 0)
			return !slices.ContainsFunc(snapshots(), func(name string) bool { return slices.Contains(before, name) })
		})
	}
	node.Eventually(t, "retention", func() bool {
		page := b.Get("/v1/firehose?since=0&limit=1").OK()
		return page.Has("gap") && page.Int("gap.to") >= early
	})
	removed := send(t, b, 1).Str("id")
	operate(t, followers[0], "pulse", "remove", removed)

	away.Restart()
	node.Eventually(t, "the same pulses", func() bool {
		return wire.Canonical(firehose(t, b.Client, away)) == wire.Canonical(firehose(t, b.Client, leader))
	})
	b.At(away.URL).Get("/v1/pulses/"+removed+"/trace").OK().Want("pulse.kind", "removed")
	if strings.Count(leader.Output()+followers[0].Output(), "copying the data") == copies {
		t.Error("the log was not cut")
	}
	stopAndCheck(t, away)
}

func wipe(t *testing.T, n *node.Node) {
	t.Helper()
	n.Kill()
	if err := os.RemoveAll(n.Data); err != nil {
		t.Fatal(err)
	}
	n.Restart()
}

func TestWipedNodesFoundNothingAndRejoinAsNewOnes(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	wipe(t, followers[0])
	awaitVoters(t, leader, 3)
	node.AwaitReady(t, followers[0])

	// Only these two have the pulse. If the wiped one could vote, it and the third would elect a leader without it.
	followers[1].Kill()
	kept := send(t, b, 1)
	leader.Kill()
	wipe(t, followers[0])
	followers[1].Restart()
	node.Eventually(t, "the wiped node to wait", func() bool { return strings.Contains(b.At(followers[0].URL).Get("/readyz").Body, "waits to be called") })
	wantSaid(t, admin(t, followers[1], "cluster", "status").Stdout, "its data was wiped")
	// This waits for a leader for much longer than an election takes.
	wantSaid(t, admin(t, followers[1], "cluster", "transfer").Stderr, "no leader")

	leader.Restart()
	awaitVoters(t, leader, 3)
	for _, n := range append(followers, leader) {
		b.HangUp()
		wire.Equal(t, "the pulses", firehose(t, b.Client, n), []any{kept})
	}

	leader.Kill()
	wipe(t, followers[0])
	wipe(t, followers[1])
	for _, n := range followers {
		node.Eventually(t, "two wiped nodes to wait for the third", func() bool {
			return strings.Contains(b.At(n.URL).Get("/readyz").Body, "needs all its nodes, and there is no answer from "+address(leader)+`"`)
		})
	}
}

func TestANodeWipedAgainWhileItJoinsStillGetsItsVote(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	kept := send(t, b, 1)
	wipe(t, followers[0])
	node.Eventually(t, "the first heir to be added", func() bool { return strings.Contains(leader.Output()+followers[1].Output(), "adding a node") })
	wipe(t, followers[0])
	awaitVoters(t, leader, 3)
	leader.Kill()
	wire.Equal(t, "the pulses", firehose(t, b.Client, followers[0]), []any{kept})
}

func TestFiveNodesOutliveTwo(t *testing.T) {
	t.Parallel()
	leader, rest := node.Leader(t, node.StartCluster(t, 5, swarm...)...)
	b := wire.Connect(t, rest[3].URL).Acquire("alice", nil)
	before := send(t, b, 1)
	leader.Kill()
	rest[0].Kill()
	after := send(t, b, 2)
	wire.Equal(t, "the pulses", firehose(t, b.Client, rest[1]), []any{before, after})
	rest[1].Kill()
	b.Pulse(object{"kind": "count"}).Refused(http.StatusServiceUnavailable, "unavailable")
}
