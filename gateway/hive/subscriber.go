package hive

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"beacon/gateway/stream"
	"beacon/persistence/hivestore"
	"beacon/runtime/canon"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

// subscription is a query's result, as seqs, and then a cursor into the log. It holds no event, so a slow reader costs
// no more than a fast one.
type subscription struct {
	id      string
	filters []*nostr.Filter
	stored  []uint64 // yet to be sent
	thinned bool     // retention has taken some of those
	live    bool     // EOSE has been
	cursor  uint64   // the query's view at first, so no event falls between the two
	warned  uint64   // of ephemeral events up to here
}

// subscriber is one socket's subscriptions. The reader changes them, and the connection draws from them.
type subscriber struct {
	relay *Relay
	conn  *stream.Conn
	woken atomic.Bool // and not yet drawn from

	mu            sync.Mutex
	keys          []string
	subscriptions []*subscription
}

func (s *subscriber) wake() {
	if !s.woken.Swap(true) {
		s.conn.Pull(s)
	}
}

func (s *subscriber) add(sub *subscription, keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions, s.keys = append(s.subscriptions, sub), slices.Clone(keys)
}

func (s *subscriber) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub *subscription) bool { return sub.id == id })
}

func (s *subscriber) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.subscriptions)
}

// Draw implements stream.Source.
func (s *subscriber) Draw(out stream.Outlet) (more bool, _ error) {
	s.woken.Store(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	cursor, live := uint64(math.MaxUint64), true
	for _, sub := range s.subscriptions {
		cursor, live = min(cursor, sub.cursor), live && sub.live
	}
	news, err := s.relay.tail.after(s.relay.Store, cursor)
	if err != nil || len(s.subscriptions) == 0 {
		return false, err
	}
	// The view comes after the news, so nothing goes out that came after the key was removed.
	if !live || !s.relay.config.Open {
		if more, err = hivestore.Read(s.relay.Store, func(view hivestore.View) (bool, error) { return s.drawStored(out, view), nil }); more || err != nil {
			return more, err
		}
	}
	return s.drawLive(out, news), nil
}

func (s *subscriber) drawStored(out stream.Outlet, view hivestore.View) (more bool) {
	if !s.relay.admits(view, s.keys...) {
		s.close(out, reason(hive.Stranger(s.keys[0])), func(*subscription) bool { return true })
	}
	for _, sub := range s.subscriptions {
		for ; len(sub.stored) > 0; sub.stored = sub.stored[1:] {
			if out.Full() {
				return true
			}
			if record := view.Load(sub.stored[0]); record != nil {
				sub.send(out, record)
			} else if !sub.thinned {
				sub.thinned = true
				out.Add(message("NOTICE", "retention deleted stored events before they could be sent to "+sub.id))
			}
		}
		if !sub.live {
			sub.live, sub.stored = true, nil
			out.Add(message("EOSE", sub.id))
		}
	}
	return false
}

func (s *subscriber) drawLive(out stream.Outlet, news stretch) (more bool) {
	s.close(out, "error: this subscription fell so far behind that retention deleted events it had not read; ask again",
		func(sub *subscription) bool { return sub.cursor < news.cut })
	for _, sub := range s.subscriptions {
		if max(sub.cursor, sub.warned) < news.lost && slices.ContainsFunc(sub.filters, wantsEphemeral) {
			sub.warned = news.lost
			out.Add(message("NOTICE", "this connection is slow, and ephemeral events may have been missed by "+sub.id))
		}
	}
	for _, record := range news.records {
		for _, sub := range s.subscriptions {
			if out.Full() {
				return true
			}
			if record.Seq > sub.cursor && slices.ContainsFunc(sub.filters, func(f *nostr.Filter) bool { return f.Matches(record.Event()) }) {
				sub.send(out, record)
			}
			sub.cursor = max(sub.cursor, record.Seq)
		}
	}
	for _, sub := range s.subscriptions {
		sub.cursor = max(sub.cursor, news.upto)
	}
	return news.more
}

func wantsEphemeral(f *nostr.Filter) bool {
	return f.Kinds == nil || slices.ContainsFunc(f.Kinds, nostr.Ephemeral)
}

func (s *subscriber) close(out stream.Outlet, why string, ended func(*subscription) bool) {
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub *subscription) bool {
		if ended(sub) {
			out.Add(message("CLOSED", sub.id, why))
		}
		return ended(sub)
	})
}

func (sub *subscription) send(out stream.Outlet, record *hivestore.Record) {
	out.Add(func(dst []byte) []byte {
		dst = append(canon.AppendString(append(dst, `["EVENT",`...), sub.id), ',')
		return append(append(dst, record.JSON...), ']')
	})
}
