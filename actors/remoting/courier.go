package remoting

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/runtime/protocol"
)

// reply is a courier's message.
type reply struct {
	kind, id uint64
	refusal  error
	encode   func(dst []byte) []byte
}

// courier is the actor that sends one session's answers.
type courier struct{ outbox }

func (c *courier) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case reply:
		c.reply(ctx, m)
	case flush:
		c.flush(ctx)
	}
}

func (c *courier) reply(ctx actor.Context, r reply) {
	// A pulse that may be lost has broken its lane, which other sockets share.
	if code := protocol.CodeOf(r.refusal); r.kind == ended || r.kind == submitted && r.refusal != nil && (code == protocol.Unavailable || code == "") {
		c.post(ctx, ended, 0, nil)
		c.flush(ctx)
		ctx.Stop(ctx.Self())
		return
	}
	c.post(ctx, r.kind, r.id, func(dst []byte) []byte { return r.encode(appendRefusal(dst, r.refusal)) })
}
