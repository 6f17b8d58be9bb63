package pulselog_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// history writes random pulses and changes of membership, and keeps the plain twin: a list for every topic.
type history struct {
	*rand.Rand
	seq     uint64
	open    map[[2]string]pulselog.Span
	records []*pulselog.Record
	writes  []store.Write
	lists   map[protocol.Topic][]string
	seqs    map[protocol.Topic][]uint64
}

var (
	handles  = []string{"ann", "anna", "bo", "cy"}
	channels = []string{"red", "redder", "blue"}
)

func (h *history) pick(names []string) string { return names[h.IntN(len(names))] }

func (h *history) move() {
	h.seq++
	key := [2]string{h.pick(channels), h.pick(handles)}
	if span, member := h.open[key]; member {
		h.writes = append(h.writes, span.Close(h.seq)...)
		delete(h.open, key)
		return
	}
	h.open[key] = pulselog.Span{Channel: key[0], Handle: key[1], Ordinal: h.seq, Start: h.seq, End: pulselog.Open, Stepped: h.IntN(5) == 0}
	h.writes = append(h.writes, h.open[key].Begin()...)
}

func (h *history) list(kind protocol.TopicKind, name string, d pulselog.Delivery) {
	topic := protocol.Topic{Kind: kind, Name: name}
	h.lists[topic], h.seqs[topic] = append(h.lists[topic], string(d.AppendJSON(nil))), append(h.seqs[topic], d.Seq)
}

func (h *history) pulse(from string) {
	h.seq += 1 + h.Uint64N(3)
	r := &pulselog.Record{From: from, Private: h.IntN(6) == 0, Root: h.Uint64N(2)}
	r.Delivery = pulselog.Delivery{Seq: h.seq, Head: fmt.Appendf(nil, "{%d from %s, and a tail%s:", h.seq, from, strings.Repeat(" that heads share", h.IntN(3))), Payload: []byte(strings.Repeat("p", 1+h.IntN(6000)))}
	if len(h.records) > 0 && h.IntN(3) == 0 {
		r.Payload = h.records[len(h.records)-1].Payload
	}
	if !r.Private {
		h.list(protocol.Firehose, "", r.Delivery)
		h.list(protocol.Emissions, from, r.Delivery)
		r.To.Channel, r.Upto = h.pick(channels), h.seq-h.Uint64N(2)*h.Uint64N(h.seq)
		h.list(protocol.Channel, r.To.Channel, r.Delivery)
	}
	for _, handle := range handles {
		span, member := h.open[[2]string{r.To.Channel, handle}]
		switch plain := member && !span.Stepped && span.Ordinal <= r.Upto && handle != from; {
		case plain && h.IntN(5) == 0:
			r.Except = append(r.Except, handle)
		case plain:
			h.list(protocol.Inbox, handle, r.Delivery)
		case h.IntN(12) == 0:
			r.Copies = append(r.Copies, pulselog.Copy{Handle: handle})
			h.list(protocol.Inbox, handle, r.Delivery)
		case h.IntN(12) == 0:
			own := pulselog.Copy{Handle: handle, Head: []byte("{" + handle), Payload: [][]byte{r.Payload, []byte("own")}[h.IntN(2)]}
			r.Copies = append(r.Copies, own)
			h.list(protocol.Inbox, handle, pulselog.Delivery{Seq: r.Seq, Head: own.Head, Payload: own.Payload})
		}
	}
	h.records = append(h.records, r)
}

func TestReadsAgreeWithAListForEveryTopic(t *testing.T) {
	for seed := range uint64(4) {
		s, err := store.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		h := &history{Rand: rand.New(rand.NewPCG(seed, 1)), seq: 1, open: map[[2]string]pulselog.Span{}, lists: map[protocol.Topic][]string{}, seqs: map[protocol.Topic][]uint64{}}
		for i := range int(seed%2) * 9 * len(handles) { // an inbox with many channels is read in another way
			idle := pulselog.Span{Channel: fmt.Sprint("idle", i), Handle: handles[i%len(handles)], Ordinal: 1, Start: 1, End: pulselog.Open}
			h.writes = append(h.writes, idle.Begin()...)
		}
		for range 60 {
			from := h.pick(handles)
			for range []int{1, 3, 12, 120}[h.IntN(4)] {
				if h.IntN(25) == 0 {
					h.move()
					from = h.pick(handles)
				}
				h.pulse(from)
			}
			if err := s.Commit(store.Head{Version: s.Head().Version + 1, Seq: h.seq}, append(pulselog.Pack(h.records), h.writes...)); err != nil {
				t.Fatal(err)
			}
			h.records, h.writes = nil, nil
		}
		view, _ := s.View()
		for topic := range h.lists {
			h.check(t, view, topic)
		}
		view.Close()
		_ = s.Close()
	}
}

func (h *history) check(t *testing.T, view *store.View, topic protocol.Topic) {
	want := h.lists[topic]
	readAll := func(cursor uint64, bounds pulselog.Bounds) (got []string, pages int) {
		for more := true; more; pages++ {
			var err error
			if cursor, more, err = pulselog.Read(view, topic, cursor, bounds, func(d pulselog.Delivery) { got = append(got, string(d.AppendJSON(nil))) }); err != nil {
				t.Fatal(err)
			}
		}
		if cursor != view.Seq {
			t.Fatalf("%s: the last page's cursor is %d, not the head", topic, cursor)
		}
		return got, pages
	}
	for range 6 {
		since, limit := h.Uint64N(h.seq), 1+h.IntN(200)
		first, _ := slices.BinarySearch(h.seqs[topic], since+1)
		got, pages := readAll(since, pulselog.Bounds{Items: limit, Bytes: math.MaxInt})
		if !slices.Equal(got, want[first:]) || pages != max(1, (len(got)+limit-1)/limit) {
			t.Fatalf("%s after %d: %d pulses in %d pages of %d; want %d", topic, since, len(got), pages, limit, len(want)-first)
		}
		bounds := pulselog.Bounds{Items: limit, Bytes: []int{math.MaxInt, 1 + h.IntN(20_000)}[h.IntN(2)]}
		cursor, err := pulselog.Newest(view, topic, bounds)
		got, pages = readAll(cursor, bounds)
		whole := bounds.Bytes < math.MaxInt || len(got) == min(limit, len(want))
		if err != nil || pages != 1 || len(got) == 0 || !whole || !slices.Equal(got, want[len(want)-len(got):]) {
			t.Fatalf("%s: the newest %+v gave %d pulses in %d pages, %v", topic, bounds, len(got), pages, err)
		}
	}
	if topic.Kind == protocol.Firehose {
		for i, seq := range h.seqs[topic] {
			if r, err := pulselog.Find(view, seq); err != nil || string(r.AppendJSON(nil)) != want[i] {
				t.Fatalf("Find(%d) gave another record, %v", seq, err)
			}
		}
		if r, _ := pulselog.Find(view, 1); r != nil {
			t.Fatal("Find gave a record for a seq that has none")
		}
	}
}

func TestRelaysShareOnePayload(t *testing.T) {
	payload := []byte(strings.Repeat("x", 48<<10))
	var family []*pulselog.Record
	for seq := range uint64(200) {
		family = append(family, &pulselog.Record{Delivery: pulselog.Delivery{Seq: seq + 1, Head: []byte("{"), Payload: payload}, From: "ann", Root: 1})
	}
	stored := 0
	for _, w := range pulselog.Pack(family) {
		stored += len(w.Value)
	}
	if stored > 2*len(payload) {
		t.Errorf("200 relays of one payload take %d bytes", stored)
	}
}
