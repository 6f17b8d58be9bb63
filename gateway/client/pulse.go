package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Pulse is a pulse to send.
type Pulse struct {
	To      string   `json:"to,omitempty"`
	Kind    string   `json:"kind"`
	Phase   *float64 `json:"phase,omitzero"`
	Payload any      `json:"payload,omitzero"` // a jsontext.Value goes as it is
	Tags    []string `json:"tags,omitempty"`
	Private bool     `json:"private,omitzero"`
	// IdempotencyKey is made up if it is empty. Give one to make a retry safe across restarts of the caller too.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	HopLimit       *int   `json:"hop_limit,omitzero"`
	FanoutBudget   *int   `json:"fanout_budget,omitzero"`
}

// Address returns a pulse's To as a person writes it, where a bare handle means that beacon.
func Address(to string) string {
	if to == "" || to == "*" || strings.Contains(to, ":") {
		return to
	}
	return "beacon:" + to
}

// sealer finishes one beacon's pulses.
type sealer struct {
	key      *signing.Key // nil to leave them unsigned
	domain   signing.Domain
	beaconID string
}

func (c *Client) sealer(ctx context.Context, beacon string) (s sealer, err error) {
	if s.key = c.Key; s.key == nil {
		return s, nil
	}
	if s.domain, err = c.domain(ctx); err != nil {
		return s, err
	}
	s.beaconID, err = c.beaconID(ctx, beacon)
	return s, err
}

// seal returns a pulse, given as a Pulse or as JSON, with an idempotency key and a signature unless it has them. It
// signs the bytes that it returns, read by the node's own parser.
func (s sealer) seal(pulse any) (jsontext.Value, error) {
	raw, isJSON := pulse.(jsontext.Value)
	if !isJSON {
		var err error
		if raw, err = json.Marshal(pulse); err != nil {
			return nil, err
		}
	}
	object, err := protocol.Canonical(raw)
	if err != nil {
		return nil, err
	}
	var draft protocol.Draft
	if err := draft.Parse(object, new(protocol.Limits)); err != nil {
		return nil, err
	}
	var added []byte
	if canon.Member(object, "idempotency_key") == nil {
		added = append(append(added, `,"idempotency_key":"`...), rand.Text()+`"`...)
	}
	if s.key != nil && canon.Member(object, "sig") == nil {
		added = append(append(added, `,"sig":"`...), s.key.Sign(s.domain.Pulse(s.beaconID, &draft))+`"`...)
	}
	if draft.IdempotencyKey == "" && canon.Member(object, "idempotency_key") != nil {
		return nil, protocol.Invalid("idempotency_key", "must be a string, or left out")
	}
	return append(append(object[:len(object)-1], added...), '}'), nil
}

// Send sends one pulse, a Pulse or a jsontext.Value, and returns when it is on disk. It retries for about a minute if
// the node is away, and waits out a rate limit.
func (c *Client) Send(ctx context.Context, beacon string, pulse any) (*protocol.Ack, error) {
	s, err := c.sealer(ctx, beacon)
	if err != nil {
		return nil, err
	}
	sealed, err := s.seal(pulse)
	if err != nil {
		return nil, err
	}
	var ack protocol.Ack
	return &ack, c.repeat(ctx, beaconPath(beacon)+"/pulse", sealed, &ack)
}

// SendBatch sends pulses in order under one receipt. Each is judged alone, so look at each result.
func (c *Client) SendBatch(ctx context.Context, beacon string, pulses []Pulse) (*protocol.BatchAck, error) {
	s, err := c.sealer(ctx, beacon)
	if err != nil {
		return nil, err
	}
	sealed := make([]jsontext.Value, len(pulses))
	for i := range pulses {
		if sealed[i], err = s.seal(&pulses[i]); err != nil {
			return nil, err
		}
	}
	var ack protocol.BatchAck
	return &ack, c.repeat(ctx, beaconPath(beacon)+"/pulses", map[string]any{"pulses": sealed}, &ack)
}

// repeat posts a request that is safe to repeat until it has an answer.
func (c *Client) repeat(ctx context.Context, path string, body, reply any) error {
	for attempt := 0; ; attempt++ {
		err := c.once(ctx, http.MethodPost, path, body, reply)
		if err == nil {
			return nil
		}
		if err = c.pause(ctx, err, attempt); err != nil {
			return err
		}
	}
}
