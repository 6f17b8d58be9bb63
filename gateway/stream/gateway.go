// Package stream owns the long-lived connections. Each WebSocket and each SSE stream is an actor, a child of the
// gateway's supervisor. It sends replies in the order of their requests, and each subscription's pulses once and in
// order, from memory while its reader keeps up and from the log when it does not.
package stream

import (
	"context"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/core"
	"beacon/gateway/intake"
	"beacon/runtime/system"
)

// Gateway is the root of the connection actors.
type Gateway struct {
	core                 *core.Core
	supervisor           *actor.PID
	intake               *intake.Intake
	connections, lagging atomic.Int64
	unanswered           atomic.Int64 // bytes, in every connection's window
}

// Start spawns the supervisor. A connection that panics is stopped, and its client resumes from its cursor.
func Start(c *core.Core, in *intake.Intake) *Gateway {
	stop := actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.StopDirective })
	props := system.Props(func() actor.Actor { return new(supervisor) }, actor.WithSupervisor(stop))
	g := &Gateway{core: c, intake: in, supervisor: c.Actors.Root.Spawn(props)}
	c.OnInterrupt(func() { c.Actors.Root.Send(g.supervisor, Unavailable) })
	return g
}

// Stop lets each connection send what it owes and say goodbye. It returns when all have closed, or when ctx ends:
// a process that exits with input unread resets its sockets, and loses what it last wrote to them.
func (g *Gateway) Stop(ctx context.Context) {
	done := make(shutdown)
	g.core.Actors.Root.Send(g.supervisor, done)
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// leave is called once for each open.
func (g *Gateway) leave() { g.core.Actors.Root.Send(g.supervisor, left{}) }

// Census counts the connections, and the subscriptions that are reading the log to catch up.
func (g *Gateway) Census() (connections, lagging int) {
	return int(g.connections.Load()), int(g.lagging.Load())
}
