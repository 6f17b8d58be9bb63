package processor

import (
	"math"
	"slices"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// throttleGrains bounds a throttle's memory. Up to this max it remembers when each signal passed. Above it, the span
// is cut into this many grains, and the signals of one grain all count from the last of them. That can free a place
// up to a grain late, and never frees one early.
const throttleGrains = 64

// throttle drops what would be more than max in any span.
type throttle struct {
	memory      int
	max         int
	span, grain protocol.Time // in milliseconds
}

// passes is what a throttle let through in the span before its latest pass.
type passes struct {
	bursts []burst // oldest first
	total  int     // of their counts
}

type burst struct {
	at    protocol.Time
	count int
}

func compileThrottle(f field) *throttle {
	f.only("op", "max", "per_seconds")
	s := &throttle{memory: f.nextMemory(), max: f.member("max").countWithin(protocol.ThrottleMax), grain: 1}
	per := f.member("per_seconds")
	seconds, _ := canon.Number(per.raw)
	if seconds <= 0 || seconds > maxCount/1000 {
		per.refuse("must be a number above 0, and at most 10^9")
	}
	// Going by way of microseconds keeps 1.1 seconds, which a float holds as a little more, at 1100 ms.
	s.span = protocol.Time(max(1, math.Ceil(math.Round(seconds*1e6)/1e3)))
	if s.max > throttleGrains {
		s.grain = (s.span + throttleGrains - 1) / throttleGrains
	}
	return s
}

func (s *throttle) apply(r *run) {
	p, now := r.state[s.memory].(*passes), r.in.Now
	if n := len(p.bursts); n > 0 {
		now = max(now, p.bursts[n-1].at) // a clock that steps back must not unsort them
	}
	expired := 0
	for ; expired < len(p.bursts) && now-p.bursts[expired].at >= s.span; expired++ {
		p.total -= p.bursts[expired].count
	}
	p.bursts = slices.Delete(p.bursts, 0, expired)
	if p.total >= s.max { // so nothing expired, and nothing has changed
		r.out.Dropped = true
		return
	}
	if n := len(p.bursts); n > 0 && p.bursts[n-1].at/s.grain == now/s.grain {
		p.bursts[n-1] = burst{now, p.bursts[n-1].count + 1}
	} else {
		p.bursts = append(p.bursts, burst{now, 1})
	}
	p.total++
	r.out.StateChanged = true
}
