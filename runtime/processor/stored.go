package processor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// A stored State is storedVersion and then one record for each window and throttle. Every number is a uvarint.
//
//	window:   'w' signals numbers sum scaledSum, then min, max, first and last, each as a length and its JSON
//	throttle: 't' bursts, then for each the milliseconds since the one before, or since 1970, and its count
//
// A float is its bits with the bytes reversed, which makes round numbers short.
const (
	storedVersion  = 1
	storedWindow   = 'w'
	storedThrottle = 't'
)

var errStored = errors.New("the stored state of the processors is damaged, or belongs to other steps")

// AppendBinary appends the state as ParseState reads it. A nil State appends nothing.
func (s State) AppendBinary(dst []byte) []byte {
	if len(s) > 0 {
		dst = append(dst, storedVersion)
	}
	for _, m := range s {
		dst = m.appendBinary(dst)
	}
	return dst
}

func (t *tally) appendBinary(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, storedWindow), uint64(t.signals))
	dst = binary.AppendUvarint(dst, uint64(t.numbers))
	dst = binary.AppendUvarint(dst, bits.ReverseBytes64(math.Float64bits(t.sum)))
	dst = binary.AppendUvarint(dst, bits.ReverseBytes64(math.Float64bits(t.scaledSum)))
	for _, value := range t.values() {
		dst = append(binary.AppendUvarint(dst, uint64(len(*value))), *value...)
	}
	return dst
}

func (p *passes) appendBinary(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, storedThrottle), uint64(len(p.bursts)))
	var before protocol.Time
	for _, b := range p.bursts {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(b.at-before)), uint64(b.count))
		before = b.at
	}
	return dst
}

// ParseState reads what AppendBinary wrote for this chain, and keeps no reference to it. Nothing gives a new State.
func (c Chain) ParseState(stored []byte) (State, error) {
	if len(stored) == 0 {
		return c.NewState(), nil
	}
	var state State
	r := stateReader{rest: stored}
	r.require(r.number() == storedVersion)
	for _, s := range c {
		switch s := s.(type) {
		case *window:
			state = append(state, r.tally(s))
		case *throttle:
			state = append(state, r.passes(s))
		}
	}
	if r.failed || len(r.rest) > 0 {
		return nil, errStored
	}
	return state, nil
}

// stateReader gives zeros where it fails, and remembers that it did.
type stateReader struct {
	rest   []byte
	failed bool
}

func (r *stateReader) require(ok bool) bool {
	r.failed = r.failed || !ok
	return ok
}

func (r *stateReader) number() uint64 {
	n, width := binary.Uvarint(r.rest)
	if r.require(width > 0) {
		r.rest = r.rest[width:]
	}
	return n
}

func (r *stateReader) upTo(most int) int {
	if n := r.number(); r.require(n <= uint64(most)) {
		return int(n)
	}
	return 0
}

func (r *stateReader) float() float64 { return math.Float64frombits(bits.ReverseBytes64(r.number())) }

func (r *stateReader) value() []byte {
	size := r.number()
	if size == 0 || !r.require(size <= uint64(len(r.rest))) {
		return nil
	}
	value := bytes.Clone(r.rest[:size])
	r.rest = r.rest[size:]
	r.require(jsontext.Value(value).IsValid()) // it goes into a payload unchecked
	return value
}

func (r *stateReader) tally(s *window) *tally {
	r.require(r.number() == storedWindow)
	t := &tally{signals: r.upTo(s.size - 1)}
	t.numbers, t.sum, t.scaledSum = r.upTo(t.signals), r.float(), r.float()
	for _, value := range t.values() {
		*value = r.value()
	}
	r.require((t.min == nil || isNumber(t.min)) && (t.max == nil || isNumber(t.max)))
	return t
}

func (r *stateReader) passes(s *throttle) *passes {
	r.require(r.number() == storedThrottle)
	p := &passes{bursts: make([]burst, r.upTo(throttleGrains+1))}
	var at protocol.Time
	for i := range p.bursts {
		at += protocol.Time(r.number())
		p.bursts[i] = burst{at, r.upTo(s.max - p.total)}
		p.total += p.bursts[i].count
		r.require(p.bursts[i].count > 0)
	}
	return p
}
