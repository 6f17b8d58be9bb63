package auditor

import (
	"fmt"
	"testing"
	"time"
)

func TestAFlooderIsNamedAfterOthersSpentTheAllowance(t *testing.T) {
	a := &Auditor{places: map[Request]int{}}
	const crowd, flood = 3 * rejectionEntries, 700
	for i := range crowd {
		a.Note(Request{Address: fmt.Sprintf("2001:db8:%x::1", i), Outcome: "not_found"})
	}
	for range flood {
		a.Note(Request{Address: "192.0.2.9", Outcome: "not_found"})
	}
	entries := a.take(true)
	counts, total := map[string]int{}, 0
	for _, e := range entries {
		counts[e.Address] += e.Count
		total += e.Count
	}
	if len(entries) != rejectionEntries+namedSums+1 || total != crowd+flood || counts["192.0.2.9"] != flood {
		t.Errorf("%d entries count %d requests, %d of them the flooder's", len(entries), total, counts["192.0.2.9"])
	}
}

func TestTheAllowanceComesBack(t *testing.T) {
	var a allowance
	now := time.Now()
	for range 2 {
		a.take("192.0.2.9", now, 8)
	}
	if a.take("192.0.2.9", now.Add(period), 8) || !a.take("192.0.2.9", now.Add(period+1), 8) {
		t.Error("it must be spent until the period's end, and no longer")
	}
}
