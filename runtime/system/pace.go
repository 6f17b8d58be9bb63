package system

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap double between collections. That suits a node badly at both ends: a busy one with a small heap collects
// thirty times a second, and a large heap is mostly Badger's buffers, which cost nothing to scan.

const (
	paceEvery                   = 250 * time.Millisecond
	leastHeadroom, busyHeadroom = 32 << 20, 192 << 20
)

// Tune sets what the operator has not of GOMAXPROCS and GOGC. It returns when ctx ends.
func Tune(ctx context.Context) {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread that waits for the disk keeps its share of the scheduler for a while.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var before uint64
	for percent, ticks := 100, time.Tick(paceEvery); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		metrics.Read(samples)
		allocated := samples[2].Value.Uint64()
		// Setting it stops the world, so a small change is not worth making.
		if next := gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64(), allocated-before); max(next, percent) > min(next, percent)*5/4 {
			percent = next
			debug.SetGCPercent(percent)
		}
		before = allocated
	}
}

// gcPercent leaves room for as much as a collection has to scan, or as was allocated lately.
func gcPercent(live, scanned, lately uint64) int {
	live = max(live, leastHeadroom)
	return int(100 * max(leastHeadroom, live/4, scanned, min(lately, busyHeadroom)) / live)
}
