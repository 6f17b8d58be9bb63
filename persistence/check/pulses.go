package check

import (
	"crypto/sha256"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// pulseChecker goes through the log in order.
type pulseChecker struct {
	*checker
	cache      *catalog.Cache
	gaps       pulselog.Gaps
	last       uint64
	signatures signing.Verifier
}

func (c *checker) pulses() {
	gaps, err := pulselog.LoadGaps(c.view)
	c.read("the gaps", err)
	p := &pulseChecker{checker: c, cache: catalog.NewCache(c.db), gaps: gaps}
	c.read("a block of pulses", pulselog.ScanBlocks(c.view, func(last uint64, records []*pulselog.Record) {
		of := "the block that ends at " + protocol.PulseID(last)
		for _, r := range records {
			p.record(r)
		}
		if p.last != last {
			c.problem("%s: its last pulse is another", of)
		}
		c.expect(of, "an entry of the topic index", pulselog.Index(records)...)
		c.progress(c.Report)
	}))
	if p.last > c.view.Seq {
		c.problem("there are pulses after the last commit")
	}
	c.read("an idempotency key", pulselog.ScanOutcomes(c.view, func(o *pulselog.Outcome) {
		if o.Seq <= gaps.Cut() {
			return
		}
		r, err := pulselog.Find(c.view, o.Seq)
		if c.read("a pulse", err) && (r == nil || r.RemovedHash == "" && sha256.Sum256(r.Payload) != o.PayloadHash) {
			c.problem("an idempotency key names the pulse %s, which is missing or has another payload", protocol.PulseID(o.Seq))
		}
	}))
}

func (p *pulseChecker) record(r *pulselog.Record) {
	p.Pulses++
	of := "pulse " + protocol.PulseID(r.Seq)
	if r.Seq <= p.last {
		p.problem("%s: it is out of order", of)
	}
	if later := p.gaps.After(r.Seq - 1); len(later) > 0 && later[0].From == r.Seq {
		p.problem("%s: it lies in a gap", of)
	}
	p.last = r.Seq
	var pulse protocol.Pulse
	from, err := p.cache.Sender(r.From)
	if !p.read(of, err) || !p.read(of, json.Unmarshal(r.AppendJSON(nil), &pulse)) {
		return
	}
	if from == nil || pulse.From != from.ID || pulse.Seq != r.Seq || pulse.To != r.To.String() || pulse.Private != r.Private || pulse.SigVerified != (r.OwnerSig != "") {
		p.problem("%s: what readers get does not agree with its record or its sender", of)
		return
	}
	for _, own := range r.Copies {
		if own.Head != nil {
			p.read(of, json.Unmarshal(pulselog.Delivery{Head: own.Head, Payload: own.Payload}.AppendJSON(nil), new(protocol.Pulse)))
		}
	}
	if r.OwnerSig != "" && !pulse.Transformed && !p.signed(r, &pulse, from) {
		p.problem("%s: its owner's signature does not verify", of)
	}
}

func (p *pulseChecker) signed(r *pulselog.Record, pulse *protocol.Pulse, from *protocol.Beacon) bool {
	valid, err := p.signatures.Verify(from.OwnerPubkey, []signing.Signed{{Message: p.notary.Domain.Pulse(from.ID, r.Draft(pulse)), Signature: r.OwnerSig}})
	return err == nil && valid[0]
}
