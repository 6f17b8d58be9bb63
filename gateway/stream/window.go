package stream

import (
	"context"
	"sync"
	"sync/atomic"
)

// A request is held in memory until its reply is written, so a client that does not read is not read from either. Each
// connection may always have windowFloor bytes unanswered, and up to windowBytes while all together have under
// sharedBytes.
const (
	slotBytes   = 2 << 10 // the least that a request counts for
	windowFloor = 32 << 10
	windowBytes = 8 << 20
	sharedBytes = 128 << 20
)

// window counts one connection's unanswered bytes.
type window struct {
	shared *atomic.Int64
	freed  chan struct{}
	pause  func() // if set, called before waiting

	mu     sync.Mutex
	held   int64
	closed bool
}

// acquire waits for room, and returns false if ctx ends first.
func (w *window) acquire(ctx context.Context, cost int64) bool {
	for ctx.Err() == nil {
		w.mu.Lock()
		fits := !w.closed && (w.held < windowFloor || w.held+cost <= windowBytes && w.shared.Load() < sharedBytes)
		if fits {
			w.held += cost
			w.shared.Add(cost)
		}
		w.mu.Unlock()
		if fits {
			return true
		}
		if w.pause != nil {
			w.pause()
		}
		select {
		case <-w.freed:
		case <-ctx.Done():
		}
	}
	return false
}

// add counts what is in memory already, so it does not wait.
func (w *window) add(cost int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.held += cost
		w.shared.Add(cost)
	}
}

func (w *window) release(cost int64) {
	if cost == 0 {
		return
	}
	w.mu.Lock()
	w.held -= cost
	w.shared.Add(-cost)
	w.mu.Unlock()
	select {
	case w.freed <- struct{}{}:
	default:
	}
}

// close gives back what will now never be answered.
func (w *window) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shared.Add(-w.held)
	w.held, w.closed = 0, true
}
