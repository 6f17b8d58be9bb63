package pulselog

import (
	"encoding/binary"
	"unsafe"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// A Badger key costs more than a pulse's bytes, so records are packed into blocks.
const (
	// smallBlock keeps a small commit in Badger's write-ahead log, so that it dirties one file and not two.
	smallBlock = store.LargeValue / 4
	// largeBlock sends a large commit to the value log, where compaction does not copy it.
	largeBlock  = store.LargeValue
	largeCommit = 4 * store.LargeValue
	// maxBlock ends a block even though the next relay could have shared a payload in it.
	maxBlock = 1 << 20
)

// Pack returns the blocks and index entries for records in seq order.
func Pack(records []*Record) []store.Write {
	bytes := 0
	for _, r := range records {
		bytes += r.Size() + recordOverhead
	}
	p := newPacker(bytes)
	if bytes >= largeCommit {
		p.target = largeBlock
	}
	for i, r := range records {
		p.index(r)
		p.encode(r)
		if i+1 == len(records) || p.full(records[i+1]) {
			p.cut(r.Seq)
		}
	}
	return p.writes
}

// recordOverhead guesses what a record takes beyond its JSON.
const recordOverhead = 96

type packer struct {
	target int
	writes []store.Write

	// The block being filled.
	buffer   []byte
	previous *Record
	payloads map[*byte]uint64          // the number of each payload that a copy or relay may share
	inlined  uint64                    // payloads so far
	senders  map[protocol.Topic]string // "" once a topic has two
}

func newPacker(bytes int) *packer {
	return &packer{target: smallBlock, buffer: make([]byte, 0, bytes), payloads: map[*byte]uint64{}, senders: map[protocol.Topic]string{}}
}

func (p *packer) full(next *Record) bool {
	return len(p.buffer) >= maxBlock || len(p.buffer) >= p.target && p.payloads[&next.Payload[0]] == 0
}

func (p *packer) cut(last uint64) {
	p.writes = append(p.writes, store.Write{Key: blockKey(last), Value: p.buffer})
	for topic, sender := range p.senders {
		entry := store.Write{Key: topicKey(topic).Number(last)}
		if topic.Kind == protocol.Channel {
			entry.Value = []byte(sender)
		}
		p.writes = append(p.writes, entry)
	}
	p.buffer, p.previous, p.inlined = p.buffer[len(p.buffer):], nil, 0
	clear(p.payloads)
	clear(p.senders)
}

func blockKey(last uint64) store.Key { return store.NewKey(store.Blocks).Number(last) }

func topicKey(t protocol.Topic) store.Key {
	return append(store.NewKey(store.Topics), byte(t.Kind)).Name(t.Name)
}

func (p *packer) index(r *Record) {
	if last := p.previous; last != nil && last.From == r.From && last.To == r.To && !last.Private && len(r.Copies) == 0 {
		return // a sender's run adds no topic
	}
	r.Topics(func(topic protocol.Topic) {
		if sender, listed := p.senders[topic]; !listed {
			p.senders[topic] = r.From
		} else if sender != r.From && sender != "" {
			p.senders[topic] = ""
		}
	})
}

func (p *packer) encode(r *Record) {
	p.previous = r
	for _, n := range [...]uint64{r.Seq, uint64(r.TS), bit(r.Private), r.Upto, r.Root, r.Parent, r.Last} {
		p.number(n)
	}
	for _, text := range [...]string{r.From, r.To.Beacon, r.To.Channel, r.OwnerSig, r.SignedTo, r.Origin, r.RemovedHash} {
		p.buffer = store.AppendField(p.buffer, text)
	}
	p.buffer = store.AppendField(p.buffer, r.Head)
	p.payload(r.Payload, r.Root != 0 || r.Last != 0 || len(r.Copies) > 0)
	p.number(uint64(len(r.Except)))
	for _, handle := range r.Except {
		p.buffer = store.AppendField(p.buffer, handle)
	}
	p.number(uint64(len(r.Copies)))
	for _, c := range r.Copies {
		if p.buffer = store.AppendField(store.AppendField(p.buffer, c.Handle), c.Head); c.Head != nil {
			p.payload(c.Payload, true)
		}
	}
}

func (p *packer) number(n uint64) { p.buffer = binary.AppendUvarint(p.buffer, n) }

// payload writes 0 and the bytes, or the number of the same payload earlier in the block. No JSON value begins where
// a different one does, so the first byte's address identifies it.
func (p *packer) payload(payload []byte, shareable bool) {
	if shareable {
		if earlier := p.payloads[&payload[0]]; earlier != 0 {
			p.number(earlier)
			return
		}
		p.payloads[&payload[0]] = p.inlined + 1
	}
	p.inlined++
	p.buffer = store.AppendField(append(p.buffer, 0), payload)
}

// unpacker decodes blocks without copying: its record points into the block, and is overwritten by the next.
type unpacker struct {
	store.Fields
	record   Record
	payloads [][]byte
}

// unpack visits a block's records until visit returns false.
func (u *unpacker) unpack(block []byte, visit func(*Record) bool) (bool, error) {
	u.Fields, u.payloads = store.Fields{Rest: block}, u.payloads[:0]
	for r := &u.record; len(u.Rest) > 0; {
		r.Seq, r.TS, r.Private, r.Upto = u.Number(), protocol.Time(u.Number()), u.Number() == 1, u.Number()
		r.Root, r.Parent, r.Last = u.Number(), u.Number(), u.Number()
		r.From, r.To.Beacon, r.To.Channel = u.text(), u.text(), u.text()
		r.OwnerSig, r.SignedTo, r.Origin, r.RemovedHash = u.text(), u.text(), u.text(), u.text()
		r.Head, r.Payload = u.Bytes(), u.payload()
		r.Except, r.Copies = r.Except[:0], r.Copies[:0]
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
		if u.Err != nil || !visit(r) {
			return false, u.Err
		}
	}
	return true, nil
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
