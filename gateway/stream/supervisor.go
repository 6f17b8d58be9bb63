package stream

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/runtime/system"
)

// adopt asks the supervisor for a connection's actor.
type adopt struct {
	connection *connection
	adopted    chan *actor.PID
}

// left says that a connection's transport has ended, which may be a while after its actor has.
type left struct{}

// shutdown ends every connection, and closes its channel when none is left.
type shutdown chan struct{}

type supervisor struct {
	open     int
	stopping bool
	done     shutdown
}

func (s *supervisor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case adopt:
		s.adopt(ctx, m)
	case left:
		s.open--
	case shutdown:
		s.stopping, s.done = true, m
		s.endAll(ctx, Stopping)
	case Ending:
		s.endAll(ctx, m)
	}
	if s.done != nil && s.open == 0 {
		close(s.done)
		s.done = nil
	}
}

func (*supervisor) endAll(ctx actor.Context, why Ending) {
	for _, child := range ctx.Children() {
		ctx.Send(child, why)
	}
}

func (s *supervisor) adopt(ctx actor.Context, m adopt) {
	child := ctx.Spawn(system.Props(func() actor.Actor { return m.connection }))
	s.open++
	if s.stopping {
		ctx.Send(child, Stopping)
	}
	m.adopted <- child
}
