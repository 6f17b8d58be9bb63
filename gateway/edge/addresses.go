package edge

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"beacon/runtime/protocol"
	"beacon/runtime/rate"
)

// maxAddresses bounds a table of rates. Past it the table starts again, which errs towards letting callers in.
const maxAddresses = 100_000

// Rates is a window for each address that has been seen within a span.
type Rates struct {
	mu      sync.Mutex
	windows map[netip.Prefix]*rate.Window
	swept   time.Time
}

// Take counts a request against a limit, or returns its refusal.
func (r *Rates) Take(from Address, limits *protocol.Limits, limit protocol.Limit, span time.Duration) error {
	if limits.Get(limit) == 0 {
		return nil
	}
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > span {
		r.swept = now
		maps.DeleteFunc(r.windows, func(_ netip.Prefix, w *rate.Window) bool { return w.Count(now, span) == 0 })
	}
	if r.windows[from.Network] == nil {
		if r.windows == nil || len(r.windows) >= maxAddresses {
			r.windows = map[netip.Prefix]*rate.Window{}
		}
		r.windows[from.Network] = new(rate.Window)
	}
	if wait, fits := r.windows[from.Network].Take(now, limits.Get(limit), span); !fits {
		return limits.Throttled(limit, wait)
	}
	return nil
}

// GiveBack undoes a Take.
func (r *Rates) GiveBack(from Address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.windows[from.Network]; w != nil {
		w.Return()
	}
}

// Tally counts what is open, by whose it is.
type Tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

// Add changes a count, and returns it.
func (t *Tally[K]) Add(key K, n int) (open int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[K]int{}
	}
	open = t.counts[key] + n
	if t.counts[key] = open; open == 0 {
		delete(t.counts, key)
	}
	return open
}
