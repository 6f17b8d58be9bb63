package processor

import (
	"math"
	"strconv"

	"beacon/runtime/canon"
)

// phaseAlign notes where the collective cycle stands, and how far the signal's phase is from it.
type phaseAlign struct {
	period int64 // in milliseconds
	note   []*node
}

func compilePhaseAlign(f field) *phaseAlign {
	f.only("op", "period_ms")
	return &phaseAlign{period: int64(f.member("period_ms").count()), note: []*node{newNode("phase_align")}}
}

func (s *phaseAlign) apply(r *run) {
	now := int64(r.in.Now)
	collective := float64(now%s.period) / float64(s.period)
	note := append(make([]byte, 0, 128), `{"offset":`...)
	if phase, ok := canon.Number(r.out.Signal.Phase); ok {
		note = canon.AppendNumber(note, phaseOffset(phase, collective))
	} else {
		note = append(note, "null"...)
	}
	note = strconv.AppendInt(append(note, `,"period_ms":`...), s.period, 10)
	note = canon.AppendNumber(append(note, `,"phase":`...), collective)
	note = strconv.AppendInt(append(note, `,"tick":`...), now/s.period, 10)
	r.annotate(s.note, append(note, '}'))
}

// phaseOffset is the shorter way round the cycle, from -0.5 up to 0.5. Nine decimals hide the subtraction's error.
func phaseOffset(phase, collective float64) float64 {
	const cycle = 1e9
	offset := math.Round((phase - collective) * cycle)
	if offset >= cycle/2 {
		offset -= cycle
	} else if offset < -cycle/2 {
		offset += cycle
	}
	return offset / cycle
}

// annotate writes one annotation, over any of that name from an earlier step or beacon.
func (r *run) annotate(name []*node, value []byte) {
	annotations := r.out.Signal.Annotations
	if annotations == nil {
		annotations = []byte("{}")
	}
	r.out.Signal.Annotations, _ = put(annotations, name, value)
}
