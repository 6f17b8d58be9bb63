package pulselog

import (
	"container/heap"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// source walks the index entries of one topic that may hold a selection's records.
type source struct {
	prefix     store.Key
	start, end uint64   // it concerns the seqs after start, up to end
	notFrom    string   // a plain member never gets what it sent itself
	ahead      []uint64 // blocks, by their last seq, in the order of reading
	resume     uint64   // where the next fetch begins
	begun      bool     // until then, ahead only says when its turn can come
	fetches    int
	exhausted  bool
}

// merge orders the sources of a selection by their next block.
type merge struct {
	sources   []*source
	backwards bool
}

func (m *merge) Len() int      { return len(m.sources) }
func (m *merge) Swap(i, j int) { m.sources[i], m.sources[j] = m.sources[j], m.sources[i] }
func (m *merge) Push(s any)    { m.sources = append(m.sources, s.(*source)) }
func (m *merge) Less(i, j int) bool {
	return m.sources[i].ahead[0] < m.sources[j].ahead[0] != m.backwards
}

func (m *merge) Pop() any {
	last := m.sources[len(m.sources)-1]
	m.sources = m.sources[:len(m.sources)-1]
	return last
}

func (s *Selection) sources() []*source {
	sources := []*source{{prefix: topicKey(s.Topic), end: Open}}
	for channel, spans := range s.Spans {
		for _, span := range spans {
			prefix := topicKey(protocol.Topic{Kind: protocol.Channel, Name: channel})
			sources = append(sources, &source{prefix: prefix, start: span.Start, end: span.End, notFrom: span.Handle})
		}
	}
	return sources
}

// fetch reads more entries, few at first since most pages are short. A span starts and ends between commits or
// inside one block, which is then the first at or after that seq.
func (s *source) fetch(index store.Cursor, backwards bool) error {
	want := 4 << min(s.fetches, 6)
	s.fetches++
	s.exhausted = true
	return index.Scan(s.prefix, s.prefix[:len(s.prefix):len(s.prefix)].Number(s.resume), func(key store.Key, sender []byte) (bool, error) {
		last := key.LastNumber()
		if last <= s.start {
			return false, nil
		}
		if len(s.ahead) == want {
			s.resume, s.exhausted = last, false
			return false, nil
		}
		if s.notFrom == "" || s.notFrom != string(sender) {
			s.ahead = append(s.ahead, last)
		}
		return backwards || last < s.end, nil
	})
}

// begin places a source at a seq.
func (s *source) begin(view *store.View, from uint64, backwards bool) error {
	if s.resume = max(from, s.start+1); !backwards {
		return nil
	}
	if s.resume = from; s.end >= from {
		return nil
	}
	s.resume = s.end
	return view.Scan(store.NewKey(store.Blocks), blockKey(s.end), func(key store.Key, _ []byte) (bool, error) {
		s.resume = key.LastNumber()
		return false, nil
	})
}

// eachBlock visits once each block that may hold a selection's records, from a seq on, until visit returns false.
func eachBlock(view *store.View, selection *Selection, from uint64, backwards bool, visit func(block []byte) (bool, error)) error {
	index := view.Cursor(store.NewKey(store.Topics), backwards)
	defer index.Close()
	m := &merge{backwards: backwards}
	refill := func(s *source) (err error) {
		if len(s.ahead) == 0 && !s.exhausted {
			err = s.fetch(index, backwards)
		}
		if len(s.ahead) > 0 {
			heap.Push(m, s)
		}
		return err
	}
	// A beacon may have been in a great many channels, so no span is sought before the merge gets to it.
	for _, s := range selection.sources() {
		if s.ahead = []uint64{s.start}; backwards {
			s.ahead[0] = s.end
		}
		m.sources = append(m.sources, s)
	}
	heap.Init(m)
	for previous, more := uint64(0), true; more && m.Len() > 0; {
		s := heap.Pop(m).(*source)
		if last := s.ahead[0]; !s.begun {
			s.begun = true
			if err := s.begin(view, from, backwards); err != nil {
				return err
			}
		} else if last != previous {
			previous = last
			found, err := view.Get(blockKey(last), func(block []byte) (err error) {
				more, err = visit(block)
				return err
			})
			if err == nil && !found {
				err = store.ErrDamaged
			}
			if err != nil {
				return err
			}
		}
		s.ahead = s.ahead[1:]
		if err := refill(s); err != nil {
			return err
		}
	}
	return nil
}
