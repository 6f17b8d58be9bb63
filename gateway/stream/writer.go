package stream

import (
	"log/slog"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"beacon/actors/feed"
	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/signing"
)

// wire is a transport's framing and its socket. Only hurry may be called during a write.
type wire interface {
	reply(dst []byte, encode Encoder) []byte
	pulse(dst []byte, topic string, d pulselog.Delivery) []byte
	heartbeat(cursor uint64) []byte
	goodbye(why Ending) []byte
	write(frames []byte) error
	// hurry gives what is left to do, in both directions, a short deadline.
	hurry()
}

// item is one thing in an outbox: a reply, bytes, news, or with only a subscription, a page of its log.
type item struct {
	slot         *Slot
	verbatim     []byte
	subscription *subscription
	news         *feed.Part
	after        uint64
	last         bool
}

// written is the writer's report to its actor.
type written struct {
	window int64
	news   int
	pages  []page
	ending *Ending
	last   bool // the goodbye is out, or the socket has failed
}

type page struct {
	subscription *subscription
	cursor       uint64
}

const (
	// chunkBytes is how much is gathered for one write to the socket: a write for each frame would cost 20 times more.
	chunkBytes = 64 << 10
	pageBytes  = 256 << 10
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// writer sends one outbox. Its buffer is borrowed, so an idle connection has none.
type writer struct {
	store      *store.Store
	wire       wire
	credential signing.Credential
	frames     []byte
	written
}

func (w *writer) write(items []item) (report *written) {
	buffer := buffers.Get().(*[]byte)
	defer func() {
		if reason := recover(); reason != nil {
			slog.Error("a connection's writer panicked", "reason", reason, "stack", string(debug.Stack()))
			w.last, report = true, &w.written
		}
		if cap(w.frames) <= 4*pageBytes {
			*buffer = w.frames[:0]
			buffers.Put(buffer)
		}
	}()
	w.frames = *buffer
	for i := 0; i < len(items) && !w.last; i++ {
		w.encode(&items[i])
		if items[i].last {
			w.flush(0)
			w.last = true
		}
		w.flush(chunkBytes)
	}
	w.flush(0)
	return &w.written
}

func (w *writer) encode(it *item) {
	switch {
	case it.slot != nil:
		w.window += it.slot.cost
		if w.frames = append(w.frames, it.slot.verbatim...); it.slot.reply != nil {
			w.frames = w.wire.reply(w.frames, it.slot.reply)
		}
	case it.news != nil:
		w.news += it.news.Bytes
		it.news.Each(it.after, func(d pulselog.Delivery) {
			w.frames = w.wire.pulse(w.frames, it.subscription.name, d)
			w.flush(chunkBytes)
		})
	case it.subscription != nil:
		w.page(it.subscription, it.after)
	default:
		w.frames = append(w.frames, it.verbatim...)
	}
}

// page reads from the log. Its view is closed before anything is written, so a stalled socket holds no view.
func (w *writer) page(s *subscription, after uint64) {
	mark := len(w.frames)
	ending, err := store.Read(w.store, func(view *store.View) (*Ending, error) {
		// The feed will end a revoked connection, but the log may be ahead of the feed.
		if w.credential.EntityID != "" {
			if honoured, err := catalog.Honours(view, w.credential); !honoured {
				return &revoked, err
			}
		}
		cursor, _, err := pulselog.Read(view, s.Topic, after, pulselog.Bounds{Pulses: math.MaxInt, Bytes: pageBytes}, func(d pulselog.Delivery) {
			w.frames = w.wire.pulse(w.frames, s.name, d)
		})
		if err == nil {
			w.pages = append(w.pages, page{s, cursor})
		}
		return nil, err
	})
	if err != nil {
		slog.Error("cannot read the log for a stream", "cause", err)
		ending, w.frames = &Unavailable, w.frames[:mark]
	}
	if ending != nil {
		w.ending = ending
	}
}

func (w *writer) flush(atLeast int) {
	if len(w.frames) > atLeast {
		w.last = w.last || w.wire.write(w.frames) != nil
		w.frames = w.frames[:0]
	}
}

// A reader may stall for stallTime before it is dropped. Once a connection is ending it has lingerTime in all.
const (
	stallTime  = 5 * time.Minute
	lingerTime = 2 * time.Second
)

// deadline keeps a socket's write deadline.
type deadline struct {
	set     func(time.Time) error
	hurried atomic.Bool
	renewed time.Time
}

// renew is called before each write, and moves the deadline only now and then.
func (d *deadline) renew() {
	if now := time.Now(); now.Sub(d.renewed) > time.Second && !d.hurried.Load() {
		d.renewed = now
		_ = d.set(now.Add(stallTime))
		if d.hurried.Load() { // in the meantime
			_ = d.set(now.Add(lingerTime))
		}
	}
}

// shorten reports whether this was the first call.
func (d *deadline) shorten() bool {
	first := !d.hurried.Swap(true)
	if first {
		_ = d.set(time.Now().Add(lingerTime))
	}
	return first
}
