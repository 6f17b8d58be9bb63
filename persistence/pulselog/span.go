package pulselog

import (
	"encoding/binary"
	"math"
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Open is the End of a span that still lasts.
const Open = math.MaxUint64

// Span is a stretch of one beacon's membership of one channel: the seqs after Start, up to End.
type Span struct {
	Channel, Handle string
	Ordinal         uint64 // the seq at which it joined, which orders the members
	Start, End      uint64
	// Stepped says that the beacon has inbound steps, so pulses reach it as copies and not through the span.
	Stepped bool
}

// Received reports whether a record sent to the span's channel reached the member through it.
func (s *Span) Received(r *Record) bool {
	if s.Stepped || r.Seq <= s.Start || r.Seq > s.End || s.Ordinal > r.Upto || s.Handle == r.From {
		return false
	}
	_, excepted := slices.BinarySearch(r.Except, s.Handle)
	return !excepted
}

// Begin returns the writes that store an open span.
func (s Span) Begin() []store.Write { return s.writes(false) }

// Close returns the writes that end an open span. Keys sort by End, so readers never pass spans that ended before
// their cursor.
func (s Span) Close(end uint64) []store.Write {
	deletes := s.writes(true)
	if s.End = end; s.Stepped {
		return deletes
	}
	return append(deletes, s.writes(false)...)
}

func (s Span) writes(remove bool) []store.Write {
	value := store.AppendNumbers(store.AppendTexts(nil, s.Channel, s.Handle), s.Ordinal, s.Start, s.End, store.Bit(s.Stepped))
	writes := []store.Write{{Key: store.NewKey(store.Members, s.Channel).Number(s.End).Number(s.Ordinal), Value: value, Delete: remove}}
	if !s.Stepped {
		writes = append(writes, store.Write{Key: store.NewKey(store.Subscribed, s.Handle).Number(s.End).Name(s.Channel), Value: value, Delete: remove})
	}
	return writes
}

func scanSpans(view *store.View, prefix, from store.Key, visit func(Span) bool) error {
	return view.Scan(prefix, from, func(_ store.Key, value []byte) (bool, error) {
		f := store.Fields{Rest: value}
		span := Span{Channel: string(f.Bytes()), Handle: string(f.Bytes()), Ordinal: f.Number(), Start: f.Number(), End: f.Number(), Stepped: f.Number() == 1}
		return f.Err == nil && visit(span), f.Err
	})
}

// ScanMembers visits a channel's spans that end at or after a seq, until visit returns false. Those still Open come
// last, in the order they joined.
func ScanMembers(view *store.View, channel string, endsFrom uint64, visit func(Span) bool) error {
	return scanSpans(view, store.NewKey(store.Members, channel), store.NewKey(store.Members, channel).Number(endsFrom), visit)
}

// Select returns the selection that is right for a topic's records after a seq.
func Select(view *store.View, topic protocol.Topic, after uint64) (*Selection, error) {
	s := &Selection{Topic: topic}
	if topic.Kind != protocol.Inbox {
		return s, nil
	}
	s.Spans = map[string][]Span{}
	return s, scanSpans(view, store.NewKey(store.Subscribed, topic.Name), store.NewKey(store.Subscribed, topic.Name).Number(after), func(span Span) bool {
		s.Spans[span.Channel] = append(s.Spans[span.Channel], span)
		return true
	})
}

// SaveMemberCount returns the write that ScanChannels reads. An empty channel is not listed.
func SaveMemberCount(channel string, members int) store.Write {
	return store.Write{Key: store.NewKey(store.Channels, channel), Value: binary.AppendUvarint(nil, uint64(members)), Delete: members == 0}
}

// ScanChannels visits the channels that have members, by name from a name on, until visit returns false.
func ScanChannels(view *store.View, from string, visit func(name string, members int) bool) error {
	return view.Scan(store.NewKey(store.Channels), store.NewKey(store.Channels, from), func(key store.Key, value []byte) (bool, error) {
		f := store.Fields{Rest: value}
		members := int(f.Number())
		return f.Err == nil && visit(key.NameAfter(1), members), f.Err
	})
}
