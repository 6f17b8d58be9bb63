package stream

import "log/slog"

// Source is another protocol's subscriptions on one connection. The connection draws from it only as fast as the
// socket takes, so nothing queues for a slow reader: the source keeps a cursor.
type Source interface {
	// Draw adds messages until it has none or out is full, and reports whether it has more. It may read the disk.
	// Calls do not overlap, but come from any goroutine. An error ends the connection.
	Draw(out Outlet) (more bool, err error)
}

// Outlet takes the messages for one write.
type Outlet struct {
	chunk *chunk
	wire  wire
}

// Add adds one message, whether or not the outlet is full.
func (o Outlet) Add(message Encoder) { o.chunk.frames = o.wire.reply(o.chunk.frames, message) }

// Full reports whether there is enough for one write.
func (o Outlet) Full() bool { return len(o.chunk.frames) >= chunkBytes }

// pull says that a source may have messages.
type pull struct{ Source }

// Pull has the connection's one source drawn from, at least once after the call. It does not block, and may be called
// from any goroutine.
func (c *Conn) Pull(source Source) { c.root.Send(c.pid, pull{source}) }

func (c *connection) pull(source Source) {
	if c.source == nil {
		c.source = source
		c.post(item{draw: true})
	}
}

func (k *chunk) draw(w wire) {
	var err error
	if k.more, err = k.source.Draw(Outlet{k, w}); err != nil {
		slog.Error("cannot read the log for a stream", "cause", err)
		k.ending = &Unavailable
	}
}
