package wave

import (
	"beacon/persistence/pulselog"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
)

// propagate takes the family's legs breadth first: a leg's recipients are settled, then those with steps are visited,
// and only then is the next relay made. It returns a task if it needs an actor, and can be called again at any point.
func (w *Wave) propagate() (task Task, needed bool) {
	f := &w.family
	for {
		if task, needed := w.settle(&f.leg); needed {
			return task, true
		}
		if f.bytes+f.state > w.Limits.Max(protocol.WaveBytes) && len(f.leg.visits)+len(f.queue) > 0 {
			f.pulse.Outcome.Cut |= pulselog.CutBytes
			f.leg.visits, f.queue = nil, nil
		}
		if l := &f.leg; len(l.visits) > 0 {
			w.input = processor.Input{Signal: l.signal, Now: w.Now, Private: l.Private, Echo: l.echo, Seq: l.Seq, MaxPayload: w.Limits.Get(protocol.PayloadBytes)}
			return Task{At: Beacon(l.visits[0]), Receive: &w.input}, true
		}
		f.leg.seal()
		if len(f.queue) == 0 {
			return Task{}, false
		}
		if to := f.queue[0].To.Beacon; to != "" && w.profiles[to] == nil {
			return Task{At: Beacon(to)}, true
		}
		w.relay(&f.queue[0])
		f.queue = f.queue[1:]
	}
}

// relay makes the next relay the current leg, unless the rules say that there is none.
func (w *Wave) relay(next *leg) {
	f := &w.family
	to := next.To.Beacon
	switch {
	case to != "" && (w.profiles[to].Beacon == nil || !next.echo && next.reach.has(to)):
	case next.Hops > f.pulse.HopLimit:
		f.pulse.Outcome.Cut |= pulselog.CutHops
	default:
		f.leg = *next
		if record := w.record(&f.leg); f.leg.root == nil {
			f.leg.root = record
		}
		f.leg.root.Last = f.leg.Seq
		f.pulse.Outcome.Relayed++
	}
}

// settle spends the budget on a leg's recipients in order: its target or its channel, then the sender's links.
func (w *Wave) settle(l *leg) (task Task, needed bool) {
	switch {
	case l.addressed:
	case l.To.Channel != "":
		roster := w.rosters[l.To.Channel]
		if roster == nil {
			return Task{At: Channel(l.To.Channel)}, true
		}
		w.family.sweep(roster)
	case l.To.Beacon != "":
		// A target is reached even if it was before: this is an echo, a call to oneself, or was checked by relay.
		w.family.reachOne(w.profiles[l.To.Beacon])
	}
	l.addressed = true
	for ; len(l.links) > 0; l.links = l.links[1:] {
		link := l.links[0]
		if !link.Carries(l.signal.Kind) || l.reach.has(link.To) {
			continue
		}
		if w.profiles[link.To] == nil {
			return Task{At: Beacon(link.To)}, true
		}
		w.family.reachOne(w.profiles[link.To])
	}
	return Task{}, false
}

func (f *family) reachOne(beacon *Profile) {
	if beacon.Beacon == nil {
		return
	}
	if f.budget == 0 {
		f.pulse.Outcome.Cut |= pulselog.CutFanout
		return
	}
	f.budget--
	f.leg.reach.add(beacon.Handle)
	if beacon.Stepped {
		f.leg.visits = append(f.leg.visits, beacon.Handle)
	} else {
		f.deliver(pulselog.Copy{Handle: beacon.Handle})
	}
}

// sweep reaches a channel's members. The plain ones are settled in one step, by noting how far down the roster the
// budget went and who on the way had the pulse already.
func (f *family) sweep(roster *Roster) {
	l := &f.leg
	if roster.Len() == 0 || l.reach.swept(roster) {
		return
	}
	var room [8]int
	had := l.reach.among(roster, room[:0])
	fresh, upto := roster.Len()-len(had), roster.Len()
	if fresh > f.budget {
		f.pulse.Outcome.Cut |= pulselog.CutFanout
		fresh, upto = f.budget, f.budget
		for _, place := range had {
			if place < upto {
				upto++
			}
		}
	}
	if fresh == 0 {
		l.reach.addPrefix(prefix{roster, 0})
		return
	}
	f.budget -= fresh
	l.record.Upto = roster.members[upto-1].Ordinal
	for _, place := range had {
		if member := &roster.members[place]; place < upto && !member.Stepped && member.Handle != l.FromHandle {
			l.record.Except = append(l.record.Except, member.Handle)
			f.bytes += len(member.Handle)
		}
	}
	for i := range roster.stepped {
		if member := &roster.stepped[i]; member.Ordinal <= l.record.Upto && !l.reach.has(member.Handle) {
			l.visits = append(l.visits, member.Handle)
		}
	}
	f.arrived(fresh - len(l.visits))
	l.reach.addPrefix(prefix{roster, upto})
}
