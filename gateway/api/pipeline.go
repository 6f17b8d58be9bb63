package api

import (
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// pipeline is a socket's requests to send that are parsed and not yet submitted. Signed pulses wait there for those
// that have arrived behind them, to be verified together.
type pipeline struct {
	sendings []*sending
	requests []*message
}

const (
	maxPipeline = 64
	// pulseOverhead is about what a pulse's draft, record and outcome take, however few its bytes on the wire.
	pulseOverhead = 768
)

func (s *session) sendOne(m *message) error {
	return s.send(m, func(out *sending) error { return out.parseOne(m.pulse) })
}

func (s *session) sendBatch(m *message) error {
	return s.send(m, func(out *sending) error { return out.parseBatch(m.pulses) })
}

func (s *session) send(m *message, parse func(*sending) error) error {
	if s.caller == nil {
		return errNotAuthenticated
	}
	ref, _ := canon.Text(m.beacon)
	out, err := s.newSending(&s.sender, ref)
	if err != nil {
		return err
	}
	m.target = out.Beacon
	if err := parse(out); err != nil {
		return err
	}
	if len(out.Pulses) > 1 {
		m.slot.Hold(len(out.Pulses) * pulseOverhead)
	}
	s.sendings, s.requests = append(s.sendings, out), append(s.requests, m)
	if len(out.Pulses) > 1 || out.Pulses[0].Sig == "" || len(s.sendings) == maxPipeline {
		s.Pause()
	}
	return nil
}

// Pause implements stream.Session.
func (s *session) Pause() {
	if len(s.sendings) == 0 {
		return
	}
	err := verify(s.sendings...)
	for i, out := range s.sendings {
		if err == nil && s.conn.Context().Err() != nil { // it may be because an earlier pulse was lost
			err = protocol.Retry("the socket is closing")
		}
		if m := s.requests[i]; err != nil {
			s.fail(m, err)
		} else {
			out.submit(s.conn.Context(), m.bytes, func(err error) { s.acknowledge(m, out, err) })
		}
	}
	clear(s.sendings)
	clear(s.requests)
	s.sendings, s.requests = s.sendings[:0], s.requests[:0]
}

// acknowledge is called by whoever has the answer, on any goroutine.
func (s *session) acknowledge(m *message, out *sending, err error) {
	if err != nil {
		s.fail(m, err)
		return
	}
	out.audit("ws pulse")
	if m.op == "pulses" || !out.repeated() {
		s.reply(m, out)
		return
	}
	system.Go(func() { // no actor waits for the disk
		if err := out.recall(); err != nil {
			s.fail(m, err)
		} else {
			s.reply(m, out)
		}
	})
}

func (s *session) reply(m *message, out *sending) {
	m.slot.Reply(func(dst []byte) []byte {
		ack := out.appendAck
		if m.op == "pulses" {
			ack = out.appendBatchAck
		}
		reply, err := ack(m.open(dst, "ack"))
		if err != nil {
			return s.failure(m, err)(dst)
		}
		return reply
	})
}
