package entity

import (
	"time"

	"beacon/actors/wave"
	"beacon/runtime/protocol"
)

// admit applies the rate to each pulse, and passes on those that fit.
func (a *Actor) admit(s *wave.Submit) {
	// Pulses that are settled already, as repeats are, only read. Otherwise the verdict may rest on a change that is
	// not yet on disk, so it waits for that.
	if err := a.check(s.Credential.KeyHash); err != nil || s.Settled() {
		if s.Settled() && a.record.Honours(s.Credential) {
			err = nil
		}
		a.env.Afterwards(func() { s.Answer(err) })
		return
	}
	now, limit, refused := time.Now(), a.record.Trust.Rate(), false
	if a.promotable(now) {
		limit = protocol.Established.Rate()
		a.askForReview()
	}
	for i := range s.Pulses {
		p := &s.Pulses[i]
		if p.Settled() {
			continue
		}
		wait, fits := a.pulses.Take(now, a.env.Limits.Get(limit), time.Minute)
		if p.Charged = fits; !fits {
			p.Err, refused = a.env.Limits.Throttled(limit, wait), true
		}
	}
	if refused {
		a.rejected()
	}
	if s.Settled() {
		s.Answer(nil)
		return
	}
	s.Report = a.env.Limits.Get(limit) > 0 || a.onProbation()
	a.env.Send(wave.Home, s)
}

// reported gives back the rate that refused pulses took, and counts the others towards a promotion.
func (a *Actor) reported(r wave.Report) {
	for range r.Unspent {
		a.pulses.Return()
	}
	if r.Sent > 0 && a.onProbation() {
		a.standing.unsavedPulses += r.Sent
		a.askForReview()
	}
}
