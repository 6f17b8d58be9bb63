package pulselog

import (
	"errors"

	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Trim returns the writes that delete every block up to a seq, with its index entries, and that tell readers so.
func Trim(view *store.View, upto uint64) (writes []store.Write, err error) {
	gaps, err := LoadGaps(view)
	if err != nil {
		return nil, err
	}
	var u unpacker
	var cut uint64
	err = view.Scan(store.NewKey(store.Blocks), blockKey(gaps.Cut()+1), func(key store.Key, block []byte) (bool, error) {
		if key.LastNumber() > upto {
			return false, nil
		}
		cut = key.LastNumber()
		writes = append(writes, store.Write{Key: blockKey(cut), Delete: true})
		listed := map[protocol.Topic]bool{}
		return u.unpack(block, func(r *Record) bool {
			r.Topics(func(topic protocol.Topic) {
				if !listed[topic] {
					listed[topic] = true
					writes = append(writes, store.Write{Key: topicKey(topic).Number(cut), Delete: true})
				}
			})
			return true
		})
	})
	if cut == 0 {
		return nil, err
	}
	return append(writes, gaps.WithCut(cut).Save()), err
}

// Redact returns the writes that take the content out of a pulse, its copies, and the relays that descend from it, and
// how many records that is. Their places stay, so cursors, counts and receipts still hold.
func Redact(view *store.View, target *Record) (writes []store.Write, redacted int, err error) {
	last := max(target.Seq, target.Last)
	if target.Root != 0 {
		root, err := Find(view, target.Root)
		if last = view.Seq; root != nil {
			last = root.Last
		} else if err != nil {
			return nil, 0, err
		}
	}
	doomed := map[uint64]bool{}
	var u unpacker
	err = view.Scan(store.NewKey(store.Blocks), blockKey(target.Seq), func(key store.Key, block []byte) (bool, error) {
		p := newEncoder(len(block))
		before := len(doomed)
		var failure error
		_, err := u.unpack(block, func(r *Record) bool {
			kept := *r
			if r.Seq == target.Seq || doomed[r.Parent] {
				doomed[r.Seq] = true
				failure = kept.redact()
			}
			p.encode(&kept)
			return failure == nil
		})
		if len(doomed) > before {
			writes = append(writes, store.Write{Key: blockKey(key.LastNumber()), Value: p.buffer})
		}
		return key.LastNumber() < last, errors.Join(err, failure)
	})
	return writes, len(doomed), err
}

// redact replaces r's slices, and writes into none of them.
func (r *Record) redact() error {
	var p protocol.Pulse
	if err := json.Unmarshal(r.AppendJSON(nil), &p); err != nil {
		return err
	}
	header := protocol.Header{
		Seq: r.Seq, TS: r.TS, From: p.From, FromHandle: r.From, To: r.To, Private: r.Private,
		Hops: p.Hops, Root: r.Root, Parent: r.Parent, Removed: true,
	}
	r.RemovedHash, r.OwnerSig = string(r.AppendPayloadHash(nil)), ""
	r.Head, r.Payload = header.AppendHead(nil, &protocol.Signal{Kind: "removed"}), []byte("null")
	copies := r.Copies
	r.Copies = nil
	for _, own := range copies {
		r.Copies = append(r.Copies, Copy{Handle: own.Handle})
	}
	return nil
}

// AppendPayloadHash appends H of the payload as it was sent, which is what a receipt states.
func (r *Record) AppendPayloadHash(dst []byte) []byte {
	if r.RemovedHash != "" {
		return append(dst, r.RemovedHash...)
	}
	return canon.AppendHash(dst, r.Payload)
}
