package load

import (
	"math"
	"sync/atomic"
	"time"
)

// receiving is one subscriber's part in a run.
type receiving struct {
	Subscriber
	run   *run
	cycle int
	got   []atomic.Int64 // by sender
	next  []int          // by sender, the position in its cycle that should come

	disordered int
	seen       int
	latency    Histogram
	last       time.Duration
}

// At full rate, reading the clock would be a large part of the cost of a delivery, so after the first few it is
// read for a sample. The period is prime so as not to keep step with a batch.
const (
	timedFirst = 2000
	timedOneIn = 17
)

func (r *run) newReceiving(subscriber Subscriber) *receiving {
	return &receiving{Subscriber: subscriber, run: r, cycle: r.cycle(), got: make([]atomic.Int64, r.Senders), next: make([]int, r.Senders)}
}

func (s *receiving) visit(text []byte) {
	for number, rest, found := nextNumber(text); found; number, rest, found = nextNumber(rest) {
		sender, position := number/s.cycle, number%s.cycle
		if sender >= len(s.got) {
			s.disordered++
			continue
		}
		if position != s.next[sender] && !s.run.Unordered {
			s.disordered++
		}
		if s.next[sender] = position + 1; position+1 == s.cycle {
			s.next[sender] = 0
		}
		if s.seen++; s.seen <= timedFirst || s.run.Rate > 0 {
			s.time(sender, position, 1)
		} else if s.seen%timedOneIn == 0 {
			s.time(sender, position, timedOneIn)
		}
		s.got[sender].Add(1)
	}
}

func (s *receiving) time(sender, position, weight int) {
	if s.last = s.run.now(); s.run.stored == 0 {
		s.latency.Add(s.last-time.Duration(s.run.senders[sender].sentAt[position].Load()), weight)
	}
}

func (s *receiving) total() (n int) {
	for i := range s.got {
		n += int(s.got[i].Load())
	}
	return n
}

// horizon is how many pulses a sender may have sent, given how far its subscribers have got.
func (r *run) horizon(sender int) int {
	horizon, lead := math.MaxInt, r.lead()
	for _, s := range r.receivers {
		horizon = min(horizon, int(s.got[sender].Load())+lead)
	}
	return horizon
}
