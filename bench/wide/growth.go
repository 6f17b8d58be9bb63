package main

import (
	"fmt"
	"time"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

const mib = 1 << 20

// restart reports and returns the median time from a start to a node that is ready, in milliseconds.
func (l *lab) restart(measure string) float64 {
	var took []float64
	for range 3 {
		l.check(l.Stop())
		start := time.Now()
		l.check(l.StartNode(l.ctx, l.binary))
		took = append(took, time.Since(start).Seconds()*1000)
	}
	l.report(measure, load.Median(took), "ms")
	return load.Median(took)
}

// growth takes the same measures at a size and at ten times that, and reports how each cost has changed.
func (l *lab) growth(what string, size int, grow func(more int)) {
	system := l.cast(load.Plan{Senders: pipelined.Senders, Subscribers: 1}, load.Style{})
	reader := system.Subscribers[0]
	oldest := must(l.send(system.Senders[0], system.To[0]))(l).Pulse.ID
	names := []string{"a pipelined pulse", "a lone pulse", "the oldest page", "the newest page", "a trace", "a search", "a restart"}
	costs := func(size int) []float64 {
		at := func(i int) string { return fmt.Sprintf("%s at %s %s", names[i], count(size), what) }
		return []float64{
			1 / l.drive(at(0), system, pipelined).Rate,
			l.drive(at(1), system, load.Plan{}).Ack.P50,
			l.time(at(2), l.page(reader, new(uint64), 50)),
			l.time(at(3), l.page(reader, nil, 50)),
			l.time(at(4), l.trace(reader, oldest, 1)),
			l.time(at(5), l.discover(reader, protocol.Search{Text: reader.Handle}, 1)),
			l.restart(at(6)),
		}
	}
	grow(size)
	small := costs(size)
	grow(9 * size)
	for i, large := range costs(10 * size) {
		l.report(fmt.Sprintf("growth in the cost of %s (flat is within 1.5)", names[i]), large/small[i], "x")
	}
}

func beaconGrowth(l *lab) {
	l.growth("beacons", l.scaled(10_000), func(more int) { l.populate(more, client.Declaration{"purpose": "fills the directory"}) })
}

func pulseGrowth(l *lab) {
	system := l.cast(load.Plan{Senders: 4}, load.Style{})
	disk := func() float64 {
		l.check(l.Stop())
		bytes := must(l.Disk())(l)
		l.check(l.StartNode(l.ctx, l.binary))
		return bytes
	}
	l.growth("pulses", l.scaled(1_000_000), func(more int) {
		before := disk()
		l.drive(fmt.Sprintf("storing %s pulses", count(more)), system, filling(more, 256))
		l.report("disk for each of them", (disk()-before)/float64(more), "bytes")
	})
}

func idleNode(l *lab) {
	beacons := l.scaled(100_000)
	l.populate(beacons, nil)
	// Entities stay awake longer than beacons do, and the count is taken only now and then, so there is none at first.
	const few, patience = 100, 5 * time.Minute
	l.check(host.Wait(l.ctx, time.Minute))
	for start := time.Now(); must(l.Actors(l.ctx))(l) > few; l.check(host.Wait(l.ctx, time.Second)) {
		if time.Since(start) > patience {
			l.check(fmt.Errorf("the beacons were still awake after %s", patience))
		}
	}
	l.report("actors awake", must(l.Actors(l.ctx))(l), "")
	before, start := must(l.CPU())(l), time.Now()
	l.check(host.Wait(l.ctx, 30*l.span()))
	l.report("CPU (under 1%)", 100*(must(l.CPU())(l)-before).Seconds()/time.Since(start).Seconds(), "% of a core")
	l.report("resident memory", must(l.Resident())(l)/mib, "MiB")
	l.report(fmt.Sprintf("heap with %s passivated beacons (under 256)", count(beacons)), must(l.Heap(l.ctx))(l)/mib, "MiB")
}

// soak keeps one set of connections throughout, so that a leak on a connection shows.
func soak(l *lab) {
	const intervals = 10
	plan := pipelined
	plan.Subscribers, plan.Duration = 1, l.Soak
	var last load.Result
	var rates []float64
	plan.Progress = func(now load.Result) {
		if len(rates) == intervals || now.Seconds < l.Soak.Seconds()*float64(len(rates)+1)/intervals {
			return
		}
		rates = append(rates, float64(now.Accepted-last.Accepted)/(now.Seconds-last.Seconds))
		last = now
		l.report(fmt.Sprintf("rate up to %.1f s", now.Seconds), rates[len(rates)-1], "pulses/s")
		if bytes, err := l.Anonymous(); err == nil { // Linux only
			l.report(fmt.Sprintf("memory at %.1f s, without mapped files", now.Seconds), bytes/mib, "MiB")
		}
	}
	l.drive("the whole soak", l.cast(plan, load.Style{}), plan)
	if len(rates) >= 7 {
		l.report("late rate over early rate", load.Median(rates[len(rates)-3:])/load.Median(rates[1:4]), "x")
	}
}
