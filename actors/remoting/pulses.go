package remoting

import (
	"bytes"

	"beacon/actors/wave"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Every pulse that a follower takes comes this way, so these are written by hand. Only the pulses that the follower
// could not settle travel, and their results come back in the same order.

func unsettled(s *wave.Submit) (n uint64) {
	for i := range s.Pulses {
		n += store.Bit(!s.Pulses[i].Settled())
	}
	return n
}

func appendSubmit(dst []byte, s *wave.Submit, lane uint64) []byte {
	dst = store.AppendNumbers(store.AppendTexts(dst, s.Credential.EntityID, s.Credential.KeyHash, s.Beacon, s.Origin), lane, unsettled(s))
	for i := range s.Pulses {
		p := &s.Pulses[i]
		if p.Settled() {
			continue
		}
		dst = store.AppendTexts(dst, p.Kind, p.To.Beacon, p.To.Channel, p.Sig, p.IdempotencyKey)
		dst = store.AppendField(store.AppendField(store.AppendField(dst, p.Phase), p.Payload), p.SentTo)
		dst = store.AppendNumbers(dst, store.Bit(p.Private), uint64(p.HopLimit), uint64(p.FanoutBudget), uint64(len(p.Tags)))
		if dst = store.AppendTexts(dst, p.Tags...); p.IdempotencyKey != "" {
			dst = store.AppendField(dst, p.Fingerprint[:])
		}
	}
	return dst
}

// reader reads fields. Its texts are copies, since an actor may keep one for long after the envelope.
type reader struct{ store.Fields }

func (r *reader) text() string { return string(r.Bytes()) }

func (r *reader) optional() []byte {
	if field := r.Bytes(); len(field) > 0 {
		return field
	}
	return nil
}

func (r *reader) submit() (s *wave.Submit, lane uint64) {
	s = new(wave.Submit)
	s.Credential.EntityID, s.Credential.KeyHash, s.Beacon, s.Origin = r.text(), r.text(), r.text(), r.text()
	lane, s.Pulses = r.Number(), make([]wave.Pulse, r.Count())
	for i := range s.Pulses {
		p := &s.Pulses[i]
		p.Kind, p.To.Beacon, p.To.Channel, p.Sig, p.IdempotencyKey = r.text(), r.text(), r.text(), r.text(), r.text()
		p.Phase, p.Payload, p.SentTo = r.optional(), r.Bytes(), r.optional()
		p.Private, p.HopLimit, p.FanoutBudget = r.Number() == 1, int(r.Number()), int(r.Number())
		for range r.Count() {
			p.Tags = append(p.Tags, r.text())
		}
		if p.IdempotencyKey != "" {
			copy(p.Fingerprint[:], r.Bytes())
		}
	}
	return s, lane
}

// What became of one pulse.
const (
	refused   = iota // its error follows
	repeated         // the first one's outcome follows, and its record is on the follower's disk
	dropped          // its counts follow
	committed        // and its head, and its payload if the sender's steps changed that
)

func appendResults(dst []byte, s *wave.Submit) []byte {
	for i := range s.Pulses {
		p := &s.Pulses[i]
		switch o := p.Outcome; {
		case p.Err != nil:
			dst = appendRefusal(append(dst, refused), p.Err)
		case p.Duplicate:
			dst = store.AppendField(append(dst, repeated), o.AppendTo(nil))
		case p.Record == nil:
			dst = appendCounts(append(dst, dropped), o)
		default:
			var payload []byte
			if !bytes.Equal(p.Record.Payload, p.Payload) {
				payload = p.Record.Payload
			}
			dst = store.AppendNumbers(appendCounts(append(dst, committed), o), o.Seq, uint64(p.Record.TS))
			dst = store.AppendField(store.AppendField(dst, p.Record.Head), payload)
		}
	}
	return dst
}

func appendCounts(dst []byte, o *pulselog.Outcome) []byte {
	return store.AppendNumbers(dst, uint64(o.Delivered), uint64(o.Relayed), uint64(o.RelayDeliveries), uint64(o.Cut))
}

// results settles a Submit's pulses. A record gets what a receipt needs, and no more.
func (r *reader) results(s *wave.Submit) {
	type result struct {
		pulselog.Outcome
		pulselog.Record
	}
	room := make([]result, len(s.Pulses))
	for i := range s.Pulses {
		p, o := &s.Pulses[i], &room[i].Outcome
		if p.Settled() {
			continue
		}
		kind := r.Number()
		switch kind {
		case refused:
			p.Err = r.refusal()
			continue
		case repeated:
			first, err := pulselog.ParseOutcome(r.Bytes())
			p.Outcome, p.Duplicate, p.Err = first, true, err
			continue
		}
		p.Outcome = o
		o.Delivered, o.Relayed, o.RelayDeliveries, o.Cut = int(r.Number()), int(r.Number()), int(r.Number()), pulselog.Cut(r.Number())
		if kind == committed {
			p.Record, o.Seq = &room[i].Record, r.Number()
			p.Record.Seq, p.Record.TS, p.Record.Head = o.Seq, protocol.Time(r.Number()), r.Bytes()
			if p.Record.Payload = r.optional(); p.Record.Payload == nil {
				p.Record.Payload = p.Payload
			}
		}
	}
}

func hasRepeat(s *wave.Submit) bool {
	for i := range s.Pulses {
		if s.Pulses[i].Duplicate {
			return true
		}
	}
	return false
}
