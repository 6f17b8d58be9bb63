package system

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets a heap double between collections. That suits a node badly at both ends: a busy one with a small heap collects
// thirty times a second, and a large heap is mostly Badger's buffers, which cost nothing to scan.

const (
	// A busy node may fill busyHeadroom between collections, but not for longer than busyTime.
	leastHeadroom, busyHeadroom = 32 << 20, 192 << 20
	busyTime                    = 250 * time.Millisecond
)

// Tune sets what the operator has not of GOMAXPROCS and GOGC, for the life of the process.
func Tune() {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread that waits for the disk keeps its share of the scheduler for a while.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	if os.Getenv("GOGC") == "" {
		pace{percent: 100, at: time.Now()}.await()
	}
}

// pace is how things stood at a collection.
type pace struct {
	percent   int
	allocated uint64
	at        time.Time
}

// await has the next collection call adjust, so an idle node needs no timer.
func (p pace) await() { runtime.AddCleanup(new(*int), pace.adjust, p) }

func (p pace) adjust() {
	if time.Since(p.at) < busyTime { // a short burst, such as a start, is not being busy
		p.await()
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	next := pace{p.percent, samples[2].Value.Uint64(), time.Now()}
	lately := float64(next.allocated-p.allocated) * busyTime.Seconds() / next.at.Sub(p.at).Seconds()
	// Setting it stops the world, so a small change is not worth making.
	if percent := gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64(), uint64(lately)); max(percent, p.percent) > min(percent, p.percent)*5/4 {
		next.percent = percent
		debug.SetGCPercent(percent)
	}
	next.await()
}

// gcPercent leaves room for as much as a collection has to scan, or as was allocated lately.
func gcPercent(live, scanned, lately uint64) int {
	live = max(live, leastHeadroom)
	return int(100 * max(leastHeadroom, live/4, scanned, min(lately, busyHeadroom)) / live)
}
