package harmonics

import (
	"cmp"
	"math"
	"slices"

	"beacon/runtime/protocol"
)

// Two beacons are in harmony within these. The slack lets 0.7 and 0.8 count as 0.1 apart.
const (
	cadenceTolerance = 0.1 + slack // of the longer cadence
	phaseTolerance   = 0.1 + slack
	slack            = 1e-9
)

// voice is a rhythm that has both a cadence and a phase.
type voice struct {
	handle         string
	cadence, phase float64
}

// Groups returns sets of two or more beacons in which every pair is in harmony, largest first. Harmony is not
// transitive, so a beacon that fits two sets joins the one with the shorter cadence.
func Groups(rhythms []protocol.Rhythm) []protocol.Harmony {
	var voices []voice
	for _, r := range rhythms {
		if r.CadenceMS != nil && r.Phase != nil {
			voices = append(voices, voice{r.Handle, *r.CadenceMS, *r.Phase})
		}
	}
	slices.SortFunc(voices, func(a, b voice) int {
		if a.cadence != b.cadence {
			return cmp.Compare(a.cadence, b.cadence)
		}
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.handle, b.handle))
	})
	var groups []protocol.Harmony
	for len(voices) > 0 {
		var group []voice
		if group, voices = gather(voices); len(group) > 1 {
			groups = append(groups, describe(group))
		}
	}
	slices.SortStableFunc(groups, func(a, b protocol.Harmony) int { return len(b.Handles) - len(a.Handles) })
	return groups
}

// gather takes the first voice, and each later one that keeps the group within the tolerances. rest stays in order.
func gather(voices []voice) (group, rest []voice) {
	first, rest := voices[0], voices[:0]
	var behind, ahead float64 // the arc that the group covers, from the first voice's phase
	for _, v := range voices {
		offset := v.phase - first.phase
		offset -= math.Round(offset) // the shorter way round
		if v.cadence-first.cadence > cadenceTolerance*v.cadence || max(ahead, offset)-min(behind, offset) > phaseTolerance {
			rest = append(rest, v)
			continue
		}
		group, behind, ahead = append(group, v), min(behind, offset), max(ahead, offset)
	}
	return group, rest
}

func describe(group []voice) (harmony protocol.Harmony) {
	var cadences, phases []float64
	for _, v := range group {
		harmony.Handles, cadences, phases = append(harmony.Handles, v.handle), append(cadences, v.cadence), append(phases, v.phase)
	}
	slices.Sort(harmony.Handles)
	harmony.CadenceMS = median(cadences)
	harmony.Phase, _ = circularMean(phases)
	return harmony
}
