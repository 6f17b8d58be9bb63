package lab

import (
	"slices"
	"testing"
	"time"

	"beacon/bench/lab/topology"
	"beacon/bench/load"
)

// A real node keeps its promises, so this is where the check is seen to fail. The totals agree, and the pulses do not.
func TestALostAndADoubledDeliveryDoNotCancel(t *testing.T) {
	source := topology.Source{Shape: topology.Shape{Name: "chain", Size: 2}}
	p, err := newPlan(Experiment{Source: source, Load: topology.Load{Count: 2}, Payload: load.MinSize})
	if err != nil {
		t.Fatal(err)
	}
	twice := slices.Repeat([]arrival{{root: 100, beacon: 1, at: time.Millisecond}}, 2)
	d := &driver{network: &network{wiring: wire(p, "")}, pulses: make([]pulse, 2), listeners: []*listener{{arrivals: twice}}}
	for i := range d.pulses {
		d.pulses[i].seq, d.pulses[i].Delivered = uint64(100+i), 1
		d.pulses[i].settledAt.Store(1)
		d.sent.Add(1)
	}
	if r := measure(d, nil); r.Receipts != (Receipts{Promised: 2, Missing: 1, Unexpected: 1}) || r.Coverage != 0.5 || r.Err() == nil {
		t.Fatalf("%+v, coverage %v, %v", r.Receipts, r.Coverage, r.Err())
	}
}
