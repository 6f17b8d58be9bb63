// Package harmonics owns the arithmetic of resonance: a beacon's cadence and mean phase, and which beacons pulse
// alike. A phase is a fraction of a turn, so 0 and 1 are the same place. All of it is pure.
package harmonics

import (
	"math"
	"slices"

	"beacon/runtime/protocol"
)

// Depth is how many of a beacon's newest pulses are measured.
const Depth = 32

// Beat is one pulse's time and phase in a single word, since a node keeps Depth of them for every beacon.
type Beat uint64

const (
	phaseBits = 20
	noPhase   = 1<<phaseBits - 1
	// precision is the number of steps in a turn, in a Beat and in every result.
	precision = 1e6
)

// NewBeat returns the beat of a pulse. The phase counts only if phased is set.
func NewBeat(at protocol.Time, phase float64, phased bool) Beat {
	if !phased {
		return Beat(at)<<phaseBits | noPhase
	}
	return Beat(at)<<phaseBits | Beat(phase*precision+0.5)
}

func (b Beat) at() protocol.Time { return protocol.Time(b >> phaseBits) }

func (b Beat) phase() (float64, bool) { return float64(b&noPhase) / precision, b&noPhase != noPhase }

// Measure returns the rhythm of the beats from an instant on. They come oldest first.
func Measure(handle string, beats []Beat, since protocol.Time) protocol.Rhythm {
	for len(beats) > 0 && beats[0].at() < since {
		beats = beats[1:]
	}
	intervals, phases := make([]float64, 0, Depth), make([]float64, 0, Depth)
	for i, beat := range beats {
		if i > 0 {
			intervals = append(intervals, float64(max(0, beat.at()-beats[i-1].at()))) // a clock can be set back
		}
		if phase, phased := beat.phase(); phased {
			phases = append(phases, phase)
		}
	}
	rhythm := protocol.Rhythm{Handle: handle, Samples: len(beats)}
	if len(intervals) > 0 {
		rhythm.CadenceMS = new(median(intervals))
	}
	if len(phases) > 0 {
		mean, coherence := circularMean(phases)
		if rhythm.Coherence = &coherence; coherence > 0 {
			rhythm.Phase = &mean
		}
	}
	return rhythm
}

// median sorts values, of which there is at least one.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// circularMean averages phases as unit vectors. It returns the result's direction, from 0 up to but not including 1,
// and its length, which is 1 when they all agree.
func circularMean(phases []float64) (mean, coherence float64) {
	var x, y float64
	for _, phase := range phases {
		sin, cos := math.Sincos(2 * math.Pi * phase)
		x, y = x+cos, y+sin
	}
	turn := math.Atan2(y, x)/(2*math.Pi) + 1
	return float64(int(turn*precision+0.5)%precision) / precision, math.Round(math.Hypot(x, y)/float64(len(phases))*precision) / precision
}
