package auditor

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"
)

// In each period rejections and anonymous reads get so many entries, and one source a quarter of them. The rest are
// summed for a summaryPeriod at a time, and the largest namedSums of those say whose they are.
const (
	period           = 10 * time.Minute
	rejectionEntries = 2000
	readEntries      = 20_000
	summaryPeriod    = time.Minute
	namedSums        = 20
	maxSums          = 10_000
)

// sourceOf is the address, or for IPv6 its /64, all of which one caller may hold.
func sourceOf(address string) netip.Prefix {
	ip, _ := netip.ParseAddr(address)
	source, _ := ip.Prefix(min(64, ip.BitLen()))
	return source
}

// allowance counts the entries that have been given in this period.
type allowance struct {
	began    time.Time
	used     int
	bySource map[netip.Prefix]int
}

func (a *allowance) take(address string, now time.Time, entries int) bool {
	if now.Sub(a.began) > period {
		*a = allowance{began: now, bySource: map[netip.Prefix]int{}}
	}
	source := sourceOf(address)
	if a.used >= entries || a.bySource[source] >= entries/4 {
		return false
	}
	a.used++
	a.bySource[source]++
	return true
}

// excess sums the requests that got no entry.
type excess map[sumKey]sum

type sumKey struct {
	source          netip.Prefix
	entity, outcome string
}

type sum struct {
	Request
	count int
}

const further = "further requests"

func (e *excess) count(r Request) {
	if *e == nil {
		*e = excess{}
	}
	key := sumKey{sourceOf(r.Address), r.Entity, r.Outcome}
	if _, known := (*e)[key]; !known && len(*e) >= maxSums {
		key, r.Address = sumKey{outcome: r.Outcome}, ""
	}
	(*e)[key] = sum{Request{Entity: key.entity, Address: r.Address, Action: further, Outcome: r.Outcome}, (*e)[key].count + 1}
}

// drain returns the largest sums, then the rest by outcome alone, and starts again.
func (e *excess) drain() []sum {
	sums := slices.SortedFunc(maps.Values(*e), func(a, b sum) int { return cmp.Compare(b.count, a.count) })
	*e = nil
	named, rest := min(len(sums), namedSums), map[string]int{}
	for _, small := range sums[named:] {
		rest[small.Outcome] += small.count
	}
	sums = sums[:named]
	for outcome, count := range rest {
		sums = append(sums, sum{Request{Action: further, Outcome: outcome}, count})
	}
	return sums
}
