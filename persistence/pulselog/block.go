package pulselog

import (
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// A Badger key costs more than a pulse's bytes, so records are packed into blocks.
const (
	// smallBlock is the size in a commit that is too small for the value log. It stays in Badger's write-ahead log, and
	// so dirties one file and not two. Every block of a larger commit is large enough for the value log, where compaction
	// does not copy it.
	smallBlock = store.LargeValue / 4
	// maxBlock ends a block even though the next relay could have shared a payload in it.
	maxBlock = 1 << 20
	// maxBuffer bounds the first guess at a commit's size, which counts a shared payload many times.
	maxBuffer = 8 << 20
)

// Pack returns the blocks and index entries for records in seq order.
func Pack(records []*Record) []store.Write {
	bytes, left := 0, 0 // a guess at them all, and the least that those not yet packed will take
	for _, r := range records {
		bytes, left = bytes+len(r.Payload)+len(r.OwnerSig)+recordOverhead, left+atLeast(r)
	}
	p, tail := newPacker(min(bytes, maxBuffer)), 0
	if left >= store.LargeValue {
		p.target, tail = store.LargeValue, store.LargeValue
	}
	for i, r := range records {
		p.index(r)
		p.encode(r)
		if left -= atLeast(r); i+1 == len(records) || len(p.buffer) >= maxBlock || left >= tail && p.full(records[i+1]) {
			p.cut(r.Seq)
		}
	}
	return p.writes
}

func atLeast(r *Record) int {
	if r.Root != 0 { // a relay may share its payload, but its head and route differ more
		return 2 * recordOverhead
	}
	return len(r.Payload) + len(r.OwnerSig) + recordOverhead/2
}

// recordOverhead guesses what a record takes beyond its payload.
const recordOverhead = 64

type packer struct {
	target int
	writes []store.Write

	// The block being filled.
	encoder
	senders map[protocol.Topic]string // "" once a topic has two
}

func newPacker(bytes int) *packer {
	return &packer{target: smallBlock, encoder: newEncoder(bytes), senders: map[protocol.Topic]string{}}
}

func (p *packer) full(next *Record) bool {
	return len(p.buffer) >= p.target && p.payloads[&next.Payload[0]] == 0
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
	p.restart()
	clear(p.senders)
}

func blockKey(last uint64) store.Key { return store.NewKey(store.Blocks).Number(last) }

func topicKey(t protocol.Topic) store.Key {
	return append(store.NewKey(store.Topics), byte(t.Kind)).Name(t.Name)
}

func (p *packer) index(r *Record) {
	if last := &p.previous; last.From == r.From && last.To == r.To && !last.Private && len(r.Copies) == 0 {
		return // a sender's run adds no topic
	}
	r.Topics(func(topic protocol.Topic) { p.list(topic, r.From) })
}

func (p *packer) list(topic protocol.Topic, from string) {
	if sender, listed := p.senders[topic]; !listed {
		p.senders[topic] = from
	} else if sender != from && sender != "" {
		p.senders[topic] = ""
	}
}
