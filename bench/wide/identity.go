package main

import (
	"cmp"
	"errors"
	"fmt"

	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

// acquire includes the client's key, proof of work and signature.
func acquire(l *lab) {
	for _, workers := range []int{1, 16} {
		l.repeat(fmt.Sprintf("acquiring, %d at a time", workers), load.Calls{Workers: workers}, func(int, int) error {
			_, err := l.node.Acquire(l.ctx, 1, nil)
			return err
		})
	}
	l.populate(l.scaled(2000), nil)
}

// lineageGrowth has a young beacon and an old one take turns, so that the state of the node cannot favour either.
func lineageGrowth(l *lab) {
	const turns = 3
	revisions := max(20, l.scaled(10_000))
	reshaper := func(m load.Member) func(int, int) error {
		head := must(m.Beacon(l.ctx, m.Handle))(l)
		return func(int, int) error {
			_, err := m.ReshapeFrom(l.ctx, head, client.Declaration{"purpose": fmt.Sprint("revision ", head.Rev+1)}, "")
			head.Rev++
			return err
		}
	}
	old := l.acquire(1, nil)[0]
	reshapeOld := reshaper(old)
	l.repeat(fmt.Sprintf("reshaping up to revision %s", count(revisions)), load.Calls{Count: revisions}, reshapeOld)
	l.verifyLineage(old, revisions+1)
	var ratios []float64
	for turn := range turns {
		var young []func(int, int) error
		for _, m := range l.acquire(20, nil) {
			young = append(young, reshaper(m))
			must(load.Calls{Count: 5}.Repeat(l.ctx, young[len(young)-1]))(l)
		}
		calls := load.Calls{Count: 10 * len(young)}
		early := l.repeat(fmt.Sprintf("at revisions 5 to 15, run %d", turn+1), calls, func(_, n int) error { return young[n/10](0, 0) })
		late := l.repeat(fmt.Sprintf("past revision %s, run %d", count(revisions), turn+1), calls, reshapeOld)
		ratios = append(ratios, late.Ack.P50/early.Ack.P50)
	}
	l.report("a late reshape's cost over an early one's (about 1)", load.Median(ratios), "x")
	l.verifyLineage(l.acquire(1, nil)[0], 1)
}

func (l *lab) verifyLineage(m load.Member, revisions int) {
	l.time(fmt.Sprintf("verifying %s revisions on the node", count(revisions)), func() error {
		verdict, err := client.Get[lineage.Verdict](l.ctx, m.Client, "/v1/beacons/"+m.Handle+"/lineage/verify")
		if err == nil && !verdict.Valid {
			err = errors.New("the lineage is not valid")
		}
		return cmp.Or(err, expect("revisions", verdict.Revisions, revisions))
	})
	l.time(fmt.Sprintf("fetching %s revisions in full", count(revisions)), func() error {
		page, err := m.Lineage(l.ctx, m.Handle, true)
		if err != nil {
			return err
		}
		return expect("revisions", len(page.Revisions), revisions)
	})
}

func (l *lab) trace(m load.Member, pulseID string, deliveries int) func() error {
	return func() error {
		trace, err := m.Trace(l.ctx, pulseID, client.Page{})
		return cmp.Or(err, expect("deliveries in the trace", trace.DeliveriesTotal, deliveries))
	}
}

func (l *lab) discover(m load.Member, search protocol.Search, found int) func() error {
	return func() error {
		directory, err := m.Discover(l.ctx, search, client.Page{Limit: 50})
		return cmp.Or(err, expect("beacons found", len(directory.Beacons), min(found, 50)))
	}
}

func queries(l *lab) {
	n := l.scaled(1000)
	members := l.acquire(n, client.Declaration{"channels": []string{"choir"}, "offerings": []string{"song"}, "purpose": "keeps time"})
	must(load.Run(l.ctx, &load.Beacon{Senders: members, To: []string{"channel:choir"}}, load.Plan{Senders: n, Count: 10 * n}))(l)
	m := members[0]
	l.time("tracing a direct call", l.trace(m, must(l.send(m, "beacon:"+members[1].Handle))(l).Pulse.ID, 1))
	l.time(fmt.Sprintf("tracing a pulse to %s members", count(n)), l.trace(m, must(l.send(m, "channel:choir"))(l).Pulse.ID, n-1))
	l.time("discovering all", l.discover(m, protocol.Search{}, n))
	l.time("discovering by offering", l.discover(m, protocol.Search{Offering: "song"}, n))
	l.time("discovering one by text", l.discover(m, protocol.Search{Text: m.Handle}, 1))
	for _, scope := range [][2]string{{"the node", ""}, {"a channel", "choir"}} {
		l.time("harmonics of "+scope[0], func() error {
			harmonics, err := m.Harmonics(l.ctx, scope[1], 0, client.Page{Limit: 50})
			return cmp.Or(err, expect("rhythms", len(harmonics.Beacons), min(n, 50)))
		})
	}
}
