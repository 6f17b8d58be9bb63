package hivestore

import (
	"math"
	"slices"
	"strings"

	"beacon/persistence/store"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Query returns the seqs of the stored events that pass any of the filters, newest first. Unless a filter has ids it
// reads only the index, where its cost follows what it returns and not what is stored.
func (v View) Query(filters []*nostr.Filter, limits *protocol.Limits) ([]uint64, error) {
	q := &query{View: v, cursor: v.Cursor(key(store.HiveIndex, terms), false), steps: limits.Max(protocol.HiveQuerySteps)}
	defer q.cursor.Close()
	var found []position
	for _, f := range filters {
		if limit := min(f.Limit, limits.Max(protocol.HiveResults)); f.IDs != nil {
			found = append(found, q.byID(f, limit)...)
		} else {
			found = append(found, q.intersect(f, limit)...)
		}
	}
	if q.steps < 0 {
		refusal := limits.Refuse(nostr.Restricted, protocol.HiveQuerySteps)
		refusal.Message = "narrow the filter with since and until: " + refusal.Message
		return nil, refusal
	}
	slices.SortFunc(found, position.compare)
	seqs := make([]uint64, 0, len(found))
	for _, p := range slices.Compact(found) {
		seqs = append(seqs, p.seq())
	}
	return seqs, nil
}

type query struct {
	View
	cursor store.Cursor
	steps  int // that are left
}

func (q *query) byID(f *nostr.Filter, limit int) (found []position) {
	for _, id := range f.IDs {
		if r := q.Load(numberAt(q, idKey(id))); r != nil && f.Matches(r.Event()) {
			found = append(found, positionOf(r.Event().CreatedAt, id, r.Seq))
		}
	}
	slices.SortFunc(found, position.compare)
	return found[:min(limit, len(found))]
}

// run is the part of one term's list that has been read and not yet passed.
type run struct {
	prefix store.Key
	ahead  []position
	batch  int // how many to read next; 0 at the list's end
}

const maxBatch = 256

// intersect leapfrogs: each clause in turn skips to where the last one got, until they all stand on one event.
func (q *query) intersect(f *nostr.Filter, limit int) (found []position) {
	var clauses [][]run
	for _, list := range q.clauses(f) {
		runs := make([]run, len(list))
		for i, t := range list {
			runs[i] = run{prefix: t.key(), batch: min(maxBatch, limit/len(list)+1)}
		}
		clauses = append(clauses, runs)
	}
	at := positionOf(f.Until, strings.Repeat("0", 16), 0)
	if f.BeforeID != "" {
		at = positionOf(f.Until, f.BeforeID, math.MaxUint64)
	}
	end := positionOf(f.Since, strings.Repeat("f", 16), math.MaxUint64)
	for agreed, i := 0, 0; len(found) < limit && q.steps >= 0; i = (i + 1) % len(clauses) {
		first, more := q.first(clauses[i], at)
		if !more || first.compare(end) > 0 {
			break
		}
		if first != at {
			at, agreed = first, 0
		}
		if agreed++; agreed == len(clauses) {
			found, at, agreed = append(found, at), at.next(), 0
		}
	}
	return found
}

// first returns the least position of any of the runs that is not before from.
func (q *query) first(runs []run, from position) (least position, found bool) {
	for i := range runs {
		r := &runs[i]
		for len(r.ahead) > 0 && r.ahead[0].compare(from) < 0 {
			r.ahead = r.ahead[1:]
		}
		if len(r.ahead) == 0 && r.batch > 0 {
			q.read(r, from)
		}
		if len(r.ahead) > 0 && (!found || r.ahead[0].compare(least) < 0) {
			least, found = r.ahead[0], true
		}
	}
	return least, found
}

func (q *query) read(r *run, from position) {
	r.ahead = make([]position, 0, r.batch)
	err := q.cursor.Scan(r.prefix, slices.Concat(r.prefix, from[:]), func(k store.Key, _ []byte) (bool, error) {
		r.ahead = append(r.ahead, position(k[len(r.prefix):]))
		return len(r.ahead) < r.batch, nil
	})
	if err != nil {
		panic(err)
	}
	if q.steps -= len(r.ahead); len(r.ahead) < r.batch {
		r.batch = 0
	}
	r.batch = min(maxBatch, 2*r.batch)
}
