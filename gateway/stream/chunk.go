package stream

import (
	"log/slog"
	"math"
	"runtime/debug"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/signing"
)

// chunk is one write to a socket. The actor fills it, a goroutine writes it, and it comes back as a message.
type chunk struct {
	frames []byte
	sent   int   // of frames, by the actor itself
	window int64 // what its replies free

	page     *subscription // if set, a page after cursor is added before the write
	cursor   uint64
	toldGaps bool

	source Source // if set, it adds messages before the write
	more   bool   // it has others

	ending *Ending
	last   bool // it has the goodbye, or the socket has failed
}

// reads reports whether the chunk has a part to come that may block.
func (k *chunk) reads() bool { return k.page != nil || k.source != nil }

func (k *chunk) write(w wire, db *store.Store, credential signing.Credential) {
	defer func() {
		if reason := recover(); reason != nil {
			slog.Error("a connection's writer panicked", "reason", reason, "stack", string(debug.Stack()))
			k.last = true
		}
	}()
	if k.page != nil {
		// The view is closed before the write, so a stalled socket holds none.
		var err error
		if k.ending, err = store.Read(db, func(view *store.View) (*Ending, error) { return k.read(w, view, credential) }); err != nil {
			slog.Error("cannot read the log for a stream", "cause", err)
			k.ending = &Unavailable
		}
	}
	if k.source != nil {
		k.draw(w)
	}
	if len(k.frames) > k.sent && w.write(k.frames[k.sent:]) != nil {
		k.last = true
	}
}

func (k *chunk) read(w wire, view *store.View, credential signing.Credential) (_ *Ending, err error) {
	// The feed will end a revoked connection, but the log may be ahead of the feed.
	if credential.EntityID != "" {
		if honoured, err := catalog.Honours(view, credential); !honoured {
			return &revoked, err
		}
	}
	gaps, err := pulselog.LoadGaps(view)
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps.After(k.cursor) {
		if !k.toldGaps || gap.To == gaps.Cut() {
			k.frames = w.gap(k.frames, k.page.name, gap)
		}
	}
	bounds := pulselog.Bounds{Items: math.MaxInt, Bytes: chunkBytes}
	k.cursor, _, err = pulselog.Read(view, k.page.Topic, k.cursor, bounds, func(d pulselog.Delivery) {
		k.frames = w.pulse(k.frames, k.page.name, d)
	})
	return nil, err
}
