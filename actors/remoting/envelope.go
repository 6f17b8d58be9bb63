package remoting

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"beacon/persistence/store"
)

// envelope is the one type of message between nodes: a session, its number in that session, and items.
type envelope = wrapperspb.BytesValue

// An item is its kind, the id that its answer will have, and a body.
const (
	opening   = iota // the follower's address; answered with the leader's limits
	submitted        // a wave.Submit
	changed          // a round.Change
	indexed          // asks how far the follower must have got to be fresh
	throttled        // an entity.RateLimited, which has no answer
	ended            // from the leader: the session is over
)

const (
	// envelopeBytes is when an envelope goes without waiting for the mailbox to empty.
	envelopeBytes = 512 << 10
	// silence is how long a follower waits for the leader's index, which it asks for several times a second.
	silence = 2 * time.Second
)

// flush is an actor's note to itself. It waits behind the mailbox, so that all that has arrived shares one envelope.
type flush struct{}

// outbox is the sending half of a session.
type outbox struct {
	to      *actor.PID
	session uint64
	sent    uint64
	items   []byte
	body    []byte // room to encode in
	hint    int    // the size of the last envelope
}

func (o *outbox) post(ctx actor.Context, kind, id uint64, encode func(dst []byte) []byte) {
	if o.items == nil {
		o.sent++
		o.items = store.AppendNumbers(make([]byte, 0, o.hint+64), o.session, o.sent)
		ctx.Send(ctx.Self(), flush{})
	}
	if o.body = o.body[:0]; encode != nil {
		o.body = encode(o.body)
	}
	o.items = store.AppendField(store.AppendNumbers(o.items, kind, id), o.body)
	if len(o.items) >= envelopeBytes {
		o.body = nil
		o.flush(ctx)
	}
}

func (o *outbox) flush(ctx actor.Context) {
	if o.items != nil {
		ctx.Send(o.to, &envelope{Value: o.items})
		o.items, o.hint = nil, min(len(o.items), envelopeBytes)
	}
}

// open returns an envelope's session and number, and its items to read.
func open(e *envelope) (session, number uint64, items store.Fields) {
	items.Rest = e.Value
	session, number = items.Number(), items.Number()
	return session, number, items
}
