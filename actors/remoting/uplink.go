package remoting

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/store"
)

// request is what a session asks of the uplink. Its answer runs in the actor.
type request struct {
	*Session
	kind   uint64
	encode func(dst []byte) []byte
	answer func(*reader)
}

// closing is closed by the uplink.
type closing chan struct{}

// uplink is the follower's actor. It has one session at a time.
type uplink struct {
	node    *Node
	current *Session
}

func (u *uplink) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case request:
		u.request(ctx, m)
	case closing:
		u.current = nil
		close(m)
	case flush:
		if u.current != nil {
			u.current.flush(ctx)
		}
	case *envelope:
		u.answers(m)
	}
}

func (u *uplink) request(ctx actor.Context, r request) {
	if r.over.Err() != nil {
		return
	}
	if r.kind == opening {
		u.current = r.Session
	}
	if r.ids++; r.answer != nil {
		r.pending[r.ids] = r.answer
	}
	r.post(ctx, r.kind, r.ids, r.encode)
}

func (u *uplink) answers(e *envelope) {
	session, number, items := open(e)
	s := u.current
	if s == nil || s.session != session {
		return
	}
	for s.received++; len(items.Rest) > 0 && s.over.Err() == nil; {
		kind, id, body := items.Number(), items.Number(), items.Bytes()
		switch answer := s.pending[id]; {
		case kind == ended:
			s.end(errEnded)
		case number != s.received || answer == nil:
			s.end(errLost)
		default:
			delete(s.pending, id)
			answer(&reader{store.Fields{Rest: body}})
		}
	}
}
