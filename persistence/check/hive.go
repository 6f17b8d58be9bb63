package check

import (
	"fmt"

	"beacon/persistence/hivestore"
	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

func (c *checker) hive() {
	view := hivestore.View{View: c.view}
	for r := range view.After(0) {
		c.Events++
		c.hiveEvent(r, false)
	}
	for r := range view.Kept() {
		c.hiveEvent(r, true)
	}
	if stored := view.IndexSize(); stored != c.implied[store.HiveIndex] {
		c.problem("there are %d hive index entries where the data calls for %d", stored, c.implied[store.HiveIndex])
	}
	hive.Audit(view, c.problem)
}

// hiveEvent looks for an event's index entries. Those of one that can be replaced go with its kept copy.
func (c *checker) hiveEvent(r *hivestore.Record, kept bool) {
	of := fmt.Sprintf("the hive event at %d", r.Seq)
	if e, err := nostr.ParseSigned(r.JSON); c.read(of, err) && kept == (e.Address() != "") {
		c.expect(of, "an index entry", r.Findable()...)
	}
	c.progress(c.Report)
}
