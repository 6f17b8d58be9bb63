// Package census owns the count of each entity's open streams. Each node counts its own, and in a cluster an actor on
// the leader adds them up. Nothing is stored: a new leader is told again, and a node that falls silent is forgotten.
package census

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/actors/round"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

const (
	reportEvery = time.Second
	forgetAfter = 4 * reportEvery
)

// Census is one node's count. Any goroutine may use it.
type Census struct {
	core    *core.Core
	node    string
	reports system.Shared[map[string]int]

	mu      sync.Mutex
	open    map[string]int
	changed map[string]int // since the last report
	recent  map[string]int // in the last
	known   bool           // the leader has all the rest
}

// Start returns a core's census. Call it before the core starts.
func Start(c *core.Core) *Census {
	census := &Census{core: c, node: rand.Text(), open: map[string]int{}, changed: map[string]int{}}
	if c.Cluster != nil {
		census.reports.Run = census.report
		c.Define(kind)
		go census.keepReporting()
	}
	return census
}

// Open counts a stream against its entity until release is called, or refuses it.
func (c *Census) Open(entityID string) (release func(), err error) {
	release, open := func() { c.add(entityID, -1) }, c.add(entityID, 1)
	if limit := c.core.Limits.Get(protocol.StreamsPerEntity); c.core.Cluster != nil && open <= limit {
		var elsewhere map[string]int
		elsewhere, err = c.reports.Do()
		open += elsewhere[entityID]
	}
	if err == nil && open > c.core.Limits.Max(protocol.StreamsPerEntity) {
		err = c.core.Limits.Throttled(protocol.StreamsPerEntity, 5*time.Second)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (c *Census) add(entityID string, n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := c.open[entityID] + n
	if c.open[entityID] = open; open == 0 {
		delete(c.open, entityID)
	}
	if c.known = c.known && c.counting(); c.counting() {
		c.changed[entityID] = open
		if n < 0 {
			go c.reports.Do() //nolint:errcheck // a later report makes up for one that fails
		}
	}
	return open
}

func (c *Census) counting() bool {
	return c.core.Cluster != nil && c.core.Limits.Get(protocol.StreamsPerEntity) > 0
}

func (c *Census) keepReporting() {
	for ticks := time.Tick(reportEvery); ; {
		select {
		case <-ticks:
		case <-c.core.Stopped():
			return
		}
		c.mu.Lock()
		some := len(c.open) > 0
		c.mu.Unlock()
		if some && c.counting() {
			_, _ = c.reports.Do()
		}
	}
}

// report tells the leader what has changed here, and returns how many streams those entities have on other nodes. It
// names them in two reports running, since one that began just before Open's own may have taken the change.
func (c *Census) report() (map[string]int, error) {
	for {
		c.mu.Lock()
		step := &Report{Node: c.node, Whole: !c.known, Open: maps.Clone(c.changed)}
		if step.Whole {
			maps.Copy(step.Open, c.open)
		}
		for id := range c.recent {
			step.Open[id] = c.open[id]
		}
		c.recent, c.changed, c.known = c.changed, map[string]int{}, true
		c.mu.Unlock()
		err := c.core.Change(context.Background(), new(round.Change).Then(name, step), 0, core.Essential)
		if err == nil && !step.Unknown {
			return step.Elsewhere, nil
		}
		c.mu.Lock()
		c.known = false
		c.mu.Unlock()
		if err != nil {
			return nil, err
		}
	}
}
