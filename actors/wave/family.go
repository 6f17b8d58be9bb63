package wave

import (
	"crypto/sha256"
	"slices"
	"strings"

	"beacon/persistence/pulselog"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
)

// family is one submitted pulse and its relays, which share its budgets.
type family struct {
	pulse  *Pulse
	budget int // beacons it may still reach
	bytes  int // what it would store
	state  int // and the steps' state that it changed, as if it had the round to itself
	leg    leg // the pulse or relay being delivered
	queue  []leg
	first  reach
}

// leg is the original or one relay. A queued relay has no seq and no record until its turn comes.
type leg struct {
	protocol.Header
	signal protocol.Signal
	echo   bool
	reach  *reach
	root   *pulselog.Record
	record *pulselog.Record

	addressed bool            // its target or channel is settled
	links     []protocol.Link // not yet settled
	visits    []string        // recipients with inbound steps, not yet visited
}

// headGuess is what a queued relay is taken to store beside its payload.
const headGuess = 320

// Launch starts the Task's pulse, given what the sender's outbound steps made of it.
func (w *Wave) Launch(sender *Profile, out *processor.Output) {
	s := w.submits[w.submit]
	p := &s.Pulses[w.n]
	p.Outcome = take(&w.outcomes, w.expected)
	p.Outcome.Fingerprint = p.Fingerprint
	f := &w.family
	*f = family{pulse: p, budget: p.FanoutBudget, queue: f.queue, first: reach{origin: sender.Handle}}
	f.leg = leg{
		Header: protocol.Header{From: sender.ID, FromHandle: sender.Handle, To: p.To, Private: p.Private, SigVerified: p.Sig != ""},
		signal: out.Signal, reach: &f.first, addressed: out.Dropped,
	}
	if !out.Dropped {
		p.Record = w.record(&f.leg)
		if p.Sig != "" {
			p.Record.OwnerSig, p.Record.SignedTo = p.Sig, p.Respelled()
		}
		p.Outcome.Seq, f.leg.root = p.Record.Seq, p.Record
		if !p.Private {
			f.leg.links = sender.Links
		}
	}
	reaches := f.enqueue(sender, out)
	if out.Generation > 0 {
		f.leg.reach = reaches.of(out.Generation)
	}
}

// record numbers a leg and makes its record.
func (w *Wave) record(l *leg) *pulselog.Record {
	l.Seq, l.TS = w.Seq.Add(1), w.Now
	if l.Hops > 0 && l.root == nil {
		l.Root = l.Seq // its original was dropped
	}
	l.record = take(&w.records, w.expected)
	*l.record = pulselog.Record{
		Delivery: pulselog.Delivery{Seq: l.Seq, Head: w.head(l, &l.signal), Payload: l.signal.Payload},
		TS:       l.TS, From: l.FromHandle, To: l.To, Private: l.Private, Root: l.Root, Parent: l.Parent,
	}
	if l.Hops == 0 {
		l.record.Origin = w.submits[w.submit].Origin
		w.family.bytes += l.record.Size()
	}
	w.Batch.Records = append(w.Batch.Records, l.record)
	return l.record
}

// generations gives each new signal that a window makes a reach of its own, in which only that beacon is reached.
type generations struct {
	handle  string
	current *reach
	number  int
}

// of takes generations in rising order.
func (g *generations) of(number int) *reach {
	if number != g.number {
		g.current, g.number = &reach{origin: g.handle}, number
	}
	return g.current
}

// enqueue takes the relays that a beacon's steps asked for while they had the current leg.
func (f *family) enqueue(at *Profile, out *processor.Output) generations {
	parent := &f.leg
	reaches := generations{handle: at.Handle, current: parent.reach}
	if out.TooLarge {
		f.pulse.Outcome.Cut |= pulselog.CutPayload
	}
	if len(out.Sends) == 0 || at.Suspension() != nil {
		return reaches
	}
	counted := parent.signal.Payload
	for _, send := range out.Sends {
		relay := leg{
			Header: protocol.Header{From: at.ID, FromHandle: at.Handle, To: send.To, Private: parent.Private, Hops: parent.Hops + 1, Parent: parent.Seq},
			signal: send.Signal, echo: send.Echo, reach: reaches.of(send.Generation), root: parent.root,
		}
		if send.Echo {
			relay.To = protocol.Address{Beacon: parent.FromHandle}
		}
		if relay.root != nil {
			relay.Root = relay.root.Seq
		}
		f.bytes += headGuess + unshared(relay.signal.Payload, counted)
		counted = relay.signal.Payload
		f.queue = append(f.queue, relay)
	}
	return reaches
}

// unshared is what storing a payload costs beside one that is stored already.
func unshared(payload, stored []byte) int {
	if &payload[0] == &stored[0] {
		return 0
	}
	return len(payload)
}

// Received takes what the inbound steps of the Task's beacon made of its signal.
func (w *Wave) Received(at *Profile, out *processor.Output) {
	f := &w.family
	f.leg.visits = f.leg.visits[1:]
	f.enqueue(at, out)
	if out.Dropped {
		return
	}
	own := pulselog.Copy{Handle: at.Handle}
	if out.Altered {
		own.Head, own.Payload = w.head(&f.leg, &out.Signal), out.Signal.Payload
		f.bytes += len(own.Head) + unshared(own.Payload, f.leg.signal.Payload)
	}
	f.deliver(own)
}

// Changed notes that the pulse under way changed the state of a beacon's steps, which is stored whole, once a round.
func (w *Wave) Changed(handle string, bytes int, firstInRound bool) {
	w.family.state += bytes
	if firstInRound {
		w.Dirty, w.spent = append(w.Dirty, handle), w.spent+bytes
	}
}

func (f *family) deliver(own pulselog.Copy) {
	f.leg.record.Copies = append(f.leg.record.Copies, own)
	f.bytes += len(own.Handle)
	f.arrived(1)
}

func (f *family) arrived(inboxes int) {
	if f.leg.Hops == 0 {
		f.pulse.Outcome.Delivered += inboxes
	} else {
		f.pulse.Outcome.RelayDeliveries += inboxes
	}
}

// seal puts a finished leg's record in the order that readers search it.
func (l *leg) seal() {
	if l.record != nil {
		slices.SortFunc(l.record.Copies, func(a, b pulselog.Copy) int { return strings.Compare(a.Handle, b.Handle) })
		slices.Sort(l.record.Except)
		l.record = nil
	}
}

// finish accounts for a family that has nothing left to do.
func (w *Wave) finish() {
	f := &w.family
	p, traffic := f.pulse, &w.Batch.Traffic
	if p.IdempotencyKey != "" {
		if p.Record != nil {
			p.Outcome.TS, p.Outcome.PayloadHash = w.Now, sha256.Sum256(p.Record.Payload)
		}
		w.Batch.Writes = append(w.Batch.Writes, p.Outcome.Save(w.submits[w.submit].Beacon, p.IdempotencyKey, w.Now))
	}
	if p.Record == nil {
		traffic.Drops++
	} else {
		traffic.Pulses++
	}
	traffic.Deliveries += p.Outcome.Delivered + p.Outcome.RelayDeliveries
	traffic.Relays += p.Outcome.Relayed
	w.spent += f.bytes
	f.pulse = nil
}

// Bytes is roughly what the wave has stored.
func (w *Wave) Bytes() int { return w.spent }
