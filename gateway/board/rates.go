package board

import (
	"sync/atomic"
	"time"

	"beacon/gateway/edge"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// gate counts what is in progress.
type gate struct{ open atomic.Int64 }

// enter reports whether there was room. If so, the caller must leave.
func (g *gate) enter(most int) bool {
	if g.open.Add(1) > int64(most) {
		g.leave()
		return false
	}
	return true
}

func (g *gate) leave() { g.open.Add(-1) }

var errBusy = board.Busy.Errorf("the board has too many requests in progress").After(time.Second)

// readerRates admits the reads of private read grants.
type readerRates struct {
	edge.Buckets[string]
	reading gate
}

// admit scales the limit for one grant: twice that for an owner, and ten times for all. A room has one owner, so the
// owner's rate is also the room's.
func (r *readerRates) admit(grant *board.Grant, limits *protocol.Limits) (leave func(), err error) {
	perMinute := limits.Get(protocol.BoardPrivateReadsPerMin)
	if perMinute == 0 {
		return func() {}, nil
	}
	take := func(key string, times, burst int) bool {
		return r.Take(key, float64(times*perMinute)/60, max(1, burst*perMinute/60))
	}
	if take("grant "+grant.ID, 1, 10) && take("owner "+grant.Account, 2, 20) && take("all", 10, 60) && r.reading.enter(2) {
		return r.reading.leave, nil
	}
	return nil, board.PrivateReadRateLimited.Errorf("too many private reads; this says nothing about the grant").After(time.Second)
}
