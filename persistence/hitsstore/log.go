package hitsstore

import (
	"encoding/binary"
	"slices"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// Block is the hits of one batch that fell on one day.
type Block struct {
	Site, Host string
	Day        hits.Day
	Hits       []hits.Hit
}

// Amendment is a verdict that a look-up changed after its hit was stored.
type Amendment struct {
	Index   int
	Verdict hits.Verdict
}

// texts lists a hit's strings in their stored order.
func texts(h *hits.Hit) [10]*string {
	return [...]*string{&h.Path, &h.Address, &h.Referrer, &h.Format, &h.UserAgent, &h.Provider, &h.Agent, &h.Category, &h.Method, &h.Signer}
}

// Encode spells each string once. After that it is its number in the order of appearance, where 0 is the empty one.
func (b *Block) Encode() []byte {
	dst := store.AppendField(store.AppendField(make([]byte, 0, 64*len(b.Hits)), b.Site), b.Host)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(b.Day)), uint64(len(b.Hits)))
	numbers := make(map[string]uint64, 2*len(b.Hits))
	for i := range b.Hits {
		h := &b.Hits[i]
		dst = binary.AppendUvarint(binary.AppendUvarint(append(dst, byte(h.State)), uint64(h.At-b.Day.Start())), uint64(h.Status))
		for _, text := range texts(h) {
			if *text == "" {
				dst = append(dst, 0)
			} else if number, seen := numbers[*text]; seen {
				dst = binary.AppendUvarint(dst, number)
			} else {
				number = uint64(len(numbers) + 1)
				numbers[*text], dst = number, store.AppendField(binary.AppendUvarint(dst, number), *text)
			}
		}
	}
	return dst
}

// decodeBlock returns nil for a block that is not of the site, if one is given.
func decodeBlock(value []byte, site string) (*Block, error) {
	f := store.Fields{Rest: value}
	b := &Block{Site: string(f.Bytes()), Host: string(f.Bytes()), Day: hits.Day(f.Number())}
	if site != "" && b.Site != site {
		return nil, f.Err
	}
	b.Hits = make([]hits.Hit, f.Count())
	seen := []string{""}
	for i := range b.Hits {
		h, state := &b.Hits[i], f.Number()
		h.State, h.At, h.Status = hits.State(state), b.Day.Start()+protocol.Time(f.Number()), int(f.Number())
		for _, text := range texts(h) {
			number := f.Number()
			if number == uint64(len(seen)) {
				seen = append(seen, string(f.Bytes()))
			}
			if number >= uint64(len(seen)) || state >= uint64(hits.States) {
				return nil, store.ErrDamaged
			}
			*text = seen[number]
		}
	}
	if f.Err != nil || len(f.Rest) > 0 {
		return nil, store.ErrDamaged
	}
	return b, nil
}

// SaveBlock returns the write for an encoded block.
func SaveBlock(seq uint64, encoded []byte) store.Write {
	return store.Write{Key: store.NewKey(store.HitsLog).Number(seq), Value: encoded}
}

// SaveAmendments returns the write for all of one block's amendments. They lie beside it, since retention may be
// deleting the block at this moment.
func SaveAmendments(seq uint64, amendments []Amendment) store.Write {
	return catalog.Save(store.NewKey(store.HitsIndex).Number(seq), amendments)
}

func (b *Block) amend(view *store.View, seq uint64) error {
	amendments, err := catalog.Load[[]Amendment](view, store.NewKey(store.HitsIndex).Number(seq))
	if amendments == nil {
		return err
	}
	for _, a := range *amendments {
		if a.Index < 0 || a.Index >= len(b.Hits) {
			return store.ErrDamaged
		}
		b.Hits[a.Index].Verdict = a.Verdict
	}
	return nil
}

// ScanBlocks visits the blocks after a seq, as amended. If a site is given, those of others come as nil.
func ScanBlocks(view *store.View, after uint64, site string, visit func(seq uint64, b *Block) bool) error {
	return view.Scan(store.NewKey(store.HitsLog), store.NewKey(store.HitsLog).Number(after+1), func(key store.Key, value []byte) (bool, error) {
		b, err := decodeBlock(value, site)
		if b != nil {
			err = b.amend(view, key.LastNumber())
		}
		return err == nil && visit(key.LastNumber(), b), err
	})
}

// A page ends with the block that brings it to so many hits, or with so many blocks, so that no request runs for long.
const (
	pageHits   = 1000
	pageBlocks = 10_000
)

// ReadPage returns the next hits of a site, or of all, in the order that they arrived.
func ReadPage(view *store.View, after uint64, site string) (*hits.Page, error) {
	page, scanned := &hits.Page{Next: after}, 0
	return page, ScanBlocks(view, after, site, func(seq uint64, b *Block) bool {
		if b != nil {
			for _, hit := range b.Hits {
				page.Hits = append(page.Hits, hits.Stored{Seq: seq, Site: b.Site, Host: b.Host, Hit: hit})
			}
		}
		scanned++
		page.Next, page.HasMore = seq, len(page.Hits) >= pageHits || scanned == pageBlocks
		return !page.HasMore
	})
}

// Trim returns the writes that delete the blocks from one seq up to another, with their amendments.
func Trim(view *store.View, from, upto uint64) (writes []store.Write, _ error) {
	for _, space := range []store.Space{store.HitsLog, store.HitsIndex} {
		view.Sizes(store.NewKey(space), store.NewKey(space).Number(from), func(key store.Key, _ int64) bool {
			if key.LastNumber() <= upto {
				writes = append(writes, store.Write{Key: slices.Clone(key), Delete: true})
			}
			return key.LastNumber() < upto
		})
	}
	return writes, nil
}
