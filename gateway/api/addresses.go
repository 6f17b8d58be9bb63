package api

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"beacon/runtime/protocol"
	"beacon/runtime/rate"
)

// address is where a caller connects from.
type address struct {
	host    string
	network netip.Prefix // what limits count: the address, or for IPv6 its /64
	proxied bool         // the request came through a trusted proxy
}

func addressOf(ip netip.Addr) address {
	network, _ := ip.Prefix(min(64, ip.BitLen()))
	return address{host: ip.String(), network: network}
}

// addresses holds the limits that apply before anyone is identified.
type addresses struct {
	requests, acquires rates
	connections        tally[netip.Prefix]
}

// maxAddresses bounds a table of rates. Past it the table starts again, which errs towards letting callers in.
const maxAddresses = 100_000

// rates is a window for each address that has been seen within a span.
type rates struct {
	mu      sync.Mutex
	windows map[netip.Prefix]*rate.Window
	swept   time.Time
}

func (r *rates) take(from address, limits *protocol.Limits, limit protocol.Limit, span time.Duration) error {
	if limits[limit] == 0 {
		return nil
	}
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > span {
		r.swept = now
		maps.DeleteFunc(r.windows, func(_ netip.Prefix, w *rate.Window) bool { return w.Count(now, span) == 0 })
	}
	if r.windows[from.network] == nil {
		if r.windows == nil || len(r.windows) >= maxAddresses {
			r.windows = map[netip.Prefix]*rate.Window{}
		}
		r.windows[from.network] = new(rate.Window)
	}
	if wait, fits := r.windows[from.network].Take(now, limits[limit], span); !fits {
		return limits.Throttled(limit, wait)
	}
	return nil
}

func (r *rates) giveBack(from address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.windows[from.network]; w != nil {
		w.Return()
	}
}

func (s *Server) chargeRequest(from address) error {
	return s.addresses.requests.take(from, s.Limits, protocol.RequestsPerMinPerAddress, time.Minute)
}

// tally counts what is open, by whose it is.
type tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

func (t *tally[K]) add(key K, n int) (open int) {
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

// openStream counts a stream against its entity until release is called.
func (s *Server) openStream(who *caller) (release func(), err error) {
	release = func() { s.open.add(who.EntityID, -1) }
	if s.open.add(who.EntityID, 1) > s.Limits.Max(protocol.StreamsPerEntity) {
		release()
		s.RateLimited(who.EntityID)
		return nil, s.Limits.Throttled(protocol.StreamsPerEntity, 5*time.Second)
	}
	return release, nil
}
