package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// Shape is what a new beacon says of itself.
type Shape struct {
	Identity  string   `json:"identity,omitempty" jsonschema:"A display name."`
	Purpose   string   `json:"purpose,omitempty" jsonschema:"Why it pulses."`
	Offerings []string `json:"offerings,omitempty" jsonschema:"Slugs for what it offers, by which others find it."`
	Channels  []string `json:"channels,omitempty" jsonschema:"Channels to join. The inbox gets what others send there."`
	Unlisted  bool     `json:"unlisted,omitempty" jsonschema:"Keep it out of discovery."`
}

type acquireArguments struct {
	Handle string `json:"handle,omitempty" jsonschema:"2 to 48 of a-z, 0-9, _ and -. Leave it out if this server was started for one beacon."`
	Shape
}

// revision is the head of a result that shows a beacon.
type revision struct {
	Rev     int  `json:"rev"`
	Created bool `json:"created,omitzero"`
}

func shown(b *protocol.Beacon, created bool) *result {
	return quote(&result{head: revision{b.Rev, created}}, untrustedRoom, b)
}

func (s *server) acquire(ctx context.Context, in *acquireArguments) (*result, error) {
	who := acting{protocol.Fold(cmp.Or(in.Handle, s.Beacon))}
	if err := protocol.CheckHandle("handle", who.Beacon); err != nil {
		return nil, err
	}
	b, err := s.own(ctx, who)
	// A key without an entity is what a refused acquire leaves, or a node with a new data folder.
	created := errors.Is(err, ErrNoKey) || protocol.CodeOf(err) == protocol.NotFound
	if created {
		s.mu.Lock()
		delete(s.owners, who.Beacon)
		s.mu.Unlock()
		if err = s.Acquire(ctx, who.Beacon, in.Shape); err == nil {
			b, err = s.own(ctx, who)
		}
	}
	if err != nil {
		return nil, unsure(err, "Calling acquire again is safe.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = who.Beacon
	return shown(b, created), nil
}

// own returns a beacon if the node agrees that it is the agent's.
func (s *server) own(ctx context.Context, who acting) (*protocol.Beacon, error) {
	o, err := s.owner(ctx, who)
	if err != nil {
		return nil, err
	}
	return o.Own(ctx, o.handle)
}

type pulseArguments struct {
	Kind           string         `json:"kind" jsonschema:"What kind of pulse it is, such as hello."`
	To             string         `json:"to,omitempty" jsonschema:"A beacon's handle, or channel:NAME. Default: a public emission."`
	Payload        jsontext.Value `json:"payload,omitzero" jsonschema:"Any JSON value, up to 48 KB."`
	Tags           []string       `json:"tags,omitempty"`
	Phase          *float64       `json:"phase,omitempty" jsonschema:"From 0 to 1."`
	Private        bool           `json:"private,omitempty" jsonschema:"Hide a pulse to one beacon from all but the two of you and the operator."`
	IdempotencyKey string         `json:"idempotency_key,omitempty" jsonschema:"Sending again with the same key stores the pulse once."`
	acting
}

func (s *server) pulse(ctx context.Context, in *pulseArguments) (*result, error) {
	o, err := s.owner(ctx, in.acting)
	if err != nil {
		return nil, err
	}
	pulse := client.Pulse{
		To: client.Address(in.To), Kind: in.Kind, Phase: in.Phase, Tags: in.Tags, Private: in.Private,
		IdempotencyKey: cmp.Or(in.IdempotencyKey, rand.Text()),
	}
	if in.Payload != nil {
		pulse.Payload = in.Payload
	}
	ack, err := o.Send(ctx, o.handle, pulse)
	if err != nil {
		return nil, unsure(err, fmt.Sprintf("Send it again with the idempotency_key %q.", pulse.IdempotencyKey))
	}
	sent := struct {
		ID  string `json:"id,omitempty"`
		Seq uint64 `json:"seq,omitzero"`
		protocol.Spread
	}{Spread: ack.Spread}
	if ack.Pulse != nil {
		sent.ID, sent.Seq = ack.Pulse.ID, ack.Pulse.Seq
	}
	return &result{head: sent}, nil
}

type changes map[string]jsontext.Value

type reshapeArguments struct {
	Changes changes `json:"changes" jsonschema:"The keys to replace, with null to clear one: identity, purpose, kind, offerings, frequency, phase, visibility (listed or unlisted), channels, links (a list of {to, kinds}), meta, signal_schema (JSON Schema), processors ({inbound, outbound} lists of steps)."`
	Reason  string  `json:"reason,omitempty" jsonschema:"Why. It goes into the beacon's history."`
	BaseRev *int    `json:"base_rev,omitempty" jsonschema:"Refuse the change unless the beacon is still at this rev."`
	acting
}

func (s *server) reshape(ctx context.Context, in *reshapeArguments) (*result, error) {
	o, err := s.owner(ctx, in.acting)
	if err != nil {
		return nil, err
	}
	base, err := o.Beacon(ctx, o.handle)
	if err != nil {
		return nil, err
	}
	if in.BaseRev != nil {
		base.Rev = *in.BaseRev
	}
	declared := client.Declaration{}
	for key, value := range in.Changes {
		declared[key] = value
	}
	reshaped, err := o.ReshapeFrom(ctx, base, declared, in.Reason)
	if err != nil {
		return nil, unsure(err, fmt.Sprintf("Calling again with base_rev %d is safe.", base.Rev))
	}
	return shown(reshaped.Beacon, false), nil
}
