// Package overload offers the built binary far more than it can take.
package overload

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

var full = flag.Bool("full", false, "flood a node with default limits for 30 s, with 1,000 stalled readers")

func TestMain(m *testing.M) { node.Main(m) }

// scale is the size of a run. Its HTTP callers together hold out over ten times inflight_bytes.
type scale struct {
	inflight, memory          int // in MiB
	readers, callers, batches int
	sockets                   int // of each kind
	lasts                     time.Duration
}

func TestAFloodedNodeShedsStaysSmallServesTheModestAndRecovers(t *testing.T) {
	size := scale{inflight: 1, memory: 1024, readers: 50, callers: 40, batches: 400, sockets: 2, lasts: 2 * time.Second}
	if *full {
		size = scale{inflight: 64, memory: 1024, readers: 1000, callers: 1000, batches: 800, sockets: 40, lasts: 30 * time.Second}
	}
	t.Setenv("GOMEMLIMIT", fmt.Sprint(size.memory, "MiB"))
	n := node.Start(t, "--profile", "swarm", "--limit", fmt.Sprint("inflight_bytes=", size.inflight<<20))
	c := wire.Connect(t, n.URL)
	flooder, modest := c.Acquire("flooder", nil), c.Acquire("modest", nil)
	inbox := modest.Stream(modest.Path("/inbox?stream=1"))

	f := startFlood(t, flooder, size)
	var peak memory
	var served int
	var slowest time.Duration
	pace := time.NewTicker(50 * time.Millisecond)
	defer pace.Stop()
	f.Go(func() { peak = watchMemory(f.ctx, n.PID()) })
	for began := time.Now(); time.Since(began) < size.lasts || f.shed.Load() == 0; <-pace.C {
		asked := time.Now()
		modest.Pulse(wire.Object{"to": modest.To(), "kind": "modest", "payload": served, "private": true}).OK()
		inbox.Pulse().Want("payload", served)
		served, slowest = served+1, max(slowest, time.Since(asked))
		if time.Since(began) > size.lasts+node.Patience {
			t.Fatal("nothing was shed")
		}
	}
	f.stop()

	t.Logf("HTTP: %d accepted (%d MiB), %d shed (%d MiB), %d cut off; sockets took %d MiB", f.accepted.Load(),
		f.acceptedBytes.Load()>>20, f.shed.Load(), f.shedBytes.Load()>>20, f.cut.Load(), f.socketBytes.Load()>>20)
	t.Logf("the modest entity: %d pulses, the slowest in %s; peak memory: %+v MiB", served, slowest, peak)
	if peak.anonymous > size.memory && !raced() {
		t.Errorf("the node took %d MiB", peak.anonymous)
	}
	node.Eventually(t, "room for a large batch", func() bool {
		return flooder.Post(flooder.Path("/pulses"), wire.Raw(`{"pulses":`+list(large, 15)+`}`)).Status == http.StatusOK
	})
	flooder.Socket().Ask(wire.Raw(socketBatch(flooder, large, 15))).Want("type", "ack")
	if strings.Contains(n.Output(), "ERROR") {
		t.Errorf("the node said:\n%.2000s", n.Output())
	}
}
