package processor

import (
	"bytes"
	"slices"
)

// State is what a chain's windows and throttles remember, in the order of their steps. It is not safe for concurrent
// use, and shares no memory with any signal.
type State []memory

// memory is one step's share of a State.
type memory interface {
	clone() memory
	appendBinary(dst []byte) []byte
}

// NewState returns the state of a chain that has seen nothing. It is nil if no step keeps any.
func (c Chain) NewState() State {
	var state State
	for _, s := range c {
		switch s.(type) {
		case *window:
			state = append(state, &tally{})
		case *throttle:
			state = append(state, &passes{})
		}
	}
	return state
}

// KeptBytes is the size of the values that its windows keep. The rest of a State is small.
func (s State) KeptBytes() (bytes int) {
	for _, m := range s {
		if t, window := m.(*tally); window {
			bytes += len(t.min) + len(t.max) + len(t.first) + len(t.last)
		}
	}
	return bytes
}

// Clone returns a copy that no later Run on s affects.
func (s State) Clone() State {
	clone := slices.Clone(s)
	for i, m := range s {
		clone[i] = m.clone()
	}
	return clone
}

func (t *tally) clone() memory {
	clone := *t
	for _, value := range clone.values() {
		*value = bytes.Clone(*value)
	}
	return &clone
}

// values lists the JSON values that a tally keeps, in their stored order.
func (t *tally) values() [4]*[]byte { return [...]*[]byte{&t.min, &t.max, &t.first, &t.last} }

func (p *passes) clone() memory { return &passes{slices.Clone(p.bursts), p.total} }
