package feed

import (
	"cmp"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// Part is the news for one subscription: the records of its sources, shared with every other listener.
type Part struct {
	*Subscription
	Bytes int

	selection *pulselog.Selection
	records   []*pulselog.Record
	more      [][]*pulselog.Record // from further sources
}

// Next takes the first delivery after a seq out of the part. Its reader calls it, so the feed does no merging.
func (p *Part) Next(after uint64) (pulselog.Delivery, bool) {
	if len(p.more) > 0 {
		p.records, p.more = slices.Concat(append(p.more, p.records)...), nil
		slices.SortFunc(p.records, func(a, b *pulselog.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	for len(p.records) > 0 {
		r := p.records[0]
		p.records = p.records[1:]
		if d, picked := p.selection.Pick(r); picked && r.Seq > after {
			return d, true
		}
	}
	return pulselog.Delivery{}, false
}

// run is one source's records in one flush.
type run struct {
	records []*pulselog.Record
	bytes   int
}

func (f *feed) flush(ctx actor.Context) {
	batches := f.pending
	if f.pending = nil; len(batches) == 0 {
		return
	}
	// Revocations and changes of membership come first, since records in the same flush may follow them.
	moved := set[*Subscription]{}
	for _, b := range batches {
		for _, e := range b.Entities {
			for r := range f.watchers[e.ID] {
				f.recheck(ctx, r)
			}
		}
		for _, beacon := range b.Beacons {
			for s := range f.listeners[protocol.Topic{Kind: protocol.Inbox, Name: beacon.Handle}] {
				moved[s] = struct{}{}
			}
		}
	}
	f.relisten(moved)
	runs := map[protocol.Topic]*run{}
	for _, b := range batches {
		f.sort(b.Records, runs)
		f.head = max(f.head, b.Seq)
	}
	f.send(ctx, runs)
	f.relisten(moved) // to let go of the channels that they left
}

func (f *feed) relisten(subscriptions set[*Subscription]) {
	for s := range subscriptions {
		if _, attached := s.reader.subscriptions[s]; attached {
			f.listen(s)
		}
	}
}

// sort files records under the sources that somebody listens to.
func (f *feed) sort(records []*pulselog.Record, runs map[protocol.Topic]*run) {
	if len(f.listeners) == 0 {
		return
	}
	for _, r := range records {
		r.Topics(func(source protocol.Topic) {
			into := runs[source]
			if into == nil {
				if f.listeners[source] == nil {
					return
				}
				into = new(run)
				runs[source] = into
			}
			into.records = append(into.records, r)
			into.bytes += r.Size()
		})
	}
}

// send gives each reader one message, however many of its subscriptions have news.
func (f *feed) send(ctx actor.Context, runs map[protocol.Topic]*run) {
	var told []*reader
	for source, run := range runs {
		for s := range f.listeners[source] {
			if s.reader.news == nil {
				s.reader.news = &News{Head: f.head}
				told = append(told, s.reader)
			}
			s.reader.news.add(s, run)
		}
	}
	for _, r := range told {
		for i := range r.news.Parts {
			r.news.Parts[i].part = 0
		}
		ctx.Send(r.pid, r.news)
		r.news = nil
	}
}

func (n *News) add(s *Subscription, run *run) {
	if s.part == 0 {
		n.Parts = append(n.Parts, Part{Subscription: s, Bytes: run.bytes, selection: s.selection, records: run.records})
		s.part = len(n.Parts)
		return
	}
	part := &n.Parts[s.part-1]
	part.more, part.Bytes = append(part.more, run.records), part.Bytes+run.bytes
}
