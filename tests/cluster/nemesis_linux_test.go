package cluster

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

var (
	nemesisSeed  = flag.Uint64("nemesis.seed", 1, "decides the faults and their order")
	nemesisFor   = flag.Duration("nemesis.for", 0, "go on for this long; by default each kind of fault comes once")
	nemesisNodes = flag.Int("nemesis.nodes", 3, "nodes in the cluster")
)

// nemesis does one harm at a time to a cluster, and undoes it.
type nemesis struct {
	*network
	*clients
	random *rand.Rand
	pauses map[string][]time.Duration // until writes went on, after the leader was harmed
}

// fault harms a node, and returns what mends it.
type fault struct {
	name string
	harm func(n *nemesis, victim int) (mend func())
	long bool // only in a run by hand
}

func partition(name string, long bool, blocked func(f flow, victim, other int) bool) fault {
	return fault{name, func(n *nemesis, victim int) func() {
		other := (victim + 1 + n.random.IntN(len(n.nodes)-1)) % len(n.nodes)
		n.block(func(f flow) bool { return blocked(f, victim, other) })
		return func() { n.heal(n.random.IntN(2) == 0) }
	}, long}
}

func stop(name string, signal os.Signal) fault {
	return fault{name: name, harm: func(n *nemesis, victim int) func() {
		n.nodes[victim].Signal(signal)
		return func() { n.nodes[victim].Restart() }
	}}
}

var faults = []fault{
	stop("kill", syscall.SIGKILL),
	stop("restart", syscall.SIGTERM),
	{name: "freeze", harm: func(n *nemesis, victim int) func() {
		_ = syscall.Kill(n.nodes[victim].PID(), syscall.SIGSTOP)
		return func() { _ = syscall.Kill(n.nodes[victim].PID(), syscall.SIGCONT) }
	}},
	partition("isolate", false, func(f flow, victim, _ int) bool { return f.from == victim || f.to == victim }),
	partition("deafen", false, func(f flow, victim, _ int) bool { return f.to == victim }),
	partition("mute", true, func(f flow, victim, _ int) bool { return f.from == victim }),
	partition("block its calls", true, func(f flow, victim, _ int) bool { return f.caller == victim }),
	partition("cut one link", true, func(f flow, victim, other int) bool {
		return f.from+f.to == victim+other && f.from*f.to == victim*other
	}),
	{name: "kill all", long: true, harm: func(n *nemesis, _ int) func() {
		for _, victim := range n.nodes {
			victim.Kill()
		}
		for _, victim := range n.nodes {
			victim.Restart()
		}
		return func() {}
	}},
	{name: "wipe", long: true, harm: func(n *nemesis, victim int) func() {
		n.nodes[victim].Kill()
		_ = os.RemoveAll(n.nodes[victim].Data)
		return func() {
			n.nodes[victim].Restart()
			awaitVoters(n.t, n.nodes[(victim+1)%len(n.nodes)], len(n.nodes))
		}
	}},
}

// strike harms the leader or another node, and mends it once the rest have gone on without it.
func (n *nemesis) strike(f fault, probe *wire.Beacon, atLeader bool) {
	leader, others := node.Leader(n.t, n.nodes...)
	victim := leader
	if !atLeader {
		victim = others[n.random.IntN(len(others))]
	}
	began, mend := time.Now(), f.harm(n, slices.Index(n.nodes, victim))
	healthy := slices.DeleteFunc(slices.Clone(n.nodes), func(other *node.Node) bool { return other == victim })
	tries := 0
	node.Eventually(n.t, "writes to go on after "+f.name, func() bool {
		tries++
		through := probe.At(healthy[tries%len(healthy)].URL).Within(giveUp / 4)
		reply, _ := through.Try(http.MethodPost, probe.Path("/pulse"), object{"kind": "probe", "to": probe.To(), "private": true})
		// With one link cut, it may be that only the leader itself takes writes.
		return reply.Status == http.StatusOK || f.name == "cut one link" && time.Since(began) > 2*time.Second
	})
	if atLeader {
		n.pauses[f.name] = append(n.pauses[f.name], time.Since(began))
	}
	if *nemesisFor > 0 {
		pace(n.t.Context(), time.Duration(n.random.IntN(4000))*time.Millisecond)
	}
	mend()
	node.AwaitReady(n.t, n.nodes...)
	acked := n.acked.Load()
	node.Eventually(n.t, "the senders to go on", func() bool { return n.acked.Load() > acked+100 })
}

