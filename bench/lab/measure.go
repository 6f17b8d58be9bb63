package lab

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"beacon/bench/lab/topology"
	"beacon/bench/load"
	"beacon/runtime/protocol"
)

const mostBusiest = 10

// measure works out the result of a run that has ended, well or with a failure.
func measure(d *driver, failure error) *Result {
	r := &Result{Graph: d.Routes(d.Senders), Summary: Summary{Warnings: d.Warnings}}
	r.Seed, r.Settings, r.BeaconCount, r.Sent = d.Seed, d.settings(), len(d.Names), int(d.sent.Load())
	for range r.Graph.Edges {
		r.Edges++
	}
	if failure != nil {
		r.Problems = append(r.Problems, failure.Error())
	}
	r.collect(d)
	r.followPulses(d)
	r.timeDeliveries()
	r.rankBeacons(d)
	r.Delivered = len(r.Deliveries)
	r.Coverage, r.RelaysPerDelivery = r.Reached/float64(r.BeaconCount-1), ratio(float64(r.Relays), float64(r.Delivered))
	r.PulseRate, r.DeliveryRate = ratio(float64(len(r.Pulses)), r.Seconds), ratio(float64(r.Delivered), r.Seconds)
	if r.Receipts.Reconciled = r.Receipts.Missing+r.Receipts.Unexpected == 0; !r.Receipts.Reconciled {
		r.Problems = append(r.Problems, fmt.Sprintf("against the receipts, %d deliveries are missing and %d are unexpected", r.Receipts.Missing, r.Receipts.Unexpected))
	}
	return r
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func (p *plan) settings() Settings {
	s := Settings{Shape: p.Shape, File: p.Source.File, InFlight: p.InFlight}
	for edge := range p.Edges {
		s.Directed = s.Directed || edge.Directed
	}
	for _, sender := range p.Senders {
		s.Senders = append(s.Senders, Sender{p.Names[sender.Beacon], len(sender.Payloads[0]), sender.Load})
	}
	if s.Sender = s.Senders[0]; len(s.Senders) == 1 {
		s.Senders = nil
	}
	return s
}

// collect gives each arrival to its pulse.
func (r *Result) collect(d *driver) {
	numbers := map[uint64]int{}
	for _, l := range d.listeners {
		maps.Copy(numbers, l.tagged)
	}
	for number := range d.pulses {
		if seq := d.pulses[number].seq; seq != 0 {
			numbers[seq] = number
		}
	}
	r.Deliveries = make([]Delivery, 0, d.received.Load())
	for _, l := range d.listeners {
		for _, a := range l.arrivals {
			number, known := numbers[a.root]
			if !known || number >= r.Sent || d.pulses[number].settledAt.Load() == 0 || d.pulses[number].refused {
				r.Receipts.Unexpected++
				continue
			}
			r.Deliveries = append(r.Deliveries, Delivery{int32(number), a.beacon, a.from, a.hops, (a.at - d.pulses[number].due).Round(time.Microsecond)})
			r.Seconds = max(r.Seconds, a.at.Seconds())
		}
		l.arrivals = nil
	}
	slices.SortFunc(r.Deliveries, func(a, b Delivery) int {
		return cmp.Or(int(a.Pulse-b.Pulse), int(a.Hops-b.Hops), int(a.Beacon-b.Beacon), int(a.From-b.From))
	})
}

// A prospect is what the graph alone promises a sender.
type prospect struct {
	hops      []int
	near, far int // beacons within its hop limit, and beyond
}

// followPulses holds each pulse's deliveries against its receipt, and against the graph.
func (r *Result) followPulses(d *driver) {
	prospects := make([]prospect, len(d.Senders))
	for i, s := range d.Senders {
		hops := d.Hops(s)
		near := count(hops, *s.HopLimit, s.Beacon)
		prospects[i] = prospect{hops, near, count(hops, math.MaxInt, s.Beacon) - near}
	}
	var answers, lags []time.Duration
	rest, lastSeen := r.Deliveries, slices.Repeat([]int{-1}, len(d.Names))
	for number, t := range d.turns {
		p, sender, left := &d.pulses[number], d.Senders[t.sender], prospects[t.sender]
		if p.refused {
			r.Refused++
		}
		if p.refused || p.settledAt.Load() == 0 {
			continue
		}
		pulse, arrived := Pulse{Number: number, Entry: sender.Beacon, Due: p.due}, 0
		for lastSeen[sender.Beacon] = number; len(rest) > 0 && int(rest[0].Pulse) == number; rest = rest[1:] {
			arrived, pulse.Slowest = arrived+1, max(pulse.Slowest, rest[0].Latency)
			if beacon := rest[0].Beacon; lastSeen[beacon] != number {
				lastSeen[beacon] = number
				pulse.Reached++
				left.strike(beacon, *sender.HopLimit)
			}
		}
		r.reconcile(p, arrived)
		r.CutOff.blame(p.Limits, left, len(d.Names)-1-pulse.Reached)
		r.Pulses, r.Reached, r.Seconds = append(r.Pulses, pulse), r.Reached+float64(pulse.Reached), max(r.Seconds, p.answered.Seconds())
		answers, lags = append(answers, p.answered-p.due), append(lags, p.sent-p.due)
	}
	r.ReceiptLatency, r.SendLag = percentiles(answers), percentiles(lags)
	c := &r.CutOff
	for _, total := range []*float64{&r.Reached, &c.HopLimit.Beacons, &c.FanoutBudget.Beacons, &c.WaveBytes.Beacons, &c.Steps.Beacons, &c.NoRoute.Beacons} {
		*total = ratio(*total, float64(len(r.Pulses)))
	}
}

// strike takes a beacon that was reached off the count.
func (p *prospect) strike(beacon int32, hopLimit int) {
	if hops := p.hops[beacon]; hops > hopLimit {
		p.far--
	} else if hops != topology.Unreached {
		p.near--
	}
}

func (r *Result) reconcile(p *pulse, arrived int) {
	promised := p.Delivered + p.RelayDeliveries
	r.Receipts.Promised += promised
	r.Receipts.Missing += max(0, promised-arrived)
	r.Receipts.Unexpected += max(0, arrived-promised)
	if r.Relays += p.Relayed; p.Dropped {
		r.Dropped++
	}
}

// blame gives each beacon that a pulse missed to one cause, and to a budget only if the receipt names that.
func (c *CutOff) blame(limits []string, left prospect, missed int) {
	near, far := &c.Steps, (*Cut)(nil)
	for _, limit := range limits {
		switch limit {
		case protocol.HopLimit.String():
			c.HopLimit.Pulses++
			far = &c.HopLimit
		case protocol.FanoutBudget.String():
			c.FanoutBudget.Pulses++
			near = &c.FanoutBudget
		case protocol.WaveBytes.String():
			c.WaveBytes.Pulses++
			near = &c.WaveBytes
		}
	}
	if near == &c.Steps && (left.near > 0 || far == nil && left.far > 0) {
		c.Steps.Pulses++
	}
	near.Beacons += float64(left.near)
	cmp.Or(far, near).Beacons += float64(left.far)
	if unrouted := missed - left.near - left.far; unrouted > 0 {
		c.NoRoute.Pulses++
		c.NoRoute.Beacons += float64(unrouted)
	}
}

func (r *Result) timeDeliveries() {
	var byHops [][]time.Duration
	for _, d := range r.Deliveries {
		for int(d.Hops) >= len(byHops) {
			byHops = append(byHops, nil)
		}
		byHops[d.Hops] = append(byHops[d.Hops], d.Latency)
		r.MeanHops += float64(d.Hops)
	}
	for hops, latencies := range byHops {
		r.Hops = append(r.Hops, Hop{hops, len(latencies), percentiles(latencies)})
	}
	r.Latency, r.MeanHops = percentiles(slices.Concat(byHops...)), ratio(r.MeanHops, float64(len(r.Deliveries)))
}

// percentiles are exact, by nearest rank, so that deliveries.csv gives the same. It sorts its argument.
func percentiles(durations []time.Duration) load.Latency {
	if len(durations) == 0 {
		return load.Latency{}
	}
	slices.Sort(durations)
	at := func(perMille int) float64 {
		return float64(durations[(perMille*len(durations)+999)/1000-1].Microseconds()) / 1000
	}
	return load.Latency{P50: at(500), P90: at(900), P99: at(990), P999: at(999), Max: at(1000)}
}

func (r *Result) rankBeacons(d *driver) {
	for number, name := range d.Names {
		r.Beacons = append(r.Beacons, Beacon{Name: name, Degree: len(r.Graph.Out[number])})
	}
	for _, delivery := range r.Deliveries {
		b := &r.Beacons[delivery.Beacon]
		if b.Received++; b.Received == 1 || int(delivery.Hops) < b.Hops {
			b.Hops, b.From = int(delivery.Hops), int(delivery.From)
		}
		r.Beacons[delivery.From].PassedOn++
	}
	for _, s := range d.Senders {
		r.Beacons[s.Beacon].Entry = true
	}
	for i, s := range d.Suspensions {
		if done := d.suspended[i]; done.Beacon != "" {
			r.Beacons[s.Beacon].Suspended, r.Suspended = true, append(r.Suspended, done)
		} else {
			r.Problems = append(r.Problems, fmt.Sprintf("the run ended before %.64q was suspended", d.Names[s.Beacon]))
		}
	}
	busy := slices.DeleteFunc(slices.Clone(r.Beacons), func(b Beacon) bool { return b.Received+b.PassedOn == 0 })
	slices.SortStableFunc(busy, func(a, b Beacon) int { return b.Received + b.PassedOn - a.Received - a.PassedOn })
	r.Busiest = busy[:min(len(busy), mostBusiest)]
}
