// Package rate counts events in a sliding span of time. It takes the time as an argument and holds no lock.
package rate

import "time"

// steps bounds a window's memory: events closer together than span/steps share an entry.
const steps = 120

// Window allows at most a given number of events in any span. The zero value is empty.
type Window struct {
	entries []entry // oldest first
	total   int
}

// entry is a run of events, all held until the last of them leaves the span.
type entry struct {
	first, last time.Time
	count       int
}

// Take counts one event if fewer than limit are in the span, and otherwise says how long until there is room.
// A limit of 0 allows everything.
func (w *Window) Take(now time.Time, limit int, span time.Duration) (wait time.Duration, ok bool) {
	return w.TakeMany(1, now, limit, span)
}

// TakeMany is Take for something that counts as several events. It needs room only for the first.
func (w *Window) TakeMany(events int, now time.Time, limit int, span time.Duration) (wait time.Duration, ok bool) {
	if limit == 0 {
		return 0, true
	}
	if excess := w.Count(now, span) - limit; excess >= 0 {
		for _, e := range w.entries {
			if excess -= e.count; excess < 0 {
				return e.last.Add(span).Sub(now), false
			}
		}
	}
	if n := len(w.entries); n == 0 || now.Sub(w.entries[n-1].first) >= span/steps {
		w.entries = append(w.entries, entry{first: now})
	}
	newest := &w.entries[len(w.entries)-1]
	newest.last = now
	newest.count += events
	w.total += events
	return 0, true
}

// Return takes back the newest event, for a request that was refused after all.
func (w *Window) Return() {
	if n := len(w.entries); n > 0 {
		w.total--
		if w.entries[n-1].count--; w.entries[n-1].count == 0 {
			w.entries = w.entries[:n-1]
		}
	}
}

// Count returns the events in the span that ends now.
func (w *Window) Count(now time.Time, span time.Duration) int {
	for len(w.entries) > 0 && now.Sub(w.entries[0].last) >= span {
		w.total -= w.entries[0].count
		w.entries = w.entries[1:]
	}
	return w.total
}
