package pulselog

import (
	"encoding/binary"
	"math/bits"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// A block is a run of records, each written as its difference from the one before: flags, the step in seq, the groups of
// fields that the flags name, the head as an edit of the previous head, and the payload. That halves a small pulse,
// and the bytes that a commit syncs are most of its cost.
const (
	isPrivate = 1 << iota
	hasRoute  // time, sender or target differ from the previous record's
	hasFamily
	hasProof
	hasRecipients
)

// route is the fields that a sender's run of pulses shares.
type route struct {
	TS           protocol.Time
	From, Origin string
	To           protocol.Address
	Upto         uint64
	Private      bool
}

// encoder writes one block at a time.
type encoder struct {
	buffer   []byte
	previous route
	seq      uint64
	head     []byte
	payloads map[*byte]uint64 // the number of each payload that a copy or relay may share
	inlined  uint64           // payloads so far
}

func newEncoder(bytes int) encoder {
	return encoder{buffer: make([]byte, 0, bytes), payloads: map[*byte]uint64{}}
}

// restart begins another block after the last.
func (e *encoder) restart() {
	clear(e.payloads)
	*e = encoder{buffer: e.buffer[len(e.buffer):], head: e.head[:0], payloads: e.payloads}
}

func (e *encoder) encode(r *Record) {
	now := route{r.TS, r.From, r.Origin, r.To, r.Upto, r.Private}
	flags := isPrivate*store.Bit(r.Private) | hasRoute*store.Bit(now != e.previous) | hasFamily*store.Bit(r.Root|r.Parent|r.Last != 0) |
		hasProof*store.Bit(r.OwnerSig != "" || r.RemovedHash != "") | hasRecipients*store.Bit(len(r.Except)+len(r.Copies) > 0)
	e.numbers(flags, r.Seq-e.seq)
	e.previous, e.seq = now, r.Seq
	if flags&hasRoute != 0 {
		e.numbers(uint64(r.TS), r.Upto)
		e.texts(r.From, r.To.Beacon, r.To.Channel, r.Origin)
	}
	if flags&hasFamily != 0 {
		e.numbers(r.Root, r.Parent, r.Last)
	}
	if flags&hasProof != 0 {
		e.texts(r.OwnerSig, r.SignedTo, r.RemovedHash)
	}
	e.edit(r.Head)
	e.payload(r.Payload, flags&(hasFamily|hasRecipients) != 0)
	if flags&hasRecipients != 0 {
		e.recipients(r)
	}
}

func (e *encoder) recipients(r *Record) {
	e.numbers(uint64(len(r.Except)))
	e.texts(r.Except...)
	e.numbers(uint64(len(r.Copies)))
	for _, c := range r.Copies {
		if e.buffer = store.AppendField(store.AppendField(e.buffer, c.Handle), c.Head); c.Head != nil {
			e.payload(c.Payload, true)
		}
	}
}

func (e *encoder) numbers(list ...uint64) { e.buffer = store.AppendNumbers(e.buffer, list...) }
func (e *encoder) texts(list ...string)   { e.buffer = store.AppendTexts(e.buffer, list...) }

// edit writes how many bytes a head shares with the previous one at each end, and what lies between.
func (e *encoder) edit(head []byte) {
	start := sharedStart(head, e.head)
	end := sharedEnd(head[start:], e.head[start:])
	e.numbers(uint64(start), uint64(end))
	e.buffer = store.AppendField(e.buffer, head[start:len(head)-end])
	e.head = append(e.head[:0], head...)
}

// sharedStart and sharedEnd count whole words only, and the bytes of the first that differs.
func sharedStart(a, b []byte) (n int) {
	for ; n+8 <= min(len(a), len(b)); n += 8 {
		if differs := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	return n
}

func sharedEnd(a, b []byte) (n int) {
	for ; n+8 <= min(len(a), len(b)); n += 8 {
		if differs := binary.BigEndian.Uint64(a[len(a)-n-8:]) ^ binary.BigEndian.Uint64(b[len(b)-n-8:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	return n
}

// payload writes 0 and the bytes, or the number of the same payload earlier in the block. No JSON value begins where
// a different one does, so the first byte's address identifies it.
func (e *encoder) payload(payload []byte, shareable bool) {
	if shareable {
		if earlier := e.payloads[&payload[0]]; earlier != 0 {
			e.numbers(earlier)
			return
		}
		e.payloads[&payload[0]] = e.inlined + 1
	}
	e.inlined++
	e.buffer = store.AppendField(append(e.buffer, 0), payload)
}
