package rate

import (
	"math/rand/v2"
	"testing"
	"time"
)

// The plain twin is the list of every event. A window may free a place one step late, and never early.
func TestWindowAgainstAListOfEvents(t *testing.T) {
	const span = time.Minute
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var w Window
		var events []time.Time
		within := func(now time.Time, span time.Duration) (n int) {
			for i := len(events) - 1; i >= 0 && now.Sub(events[i]) < span; i-- {
				n++
			}
			return n
		}
		now, limit := time.Unix(0, 0), 1+random.IntN(300)
		for range 2000 {
			now = now.Add(time.Duration(random.Int64N(int64(span) / int64(limit))))
			wait, ok := w.Take(now, limit, span)
			if ok && within(now, span) >= limit || !ok && within(now, span+span/steps) < limit || len(w.entries) > steps+2 {
				t.Fatalf("limit %d: took=%v with %d in the span and %d entries", limit, ok, within(now, span), len(w.entries))
			}
			if !ok && random.IntN(4) == 0 {
				now = now.Add(wait)
				if _, ok = w.Take(now, limit, span); !ok {
					t.Fatal("there was no room after the wait that it asked for")
				}
			}
			if ok && random.IntN(5) == 0 {
				w.Return()
			} else if ok {
				events = append(events, now)
			}
		}
	}
}
