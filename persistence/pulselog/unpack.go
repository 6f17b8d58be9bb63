package pulselog

import (
	"slices"
	"unsafe"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// unpacker decodes what an encoder wrote. Its record points into the block, and is overwritten by the next.
type unpacker struct {
	store.Fields
	record   Record
	spare    []byte // the head before last, whose room the next takes
	payloads [][]byte
}

// Unpack is the inverse of Pack. Its records point into the writes.
func Unpack(writes []store.Write) (records []*Record, err error) {
	var u unpacker
	var slab []Record
	var heads []byte
	for _, w := range writes {
		if store.Space(w.Key[0]) != store.Blocks {
			continue
		}
		_, err = u.unpack(w.Value, func(r *Record) bool {
			if len(slab) == cap(slab) {
				slab = make([]Record, 0, min(2*cap(slab)+4, 256))
				heads = make([]byte, 0, cap(slab)*len(r.Head))
			}
			start, kept := len(heads), *r
			heads = append(heads, r.Head...)
			kept.Head, kept.Except, kept.Copies = slices.Clip(heads[start:]), slices.Concat(r.Except), slices.Concat(r.Copies)
			slab = append(slab, kept)
			records = append(records, &slab[len(slab)-1])
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// unpack visits a block's records until visit returns false.
func (u *unpacker) unpack(block []byte, visit func(*Record) bool) (bool, error) {
	r := &u.record
	*r = Record{Delivery: Delivery{Head: r.Head[:0]}, Except: r.Except, Copies: r.Copies}
	for u.Fields, u.payloads = (store.Fields{Rest: block}), u.payloads[:0]; len(u.Rest) > 0; {
		if u.next(r); u.Err != nil || !visit(r) {
			return false, u.Err
		}
	}
	return true, nil
}

func (u *unpacker) next(r *Record) {
	flags := u.Number()
	r.Seq, r.Private = r.Seq+u.Number(), flags&isPrivate != 0
	if flags&hasRoute != 0 {
		r.TS, r.Upto = protocol.Time(u.Number()), u.Number()
		r.From, r.To.Beacon, r.To.Channel, r.Origin = u.text(), u.text(), u.text(), u.text()
	}
	if r.Root, r.Parent, r.Last = 0, 0, 0; flags&hasFamily != 0 {
		r.Root, r.Parent, r.Last = u.Number(), u.Number(), u.Number()
	}
	if r.OwnerSig, r.SignedTo, r.RemovedHash = "", "", ""; flags&hasProof != 0 {
		r.OwnerSig, r.SignedTo, r.RemovedHash = u.text(), u.text(), u.text()
	}
	u.edit(r)
	r.Payload = u.payload()
	if r.Except, r.Copies = r.Except[:0], r.Copies[:0]; flags&hasRecipients != 0 {
		u.recipients(r)
	}
}

func (u *unpacker) edit(r *Record) {
	start, end, between, size := u.Number(), u.Number(), u.Bytes(), uint64(len(r.Head))
	if start > size || end > size-start {
		u.Rest, u.Err = nil, store.ErrDamaged
		return
	}
	r.Head, u.spare = append(append(append(u.spare[:0], r.Head[:start]...), between...), r.Head[size-end:]...), r.Head
}

func (u *unpacker) recipients(r *Record) {
	for range u.Count() {
		r.Except = append(r.Except, u.text())
	}
	for range u.Count() {
		c := Copy{Handle: u.text()}
		if head := u.Bytes(); len(head) > 0 {
			c.Head, c.Payload = head, u.payload()
		}
		r.Copies = append(r.Copies, c)
	}
}

func (u *unpacker) text() string {
	field := u.Bytes()
	return unsafe.String(unsafe.SliceData(field), len(field))
}

func (u *unpacker) payload() []byte {
	switch n := u.Number(); {
	case n == 0:
		if payload := u.Bytes(); len(payload) > 0 {
			u.payloads = append(u.payloads, payload)
			return payload
		}
	case n <= uint64(len(u.payloads)):
		return u.payloads[n-1]
	}
	u.Rest, u.Err = nil, store.ErrDamaged
	return nil
}
