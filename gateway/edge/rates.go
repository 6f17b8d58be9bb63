package edge

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	bucket "golang.org/x/time/rate"

	"beacon/runtime/protocol"
	"beacon/runtime/rate"
)

// maxRows bounds a table. Past it the table starts again, which errs towards letting callers in.
const maxRows = 100_000

// table has a row for each caller that has lately been counted.
type table[K comparable, Row any] struct {
	mu    sync.Mutex
	rows  map[K]*Row
	swept time.Time
}

// row returns a caller's row, and once a minute drops all that are as good as new. Its caller holds the lock.
func (t *table[K, Row]) row(key K, now time.Time, asNew func(*Row) bool) *Row {
	if now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.rows, func(_ K, row *Row) bool { return asNew(row) })
	}
	if t.rows[key] == nil {
		if t.rows == nil || len(t.rows) >= maxRows {
			t.rows = map[K]*Row{}
		}
		t.rows[key] = new(Row)
	}
	return t.rows[key]
}

// Rates is a window for each address.
type Rates struct {
	table[netip.Prefix, rate.Window]
}

// Take counts a request against a limit, or returns its refusal.
func (r *Rates) Take(from Address, limits *protocol.Limits, limit protocol.Limit, span time.Duration) error {
	if limits.Get(limit) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	window := r.row(from.Network, now, func(w *rate.Window) bool { return w.Count(now, span) == 0 })
	if wait, fits := window.Take(now, limits.Get(limit), span); !fits {
		return limits.Throttled(limit, wait)
	}
	return nil
}

// GiveBack undoes a Take.
func (r *Rates) GiveBack(from Address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.rows[from.Network]; w != nil {
		w.Return()
	}
}

// Buckets is a token bucket for each key, for a rate that is stated with a burst.
type Buckets[K comparable] struct{ table[K, bucket.Limiter] }

// Take reports whether there is a token. A rate of 0 is no limit.
func (b *Buckets[K]) Take(key K, perSecond float64, burst int) bool {
	if perSecond == 0 {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	limiter := b.row(key, now, func(l *bucket.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	if limiter.Limit() != bucket.Limit(perSecond) || limiter.Burst() != burst {
		limiter = bucket.NewLimiter(bucket.Limit(perSecond), burst)
		b.rows[key] = limiter
	}
	return limiter.AllowN(now, 1)
}
