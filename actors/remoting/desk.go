package remoting

import (
	"maps"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/go-json-experiment/json"

	"beacon/actors/wave"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// desk is the leader's actor. It is to its followers what a socket's reading goroutine is to a client: it decodes, and
// looks up idempotency keys, in the order that things arrive.
type desk struct {
	node   *Node
	host   *Host
	guests map[uint64]*guest
}

// guest is the receiving half of a session.
type guest struct {
	courier  *actor.PID
	received uint64
	heard    time.Time
	// Sockets that share a lane only share a wave, and so no lane has to be forgotten.
	lanes [64]wave.Lane
}

// forgetAfter is how long a session may be silent. Its follower has long given it up by then.
const forgetAfter = 5 * silence

func (d *desk) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *Host:
		d.host = m
		d.dismiss(ctx, func(*guest) bool { return true })
	case *envelope:
		d.requests(ctx, m)
	}
}

func (d *desk) dismiss(ctx actor.Context, which func(*guest) bool) {
	maps.DeleteFunc(d.guests, func(_ uint64, g *guest) bool {
		if which(g) {
			ctx.Send(g.courier, reply{kind: ended})
			return true
		}
		return false
	})
}

func (d *desk) requests(ctx actor.Context, e *envelope) {
	session, number, items := open(e)
	if number == 1 {
		items.Number()
		d.admit(ctx, session, items.Number(), string(items.Bytes()))
	}
	g := d.guests[session]
	if g == nil {
		return
	}
	if g.received, g.heard = g.received+1, time.Now(); number != g.received {
		d.dismiss(ctx, func(other *guest) bool { return other == g })
		return
	}
	for len(items.Rest) > 0 {
		d.request(g, items.Number(), items.Number(), &reader{store.Fields{Rest: items.Bytes()}})
	}
}

func (d *desk) admit(ctx actor.Context, session, id uint64, address string) {
	d.dismiss(ctx, func(g *guest) bool { return time.Since(g.heard) > forgetAfter })
	g := &guest{courier: ctx.Spawn(system.Props(func() actor.Actor {
		return &courier{outbox{to: actor.NewPID(address, uplinkName), session: session}}
	}))}
	if d.host == nil {
		ctx.Send(g.courier, reply{kind: ended})
		return
	}
	if d.guests == nil {
		d.guests = map[uint64]*guest{}
	}
	d.guests[session] = g
	limits, err := json.Marshal(d.host.Limits)
	ctx.Send(g.courier, reply{opening, id, err, func(dst []byte) []byte { return append(dst, limits...) }})
}

func (d *desk) request(g *guest, kind, id uint64, r *reader) {
	host, bytes := d.host, len(r.Rest)
	answer := func(err error, encode func([]byte) []byte) { d.node.root.Send(g.courier, reply{kind, id, err, encode}) }
	switch kind {
	case submitted:
		s, lane := r.submit()
		if lane != 0 {
			s.Lane = &g.lanes[lane%uint64(len(g.lanes))]
		}
		s.Answer = func(err error) { answer(err, func(dst []byte) []byte { return host.appendSettled(dst, s, err) }) }
		host.Submit(s, bytes)
	case changed:
		c, err := r.change(d.node.steps)
		if err != nil {
			answer(err, func(dst []byte) []byte { return append(dst, 0) })
			return
		}
		route := c.Route()
		c.Answer = func(verdict error) { host.conclude(route, verdict, answer) }
		host.Change(c, bytes)
	case indexed:
		go func() {
			index, err := host.Term.Index()
			if err != nil {
				err = protocol.Retry(err.Error())
			}
			answer(err, func(dst []byte) []byte { return store.AppendNumbers(dst, index) })
		}()
	case throttled:
		host.RateLimited(string(r.Rest))
	}
}
