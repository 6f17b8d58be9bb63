package hive

import (
	"bytes"
	"slices"
	"sort"
	"sync"

	"beacon/persistence/hivestore"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/hive"
)

// tailBytes is how much of the log's end is kept in memory.
const tailBytes = 4 << 20

// tail is the newest events, which every subscriber that keeps up shares, and which are parsed once for all of them.
// It is right even if batches are skipped while no stream is open: a later stream begins after those.
type tail struct {
	mu        sync.Mutex
	listeners map[*subscriber]struct{}
	records   []*hivestore.Record // in order
	bytes     int
	floor     uint64 // it has every event after this
	lost      uint64 // the last ephemeral event that it has let go
}

var rosterRows = hivestore.RowKey(hive.Roster.Key())

// follow sees each commit.
func (t *tail) follow(b *journal.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.listeners) == 0 {
		return
	}
	news := false
	for i, w := range b.Writes {
		if record := hivestore.Logged(b.Writes[i:]); record != nil {
			t.records, t.bytes, news = append(t.records, record), t.bytes+len(record.JSON), true
		}
		news = news || w.Delete && bytes.HasPrefix(w.Key, rosterRows)
	}
	for t.bytes > tailBytes {
		oldest := t.records[0]
		if t.floor, t.bytes = oldest.Seq, t.bytes-len(oldest.JSON); oldest.Ephemeral {
			t.lost = oldest.Seq
		}
		t.records[0], t.records = nil, t.records[1:]
	}
	if news {
		for s := range t.listeners {
			s.wake()
		}
	}
}

func (t *tail) listen(s *subscriber) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.listeners == nil {
		t.listeners = map[*subscriber]struct{}{}
	}
	t.listeners[s] = struct{}{}
}

func (t *tail) leave(s *subscriber) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.listeners, s); len(t.listeners) == 0 {
		t.records, t.bytes = nil, 0
	}
}

// stretch is the events from a cursor up to a seq.
type stretch struct {
	records []*hivestore.Record
	upto    uint64
	more    bool
	// If it came from the log: the last events before it that retention took, and that were never stored.
	cut, lost uint64
}

// stretchRecords bounds a stretch from memory. pieceBytes bounds one from the log.
const stretchRecords = 256

// after returns some events after a cursor, from memory if the cursor is near enough.
func (t *tail) after(db *store.Store, cursor uint64) (stretch, error) {
	t.mu.Lock()
	if cursor >= t.floor {
		defer t.mu.Unlock()
		unread := t.records[sort.Search(len(t.records), func(i int) bool { return t.records[i].Seq > cursor }):]
		s := stretch{records: slices.Clone(unread[:min(len(unread), stretchRecords)]), more: len(unread) > stretchRecords}
		if len(s.records) > 0 {
			s.upto = s.records[len(s.records)-1].Seq
		}
		return s, nil
	}
	s := stretch{upto: t.floor, more: true, lost: t.lost}
	t.mu.Unlock()
	return hivestore.Read(db, func(view hivestore.View) (stretch, error) {
		room := pieceBytes
		for record := range view.After(cursor) {
			if record.Seq > s.upto {
				break
			}
			if s.records, room = append(s.records, record), room-len(record.JSON); room < 0 {
				s.upto = record.Seq
				break
			}
		}
		s.cut = view.Cut()
		return s, nil
	})
}
