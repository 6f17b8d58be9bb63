package api_test

import (
	"net/http"
	"runtime"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/gateway/client"
)

// passivate makes the sweeps of many minutes, until only the rounds and the scribe are awake. Every other actor ignores a Sweep.
func (n *node) passivate() {
	n.until("the actors to sleep", func(awake, _, _ int) bool {
		for _, shard := range n.Actors.ProcessRegistry.LocalPIDs.LocalPIDs {
			for id, process := range shard.Items() {
				if _, isActor := process.(*actor.ActorProcess); isActor {
					n.Actors.Root.Send(n.Actors.NewLocalPID(id), round.Sweep{})
				}
			}
		}
		return awake == 2
	})
}

func TestIdleActorsSleepAndWakeWhole(t *testing.T) {
	n := start(t, "beacons_per_entity=1")
	alice, _ := n.acquire("alice", nil), n.acquire("bob", pairs)
	reading := client.Pulse{To: "channel:lobby", Kind: "reading", IdempotencyKey: "first"}
	first := must(alice.Send(t.Context(), "alice", reading))
	n.passivate()
	if again := must(alice.Send(t.Context(), "alice", reading)); !again.Duplicate || again.Receipt.Sig != first.Receipt.Sig {
		t.Errorf("the retry got %+v", again)
	}
	reading.IdempotencyKey = "second"
	if must(alice.Send(t.Context(), "alice", reading)).Delivered != 1 {
		t.Error("the channel forgot its member, or the window its reading")
	}
	if _, err := alice.AddBeacon(t.Context(), client.Declaration{"handle": "another"}, "", ""); err == nil {
		t.Error("the entity forgot its beacon")
	}
	n.check()
}

func TestChallengesDoNotGrowTheHeap(t *testing.T) {
	const challenges = 4000
	c := must(client.New(start(t).url))
	objectsAfter := func(requests int) int {
		for range requests {
			must(0, c.Do(t.Context(), http.MethodGet, "/v1/challenge?purpose=acquire", nil, nil))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapObjects)
	}
	if before, after := objectsAfter(500), objectsAfter(challenges); after-before > challenges/2 {
		t.Errorf("%d challenges left %d objects", challenges, after-before)
	}
}
