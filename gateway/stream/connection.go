package stream

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/feed"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// The actor's notes to itself. It also gets *Slot, pull and Ending, the feed's messages, and *chunk.
type (
	// flush waits behind the mailbox, so that all that has arrived shares one write.
	flush   struct{}
	beatDue struct{}
)

const heartbeatEvery = 20 * time.Second

// connection is the actor. It decides what goes out and in which order, and encodes it. A goroutine that lives for one
// write does what can block: reading the log, and the write itself.
type connection struct {
	*Gateway
	conn *Conn
	wire wire

	credential    signing.Credential
	replied       uint64           // the last slot that has had its turn
	early         map[uint64]*Slot // filled before their turn
	subscriptions map[protocol.Topic]*subscription
	behind        int64 // of those
	heartbeat     *time.Timer
	source        Source // set while its turn waits in the outbox

	outbox     []item
	backlog    int       // bytes of news in the outbox
	flushing   bool      // a write is in progress, or about to be
	writeBegan time.Time // zero if none is in progress
	ending     bool      // the outbox has had its last item
}

func (c *connection) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		c.started(ctx.Self())
	case *Slot:
		c.filled(ctx, m)
	case feed.Watch:
		c.watch(ctx, m)
	case feed.Attached:
		c.attached(m)
	case *feed.News:
		c.news(m)
	case pull:
		c.pull(m.Source)
	case beatDue:
		c.askForBeat(ctx)
	case feed.Beat:
		c.beat(m.Head)
	case feed.Revoked:
		c.end(revoked)
	case feed.Lost:
		c.end(Unavailable)
	case Ending:
		c.end(m)
	case flush:
		c.flush(ctx)
	case *chunk:
		c.wrote(ctx, m)
	case *actor.Stopped:
		c.stopped(ctx)
		return
	}
	c.schedule(ctx)
}

func (c *connection) started(self *actor.PID) {
	c.heartbeat = time.AfterFunc(heartbeatEvery, func() { c.conn.root.Send(self, beatDue{}) })
}

func (c *connection) watch(ctx actor.Context, m feed.Watch) {
	c.credential = m.Credential
	ctx.Request(c.core.Feed, m)
}

// askForBeat goes by way of the feed, so that the beat comes after all the news that it covers.
func (c *connection) askForBeat(ctx actor.Context) {
	c.heartbeat.Reset(heartbeatEvery)
	ctx.Request(c.core.Feed, feed.Beat{})
}

// schedule has the outbox written, unless that is under way.
func (c *connection) schedule(ctx actor.Context) {
	if !c.flushing && len(c.outbox) > 0 {
		c.flushing = true
		ctx.Send(ctx.Self(), flush{})
	}
}

// filled gives a slot its turn, and then those that were waiting for it.
func (c *connection) filled(ctx actor.Context, slot *Slot) {
	if slot.number != c.replied+1 {
		if c.early == nil {
			c.early = map[uint64]*Slot{}
		}
		c.early[slot.number] = slot
		return
	}
	for ; slot != nil && !c.ending; slot = c.early[c.replied+1] {
		c.replied++
		delete(c.early, slot.number)
		if slot.follow != nil {
			slot.reply = c.subscribe(ctx, slot.follow)
		}
		if slot.unfollow != nil {
			c.unsubscribe(ctx, *slot.unfollow)
		}
		c.post(item{slot: slot, verbatim: slot.verbatim})
		if slot.ending != nil {
			c.end(*slot.ending)
		}
	}
}

func (c *connection) end(why Ending) {
	c.post(item{verbatim: c.wire.goodbye(why), last: true})
	c.ending = true
	c.conn.refuse()
	c.wire.hurry()
}

func (c *connection) stopped(ctx actor.Context) {
	c.heartbeat.Stop()
	ctx.Request(c.core.Feed, feed.Leave{})
	c.conn.refuse()
	c.wire.hurry()
	c.conn.window.close()
	c.connections.Add(-1)
	c.lagging.Add(-c.behind)
	c.conn.busy.Done()
}
