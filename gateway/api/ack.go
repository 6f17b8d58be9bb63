package api

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"beacon/actors/wave"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// The functions here finish a JSON object that the caller has opened. They run only after the core's answer, which is
// what makes a receipt mean "on disk". They are the hand-written forms of protocol.Ack and protocol.BatchAck.

// appendAck returns the pulse's own error if it was refused.
func (s *sending) appendAck(dst []byte) ([]byte, error) {
	p := &s.Pulses[0]
	if p.Err != nil {
		return dst, p.Err
	}
	if r := p.Record; r != nil {
		dst = append(r.AppendJSON(append(dst, `"pulse":`...)), `,"receipt":`...)
		var hash [64]byte
		dst = append(s.server.Notary.AppendReceipt(dst, s.from.ID, r.Seq, r.TS, r.AppendPayloadHash(hash[:0])), ',')
	}
	return appendSpread(dst, p), nil
}

func (s *sending) appendBatchAck(dst []byte) ([]byte, error) {
	pairs := append(make([]byte, 0, len(s.Pulses)*92), '[')
	dst = append(dst, `"results":[`...)
	for i := range s.Pulses {
		p := &s.Pulses[i]
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst = append(dst, '{'); p.Err != nil {
			dst = append(appendError(dst, s.server.refusal(p.Err)), '}')
			continue
		}
		if p.Outcome.Seq != 0 {
			dst, pairs = appendResult(dst, pairs, p)
		}
		dst = appendSpread(dst, p)
	}
	dst = s.server.Notary.AppendBatchReceipt(append(dst, `],"receipt":`...), s.from.ID, now(), append(pairs, ']'))
	return append(dst, '}'), nil
}

// appendResult adds an accepted pulse to the reply and to the pairs that the receipt covers.
func appendResult(dst, pairs []byte, p *wave.Pulse) (_, _ []byte) {
	var room [96]byte
	id := protocol.AppendPulseID(room[:0], p.Outcome.Seq)
	hash := id[len(id):]
	if p.Duplicate {
		hash = hex.AppendEncode(hash, p.Outcome.PayloadHash[:])
	} else {
		hash = p.Record.AppendPayloadHash(hash)
	}
	dst = append(append(append(dst, `"id":"`...), id...), `","seq":`...)
	dst = append(append(append(strconv.AppendUint(dst, p.Outcome.Seq, 10), `,"payload_hash":"`...), hash...), `",`...)
	if len(pairs) > 1 {
		pairs = append(pairs, ',')
	}
	pairs = append(append(append(pairs, `["`...), id...), `","`...)
	return dst, append(append(pairs, hash...), `"]`...)
}

func appendSpread(dst []byte, p *wave.Pulse) []byte {
	o := p.Outcome
	dst = strconv.AppendInt(append(dst, `"delivered":`...), int64(o.Delivered), 10)
	dst = strconv.AppendInt(append(dst, `,"relayed":`...), int64(o.Relayed), 10)
	dst = strconv.AppendInt(append(dst, `,"relay_deliveries":`...), int64(o.RelayDeliveries), 10)
	dst = canon.AppendStrings(append(dst, `,"limits":`...), o.Cut.Names())
	if o.Seq == 0 {
		dst = append(dst, `,"dropped":true`...)
	}
	if p.Duplicate {
		dst = append(dst, `,"duplicate":true`...)
	}
	return append(dst, '}')
}

// repeated reports whether a single pulse's reply needs recall first.
func (s *sending) repeated() bool {
	p := &s.Pulses[0]
	return p.Err == nil && p.Duplicate && p.Outcome.Seq != 0
}

// recall reads the disk, to give a duplicate the first pulse's record.
func (s *sending) recall() (err error) {
	p := &s.Pulses[0]
	p.Record, err = store.Read(s.server.Store, func(view *store.View) (*pulselog.Record, error) { return pulselog.Find(view, p.Outcome.Seq) })
	if p.Record == nil {
		p.Record = s.reconstruct(p)
	}
	return err
}

// reconstruct stands in for a first pulse that retention has taken, from its retry and its outcome.
func (s *sending) reconstruct(p *wave.Pulse) *pulselog.Record {
	o, signal := p.Outcome, p.Signal
	header := protocol.Header{Seq: o.Seq, TS: o.TS, From: s.from.ID, FromHandle: s.Beacon, To: p.To, Private: p.Private, SigVerified: p.Sig != ""}
	if header.Removed = sha256.Sum256(signal.Payload) != o.PayloadHash; header.Removed { // its steps had changed it
		signal.Payload = []byte("null")
	}
	return &pulselog.Record{
		Delivery: pulselog.Delivery{Seq: o.Seq, Head: header.AppendHead(nil, &signal), Payload: signal.Payload},
		TS:       o.TS, RemovedHash: hex.EncodeToString(o.PayloadHash[:]),
	}
}
