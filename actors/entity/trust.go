package entity

import (
	"cmp"
	"fmt"
	"time"

	"beacon/actors/beacon"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/rate"
)

// AsBefore is the level in a SetTrust that ends a suspension.
const AsBefore protocol.Trust = ""

// rejectionSpan is how long a 429 counts towards a quarantine.
const rejectionSpan = 10 * time.Minute

// rejectionsPerSecond keeps one burst from a well-meant pipeline from earning a quarantine.
const rejectionsPerSecond = 10

// standing is what the actor has noticed, and a Review has yet to act on.
type standing struct {
	rejections, burst rate.Window
	flooding          bool
	unsavedPulses     int
	reviewAsked       bool
}

func (a *Actor) askForReview() {
	if !a.standing.reviewAsked {
		a.standing.reviewAsked = true
		a.env.Send(wave.Home, new(round.Change).Then(wave.Entity(a.id), Review{}))
	}
}

func (a *Actor) rejected() {
	now, s, limit := time.Now(), &a.standing, a.env.Limits.Get(protocol.QuarantineAfterRejections)
	if limit == 0 || a.record == nil || a.record.Trust.Suspends() {
		return
	}
	if _, counts := s.burst.Take(now, rejectionsPerSecond, time.Second); !counts {
		return
	}
	s.rejections.Take(now, limit, rejectionSpan)
	if s.rejections.Count(now, rejectionSpan) >= limit {
		s.flooding = true
		a.askForReview()
	}
}

// onProbation reports whether the entity's pulses still need counting.
func (a *Actor) onProbation() bool {
	return a.record.Trust == protocol.New && a.record.Probation.Pulses < a.env.Limits.Get(protocol.EstablishedAfterPulses)
}

func (a *Actor) promotable(now time.Time) bool {
	served := now.Sub(a.record.Probation.Since.Std()).Seconds()
	return a.record.Trust == protocol.New && !a.onProbation() && served >= float64(a.env.Limits.Get(protocol.EstablishedAfterSeconds))
}

func (a *Actor) review(c *round.Change) error {
	s, next := &a.standing, *a.record
	flooding, pulses := s.flooding, s.unsavedPulses
	s.flooding, s.unsavedPulses, s.reviewAsked = false, 0, false
	if pulses > 0 {
		next.Probation.Pulses += pulses
		a.save(c, next)
	}
	var reason string
	switch until := next.QuarantinedUntil; {
	case flooding && !next.Trust.Suspends():
		reason = fmt.Sprintf("%d rate-limited requests in %.0f minutes", c.Limits.Get(protocol.QuarantineAfterRejections), rejectionSpan.Minutes())
		next.Resumes, next.Trust = next.Trust, protocol.Quarantined
		next.QuarantinedUntil = c.Now.Add(time.Duration(c.Limits.Max(protocol.QuarantineSeconds)) * time.Second)
	case until != 0 && until <= c.Now:
		reason = "the automatic quarantine ended"
		next.Trust, next.Resumes, next.QuarantinedUntil = next.Resumes, "", 0
	case a.promotable(c.Now.Std()):
		reason = "enough time and pulses without a quarantine"
		next.Trust = protocol.Established
	default:
		return nil
	}
	return a.changeTrust(c, next, lineage.System, &reason)
}

func (a *Actor) setTrust(c *round.Change, step *SetTrust) error {
	next := *a.record
	before := cmp.Or(next.Resumes, next.Trust)
	next.Trust, next.Resumes, next.QuarantinedUntil = cmp.Or(step.Trust, before), "", 0
	if next.Trust.Suspends() {
		next.Resumes = before
	}
	step.Result = next.Entity
	if next == *a.record {
		return nil
	}
	return a.changeTrust(c, next, lineage.Operator, step.Reason)
}

// changeTrust stores a new level, and has each beacon write it into its lineage in the same commit.
func (a *Actor) changeTrust(c *round.Change, next catalog.Entity, by string, reason *string) error {
	changes, err := canon.Of(struct {
		Trust protocol.Trust `json:"trust"`
		Until protocol.Time  `json:"until,omitzero"`
	}{next.Trust, next.QuarantinedUntil})
	if err != nil {
		return err
	}
	next.Probation = catalog.Probation{Since: c.Now}
	a.standing.rejections = rate.Window{}
	a.save(c, next)
	cause := lineage.Cause{Actor: by, ChangeKind: lineage.TrustChange, Reason: reason, Changes: changes}
	for _, handle := range a.beacons {
		c.Then(wave.Beacon(handle), beacon.SetTrust{Trust: next.Trust, Cause: cause})
	}
	return nil
}
