package check

import (
	"fmt"
	"math"
	"strings"

	"beacon/persistence/hitsstore"
	"beacon/runtime/hits"
)

func (c *checker) hits() {
	c.read("a site key", hitsstore.ScanKeys(c.view, "", func(hash string, key hits.Key) {
		if len(key.ID) != hits.KeyIDLength || !strings.HasPrefix(hash, key.ID) || len(key.Hosts) == 0 {
			c.problem("site key %q: it has no hosts, or another id", key.ID)
		}
	}))
	logged, oldest := map[hitsstore.SiteDay]hits.Counts{}, uint64(math.MaxUint64)
	if !c.read("a block of hits", hitsstore.ScanBlocks(c.view, 0, "", func(seq uint64, b *hitsstore.Block) bool {
		day := hitsstore.SiteDay{Site: b.Site, Day: b.Day}
		counts := logged[day]
		c.Hits += len(b.Hits)
		for i := range b.Hits {
			counts[b.Hits[i].State]++
		}
		logged[day], oldest = counts, min(oldest, seq)
		return true
	})) {
		return
	}
	c.read("the totals of hits", hitsstore.ScanDays(c.view, hits.Query{Until: math.MaxInt64}, func(day hitsstore.SiteDay, head hitsstore.Head) error {
		c.hitTotals(day, logged[day], oldest <= head.Opened)
		delete(logged, day)
		return nil
	}))
	for day := range logged {
		c.problem("the hits of %s on %s have no totals", day.Site, day.Day)
	}
}

// hitTotals holds a day against its hits. Unless those are whole, retention has cut some, and the totals may be larger.
func (c *checker) hitTotals(day hitsstore.SiteDay, logged hits.Counts, whole bool) {
	of := fmt.Sprintf("the totals of %s on %s", day.Site, day.Day)
	ledger, err := hitsstore.LoadLedger(c.view, day)
	if !c.read(of, err) {
		return
	}
	total := ledger.Tally().Sources.Total()
	agree := total == ledger.Tally().Paths.Total() && total.Sum() > 0 && (!whole || total == logged)
	for state := range total {
		agree = agree && total[state] >= logged[state]
	}
	if !agree {
		c.problem("%s are not what its hits add up to", of)
	}
}
