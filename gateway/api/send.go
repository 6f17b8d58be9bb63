package api

import (
	"context"
	"net/http"

	"beacon/actors/wave"
	"beacon/gateway/edge"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// sending is one pulse or one batch, from its request to its reply, over either transport.
type sending struct {
	wave.Submit
	server *Server
	from   *protocol.Beacon
	single [1]wave.Pulse
	fresh  bool // the node has been made fresh for it
}

// sender is what stays the same from one request to the next on a socket.
type sender struct {
	*caller
	address edge.Address
	lane    *wave.Lane
}

func (s *Server) newSending(by *sender, ref string) (*sending, error) {
	from, err := s.ownBeacon(by.caller, ref)
	if err != nil {
		return nil, err
	}
	return &sending{Submit: wave.Submit{Credential: by.Credential, Beacon: from.Handle, Origin: by.address.Host, Lane: by.lane}, server: s, from: from}, nil
}

func (s *sending) parseOne(pulse []byte) error {
	s.Pulses = s.single[:]
	return s.Pulses[0].Parse(pulse, s.server.Limits)
}

// parseBatch refuses a batch only as a whole. A pulse that is malformed is settled with its error.
func (s *sending) parseBatch(pulses [][]byte) error {
	if len(pulses) == 0 {
		return protocol.Invalid("pulses", "must be an array of one or more pulses")
	}
	if err := s.server.Limits.Check(protocol.BatchPulses, "pulses", len(pulses)); err != nil {
		return err
	}
	s.Pulses = make([]wave.Pulse, len(pulses))
	for i, pulse := range pulses {
		s.Pulses[i].Err = s.Pulses[i].Parse(pulse, s.server.Limits)
	}
	return nil
}

// submit takes pulses that verify has seen. It finds their targets, then hands them over. answer must not block.
func (s *sending) submit(ctx context.Context, bytes int, answer func(error)) {
	if err := s.prepare(); err != nil {
		answer(err)
		return
	}
	s.Answer = answer
	s.server.Submit(ctx, &s.Submit, bytes)
}

func (s *sending) prepare() error {
	for i := range s.Pulses {
		p := &s.Pulses[i]
		if p.Err == nil && p.To.Beacon != "" {
			target, err := s.server.lookUp(p.To.Beacon, &s.fresh)
			if p.Err = err; err == nil {
				p.To.Beacon = target.Handle
			} else if protocol.CodeOf(err) != protocol.NotFound {
				return err
			}
		}
		if p.Err == nil && p.IdempotencyKey != "" {
			p.Fingerprint = p.Draft.Fingerprint()
		}
	}
	return nil
}

// verify refuses each pulse whose owner's signature is wrong. The sendings are one entity's, and checking many
// signatures together is cheaper than one by one.
func verify(sendings ...*sending) error {
	var signed []*wave.Pulse
	var claims []signing.Signed
	server, owner := sendings[0].server, sendings[0].from.OwnerPubkey
	for _, s := range sendings {
		for i := range s.Pulses {
			if p := &s.Pulses[i]; p.Err == nil && p.Sig != "" {
				signed = append(signed, p)
				claims = append(claims, signing.Signed{Message: server.domain().Pulse(s.from.ID, &p.Draft), Signature: p.Sig})
			}
		}
	}
	if len(signed) == 0 {
		return nil
	}
	valid, err := server.verifier.Verify(owner, claims)
	for i, ok := range valid {
		if !ok {
			signed[i].Err = signing.Mismatch(claims[i].Message)
		}
	}
	return err
}

func (s *Server) sendOne(c *call) error {
	out, body, err := s.beginSending(c)
	if err != nil {
		return err
	}
	pulse, err := protocol.Canonical(body)
	if err != nil {
		return err
	}
	if err := out.parseOne(pulse); err != nil {
		return err
	}
	p := &out.Pulses[0]
	if key := c.Header.Get("Idempotency-Key"); key != "" {
		if p.IdempotencyKey != "" && p.IdempotencyKey != key {
			return protocol.Invalid("idempotency_key", "differs from the Idempotency-Key header")
		}
		if err := s.Limits.Check(protocol.NameBytes, "Idempotency-Key", len(key)); err != nil {
			return err
		}
		p.IdempotencyKey = key
	}
	if err := out.await(c, len(body)); err != nil {
		return err
	}
	if out.repeated() {
		if err := out.recall(); err != nil {
			return err
		}
	}
	status := http.StatusOK
	if p.Err == nil && p.Outcome.Seq == 0 {
		status = http.StatusAccepted
	}
	return c.replyWith(status, func(dst []byte) ([]byte, error) { return out.appendAck(append(dst, '{')) })
}

func (s *Server) sendBatch(c *call) error {
	out, body, err := s.beginSending(c)
	if err != nil {
		return err
	}
	if c.Header.Get("Idempotency-Key") != "" {
		return protocol.BadRequest.Errorf("a batch takes no Idempotency-Key header; give each pulse its own idempotency_key")
	}
	object, pulses, err := protocol.CanonicalBatch(body)
	if err != nil {
		return err
	}
	for name := range canon.Members(object) {
		if string(name) != "pulses" {
			return protocol.UnknownField(string(name))
		}
	}
	if err := out.parseBatch(pulses); err != nil {
		return err
	}
	if err := out.await(c, len(body)); err != nil {
		return err
	}
	return c.replyWith(http.StatusOK, func(dst []byte) ([]byte, error) { return out.appendBatchAck(append(dst, '{')) })
}

func (s *Server) beginSending(c *call) (out *sending, body []byte, err error) {
	if out, err = s.newSending(&sender{caller: c.caller, address: c.From}, c.PathValue("ref")); err != nil {
		return nil, nil, err
	}
	body, err = c.ReadBody(protocol.BodyBytes)
	return out, body, err
}

func (s *sending) await(c *call, bytes int) error {
	if err := verify(s); err != nil {
		return err
	}
	answered := make(chan error, 1)
	s.submit(c.Context(), bytes, func(err error) { answered <- err })
	err := <-answered
	if err == nil {
		s.audit(c.action)
		c.audited = true
	}
	return err
}
