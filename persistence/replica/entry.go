package replica

import (
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// partBytes bounds an entry, so that what raft sends and caches by count is bounded in bytes.
const partBytes = 256 << 10

// entry is one part of a batch. A batch counts when its last part is in. One with no body opens an epoch.
type entry struct {
	term         uint64 // that the batch was decided in
	part, remain uint64
	body         []byte
}

// entries returns the log's entries for a batch whose records have been packed.
func entries(term uint64, b *journal.Batch, packed []store.Write) (parts [][]byte) {
	const overhead = 3 * binary.MaxVarintLen64
	size := overhead
	for _, w := range slices.Concat(packed, b.Writes) {
		size += len(w.Key) + len(w.Value) + overhead
	}
	body := store.AppendWrites(store.AppendWrites(binary.AppendUvarint(make([]byte, 0, size), b.Seq), packed), b.Writes)
	remain := (len(body) + partBytes - 1) / partBytes
	for some := range slices.Chunk(body, partBytes) {
		remain--
		parts = append(parts, entry{term, uint64(len(parts)), uint64(remain), some}.encode())
	}
	return parts
}

func (e entry) encode() []byte {
	data := make([]byte, 0, len(e.body)+3*binary.MaxVarintLen64)
	return append(store.AppendNumbers(data, e.term, e.part, e.remain), e.body...)
}

func parseEntry(data []byte) (entry, error) {
	f := store.Fields{Rest: data}
	e := entry{term: f.Number(), part: f.Number(), remain: f.Number()}
	e.body = f.Rest
	return e, f.Err
}

// parseBatch returns a batch as its leader had it, and its records packed.
func parseBatch(body []byte) (b *journal.Batch, packed []store.Write, err error) {
	f, b := store.Fields{Rest: body}, new(journal.Batch)
	if b.Seq, packed, b.Writes = f.Number(), f.Writes(), f.Writes(); f.Err != nil {
		return nil, nil, f.Err
	}
	for _, w := range b.Writes {
		switch store.Space(w.Key[0]) {
		case store.Entities:
			b.Entities = append(b.Entities, new(catalog.Entity))
			err = json.Unmarshal(w.Value, b.Entities[len(b.Entities)-1])
		case store.Beacons:
			b.Beacons = append(b.Beacons, new(protocol.Beacon))
			err = json.Unmarshal(w.Value, b.Beacons[len(b.Beacons)-1])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	b.Records, err = pulselog.Unpack(packed)
	return b, packed, err
}
