package hitsstore

import (
	"encoding/binary"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/hits"
)

// A key for each path would cost more than the hit that it counts, and one value for a whole day would be rewritten
// by every batch. So a batch appends its own tally as a part, and when the appended parts outweigh the day's totals,
// all are folded into new ones. Writing is linear in the hits, and reading a day in its distinct names.
const (
	// partBytes keeps a part out of Badger's value log, where a deleted one would stay.
	partBytes = store.LargeValue * 3 / 4
	// A small part weighs minWeight, and nothing is folded before minFold, which bounds how many parts a day has.
	minWeight = 1 << 10
	minFold   = 128 << 10
)

// SiteDay names one site's totals for one day.
type SiteDay struct {
	Site string
	Day  hits.Day
}

// Head says where a day's parts are. It changes only with a fold.
type Head struct {
	Opened          uint64 // the seq of the day's first block
	First, Appended uint64 // the numbers of the first part, and of the first that no fold wrote
}

func (d SiteDay) headKey() store.Key { return state("day").Number(uint64(d.Day)).Name(d.Site) }
func (d SiteDay) parts() store.Key   { return state("part", d.Site).Number(uint64(d.Day)) }

// Ledger is a day's totals as their one writer holds them.
type Ledger struct {
	SiteDay
	Head
	totals           *hits.Totals
	next             uint64 // the number of the next part
	folded, appended int    // weights
}

// LoadLedger reads a day, which may have no hits yet.
func LoadLedger(view *store.View, day SiteDay) (*Ledger, error) {
	l, tally := &Ledger{SiteDay: day}, hits.NewTally()
	head, err := catalog.Load[Head](view, day.headKey())
	if head != nil {
		l.Head, l.next = *head, head.First
		err = day.scanParts(view, l.First, func(part []byte) error {
			if l.next++; l.next <= l.Appended {
				l.folded += len(part)
			} else {
				l.appended += max(len(part), minWeight)
			}
			_, err := addPart(tally, part)
			return err
		})
	}
	l.totals = hits.NewTotals(tally)
	return l, err
}

// Tally returns the totals, to be read only.
func (l *Ledger) Tally() hits.Tally { return l.totals.Tally }

// Add counts the tally of the block at a seq, or a correction to it, with room bytes for names.
func (l *Ledger) Add(seq uint64, tally hits.Tally, room int) (writes []store.Write) {
	if l.Opened == 0 {
		l.Opened = seq
		writes = append(writes, catalog.Save(l.headKey(), l.Head))
	}
	counted := l.totals.Add(tally, room)
	if l.appended > max(l.folded, minFold) {
		return l.fold()
	}
	for _, part := range encodeParts(counted) {
		writes, l.appended = append(writes, l.append(part)), l.appended+max(len(part), minWeight)
	}
	return writes
}

func (l *Ledger) append(part []byte) store.Write {
	l.next++
	return store.Write{Key: l.parts().Number(l.next - 1), Value: part}
}

func (l *Ledger) fold() (writes []store.Write) {
	for ; l.First < l.next; l.First++ {
		writes = append(writes, store.Write{Key: l.parts().Number(l.First), Delete: true})
	}
	l.folded, l.appended = 0, 0
	for _, part := range encodeParts(l.totals.Tally) {
		writes, l.folded = append(writes, l.append(part)), l.folded+len(part)
	}
	l.Appended = l.next
	return append(writes, catalog.Save(l.headKey(), l.Head))
}

// scanParts starts at the first part, and so passes over none of the deleted ones.
func (d SiteDay) scanParts(view *store.View, first uint64, visit func(part []byte) error) error {
	next := first
	return view.Scan(d.parts(), d.parts().Number(first), func(key store.Key, part []byte) (bool, error) {
		if next++; key.LastNumber() != next-1 {
			return false, store.ErrDamaged
		}
		return true, visit(part)
	})
}

// encodeParts writes each row as its column's number, its name and its counts.
func encodeParts(t hits.Tally) (parts [][]byte) {
	part := make([]byte, 0, min(partBytes, 64*(len(t.Sources)+len(t.Paths))))
	for number, column := range []hits.Column{t.Sources, t.Paths} {
		for name, counts := range column {
			if len(part) >= partBytes {
				parts, part = append(parts, part), make([]byte, 0, store.LargeValue)
			}
			part = store.AppendField(append(part, byte(number)), name)
			for _, n := range counts {
				part = binary.AppendUvarint(part, uint64(n)) // a correction's -1 takes ten bytes, and is rare
			}
		}
	}
	return append(parts, part)
}

// addPart returns how many hits it added.
func addPart(to hits.Tally, part []byte) (added hits.Counts, _ error) {
	columns := []hits.Column{to.Sources, to.Paths}
	for f := (store.Fields{Rest: part}); len(f.Rest) > 0; {
		number, name := f.Number(), f.Bytes()
		var counts hits.Counts
		for state := range counts {
			counts[state] = int64(f.Number())
		}
		if f.Err != nil || number >= uint64(len(columns)) {
			return added, store.ErrDamaged
		}
		kept := columns[number][string(name)] // which, unlike At, copies no name
		if kept == nil {
			kept = columns[number].At(string(name))
		}
		if kept.Add(&counts); number == 0 {
			added.Add(&counts)
		}
	}
	return added, nil
}

// ScanDays visits the days that a query selects, oldest first.
func ScanDays(view *store.View, q hits.Query, visit func(SiteDay, Head) error) error {
	prefix := len(state("day"))
	return view.Scan(state("day"), state("day").Number(uint64(q.Since)), func(key store.Key, value []byte) (bool, error) {
		day := SiteDay{key.NameAfter(prefix + 8), hits.Day(key[:prefix+8].LastNumber())}
		if day.Day > q.Until || q.Site != "" && day.Site != q.Site {
			return day.Day <= q.Until, nil
		}
		var head Head
		if err := json.Unmarshal(value, &head); err != nil {
			return false, err
		}
		return true, visit(day, head)
	})
}

// Sum adds up the totals that a query selects. It reads no hit.
func Sum(view *store.View, q hits.Query) (*hits.Sums, error) {
	sums := hits.NewSums()
	return sums, ScanDays(view, q, func(day SiteDay, head Head) error {
		site, date := sums.Sites.At(day.Site), sums.Days.At(day.Day.String())
		return day.scanParts(view, head.First, func(part []byte) error {
			added, err := addPart(sums.Tally, part)
			site.Add(&added)
			date.Add(&added)
			return err
		})
	})
}
