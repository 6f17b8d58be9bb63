// Package audit owns how the audit log is stored and read. An accepted pulse has no entry of its own, since its record
// says who sent it and from where. No entry holds a key, a token or any of a pulse's content.
package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Save returns the write for entries, which are in the order of their positions and after all that are stored.
func Save(entries []protocol.AuditEntry) store.Write {
	return catalog.Save(key(entries[len(entries)-1].Position), entries)
}

func key(last uint64) store.Key { return store.NewKey(store.Audit).Number(last) }

// Trim returns the writes that delete the entries from one position up to another.
func Trim(view *store.View, from, upto uint64) (writes []store.Write, err error) {
	err = view.Scan(store.NewKey(store.Audit), key(from), func(k store.Key, _ []byte) (bool, error) {
		if k.LastNumber() <= upto {
			writes = append(writes, store.Write{Key: slices.Clone(k), Delete: true})
		}
		return k.LastNumber() < upto, nil
	})
	return writes, err
}

// Query selects entries. An empty field selects all.
type Query struct {
	After, Until uint64 // positions, which are Unix microseconds
	Entity       string // an id
	Address      string
	Outcome      string // protocol.Accepted, a code, or protocol.Rejected for any code
	Limit        int
}

func (q *Query) selects(e *protocol.AuditEntry) bool {
	outcome := q.Outcome == "" || q.Outcome == e.Outcome || q.Outcome == protocol.Rejected && e.Outcome != protocol.Accepted
	return outcome && (q.Entity == "" || q.Entity == e.Entity) && (q.Address == "" || q.Address == e.Address)
}

// maxScanned ends a page whose filter has found little, so that no request runs for long.
const maxScanned = 200_000

// reader gathers one page from both sources. Each may pull in the position that the page goes up to.
type reader struct {
	Query
	page    protocol.AuditPage
	senders map[string]string // entity ids, by handle
}

// Read returns one page, oldest first.
func Read(view *store.View, q Query) (*protocol.AuditPage, error) {
	r := &reader{Query: q, senders: map[string]string{}}
	if err := r.requests(view); err != nil {
		return nil, err
	}
	if q.Outcome == "" || q.Outcome == protocol.Accepted {
		if err := r.pulses(view); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(r.page.Entries, func(a, b protocol.AuditEntry) int { return cmp.Compare(a.Position, b.Position) })
	if len(r.page.Entries) > q.Limit { // one more stays only if it shares the last one's position
		r.Until = min(r.Until, r.page.Entries[q.Limit-1].Position)
	}
	r.page.Entries = slices.DeleteFunc(r.page.Entries, func(e protocol.AuditEntry) bool { return e.Position > r.Until })
	r.page.Next, r.page.HasMore = r.Until, r.Until < q.Until
	return &r.page, nil
}

// source returns the function that takes one source's entries in order, and says whether to go on.
func (r *reader) source() func(*protocol.AuditEntry) bool {
	taken, scanned := 0, 0
	return func(e *protocol.AuditEntry) bool {
		if e.Position <= r.After || e.Position > r.Until {
			return e.Position <= r.Until
		}
		if scanned++; r.selects(e) {
			kept := *e
			kept.Address, kept.Target = strings.Clone(e.Address), strings.Clone(e.Target) // a record's are Badger's memory
			r.page.Entries = append(r.page.Entries, kept)
			taken++
		}
		if taken == r.Limit || scanned == maxScanned {
			r.Until = e.Position
		}
		return e.Position < r.Until
	}
}

func (r *reader) requests(view *store.View) error {
	take := r.source()
	return view.Scan(store.NewKey(store.Audit), key(r.After+1), func(_ store.Key, block []byte) (bool, error) {
		var entries []protocol.AuditEntry
		if err := json.Unmarshal(block, &entries); err != nil {
			return false, err
		}
		for i := range entries {
			if !take(&entries[i]) {
				return false, nil
			}
		}
		return true, nil
	})
}

func (r *reader) pulses(view *store.View) (failure error) {
	take := r.source()
	err := pulselog.ScanRange(view, r.After+1, r.Until, func(record *pulselog.Record) bool {
		if record.Root != 0 || protocol.AsNodeSender(record.From) != nil { // neither is anybody's request
			return true
		}
		entity, known := r.senders[record.From]
		if !known {
			var b *protocol.Beacon
			if b, failure = catalog.LoadBeacon(view, record.From); b == nil {
				failure = cmp.Or(failure, store.ErrDamaged)
				return false
			}
			entity, r.senders[b.Handle] = b.EntityID, b.EntityID
		}
		return take(&protocol.AuditEntry{
			Position: record.Seq, TS: record.TS, Entity: entity, Address: record.Origin, Action: "pulse",
			Target: record.From, Pulse: protocol.PulseID(record.Seq), Outcome: protocol.Accepted, Count: 1,
		})
	})
	return cmp.Or(err, failure)
}