func TestNothingAcknowledgedIsLostUnderANemesis(t *testing.T) {
	t.Parallel()
	w := startNetwork(t, *nemesisNodes, "--profile", "swarm", "--limit", "pow_bits=0", "--cluster-log", "1MB")
	c := &clients{history: newHistory(), t: t, c: wire.Connect(t, w.nodes[0].URL)}
	for _, n := range w.nodes {
		c.urls = append(c.urls, n.URL)
	}
	probe := c.c.Acquire("probe", nil)
	node.Eventually(t, "an entity", func() bool { c.retarget(); return c.target.Load() != nil })

	ctx, finish := context.WithCancel(t.Context())
	var writers, readers sync.WaitGroup
	var end atomic.Int64
	end.Store(math.MaxInt64)
	t.Cleanup(func() { writers.Wait(); readers.Wait() })
	for range 3 {
		sender := c.c.Acquire("sender", nil)
		writers.Go(func() { c.pipeline(ctx, sender) })
		readers.Go(func() { c.follow(probe.APIKey, &end) })
	}
	for range 6 {
		writers.Go(func() {
			for pace(ctx, 20*time.Millisecond) {
				c.call()
			}
		})
	}
	writers.Go(func() {
		for pace(ctx, 500*time.Millisecond) {
			c.retarget()
		}
	})

	n := &nemesis{w, c, rand.New(rand.NewPCG(*nemesisSeed, 0)), map[string][]time.Duration{}}
	struck := 0
	for again := true; again; again = time.Since(c.began) < *nemesisFor {
		for _, i := range n.random.Perm(len(faults)) {
			if short := *nemesisFor == 0; !short || !faults[i].long {
				n.strike(faults[i], probe, short || n.random.IntN(3) > 0)
				struck++
			}
		}
	}
	finish()
	writers.Wait()
	logs, revisions := c.remains(w.nodes)
	end.Store(logs[0][len(logs[0])-1].Seq)
	readers.Wait()
	for _, fault := range c.judge(logs, revisions) {
		t.Error(fault)
	}
	stopAndCheck(t, w.nodes...)
	n.report(struck, len(logs[0]))
}

// remains reads each node's log, and the lineages.
func (c *clients) remains(nodes []*node.Node) (logs [][]pulse, revisions map[revision]stored) {
	for _, n := range nodes {
		var log []pulse
		for since, more := int64(0), true; more; {
			page := retried(c.t, c.c.At(n.URL), http.MethodGet, fmt.Sprint("/v1/firehose?limit=1000&since=", since), nil).OK()
			for _, p := range page.List("pulses") {
				log = append(log, pulse{p.Int("seq"), p.Str("from_handle"), p.Int("payload")})
			}
			since, more = page.Int("next_since"), page.Is("has_more", true)
		}
		logs = append(logs, log)
	}
	revisions = map[revision]stored{}
	for _, s := range c.targets {
		for _, r := range retried(c.t, c.c, http.MethodGet, s.Path("/lineage?full=1&limit=1000"), nil).OK().List("revisions") {
			revisions[revision{s.Handle, r.Int("rev")}] = stored{r.Str("hash"), r.Str("snapshot.purpose")}
		}
	}
	return logs, revisions
}

func (n *nemesis) report(struck, pulses int) {
	calls, copies := 0, 0
	for _, ops := range n.ops {
		calls += len(ops)
	}
	for _, member := range n.nodes {
		copies += strings.Count(member.Output(), "copying the data")
	}
	n.t.Logf("%d faults in %s: %d pulses, %d calls (%d with an unknown outcome), %d revisions, %d copies",
		struck, time.Since(n.began).Round(time.Second), pulses, calls, n.unsure, len(n.signed), copies)
	for _, f := range faults {
		if pauses := slices.Sorted(slices.Values(n.pauses[f.name])); len(pauses) > 0 {
			n.t.Logf("%-16s at the leader %3d times: writes went on after %s (median), %s at most",
				f.name, len(pauses), pauses[len(pauses)/2].Round(time.Millisecond), pauses[len(pauses)-1].Round(time.Millisecond))
		}
	}
}
