package processor

import (
	"math"
	"slices"
	"strconv"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type aggregate int

// The aggregates, in the order of their keys in a payload.
const (
	aggAvg aggregate = iota
	aggCount
	aggFirst
	aggLast
	aggMax
	aggMin
	aggSum
)

var aggregateNames = [...]string{"avg", "count", "first", "last", "max", "min", "sum"}

// window turns every size signals into one.
type window struct {
	memory int
	size   int
	field  path
	wants  [len(aggregateNames)]bool
	reads  bool // something other than the count is wanted
	kind   string
	pass   bool
	note   []*node
}

// tally is all that a window keeps of the signals so far. It holds only what the wanted aggregates need.
type tally struct {
	signals, numbers      int
	sum                   float64
	scaledSum             float64 // of the values divided by sumScale, for when sum overflows
	min, max, first, last []byte  // its own copies; empty until there is one
}

const sumScale = 1 << 64

func compileWindow(f field) *window {
	f.only("op", "size", "field", "aggregate", "as_kind", "pass")
	s := &window{memory: f.nextMemory(), size: f.member("size").countWithin(protocol.WindowSize), field: path{part: inPayload}}
	if source := f.member("field"); !source.unset() {
		s.field = source.path()
	}
	for item := range f.member("aggregate").list() {
		a := aggregate(item.choice(aggregateNames[:]...))
		s.wants[a], s.reads = true, s.reads || a != aggCount
	}
	s.kind, s.pass = f.member("as_kind").labelOr("aggregate"), f.member("pass").flag()
	if s.pass {
		s.note = []*node{newNode("window")}
	}
	return s
}

func (s *window) apply(r *run) {
	if r.in.Private {
		return
	}
	t := r.state[s.memory].(*tally)
	if s.reads {
		s.add(t, s.field.read(&r.out.Signal))
	}
	r.out.StateChanged = r.out.StateChanged || s.size > 1
	if t.signals++; t.signals < s.size {
		r.out.Dropped = !s.pass
		return
	}
	result := s.result(t)
	*t = tally{}
	switch {
	case s.pass:
		r.annotate(s.note, result)
	case tooDeep(result, 0):
		r.dropTooLarge()
	default:
		if r.grow(result); !r.out.Dropped {
			r.out.Signal.Kind = s.kind
			r.out.Generation++
		}
	}
}

func (s *window) add(t *tally, value []byte) {
	if s.wants[aggFirst] && len(t.first) == 0 {
		t.first = append(t.first, value...)
	}
	if s.wants[aggLast] && value != nil {
		t.last = append(t.last[:0], value...)
	}
	if !isNumber(value) {
		return
	}
	if s.wants[aggSum] || s.wants[aggAvg] {
		x, _ := canon.Number(value)
		t.numbers, t.sum, t.scaledSum = t.numbers+1, t.sum+x, t.scaledSum+float64(x/sumScale)
	}
	if s.wants[aggMin] && (len(t.min) == 0 || compareNumbers(value, t.min) < 0) {
		t.min = append(t.min[:0], value...)
	}
	if s.wants[aggMax] && (len(t.max) == 0 || compareNumbers(value, t.max) > 0) {
		t.max = append(t.max[:0], value...)
	}
}

func (s *window) result(t *tally) []byte {
	out := make([]byte, 0, 128+len(t.first)+len(t.last))
	for a, wanted := range s.wants {
		if wanted {
			out = append(append(append(out, `,"`...), aggregateNames[a]...), `":`...)
			out = t.appendAggregate(out, aggregate(a))
		}
	}
	out[0] = '{'
	return slices.Clip(append(out, '}'))
}

func (t *tally) appendAggregate(dst []byte, a aggregate) []byte {
	var kept []byte
	switch a {
	case aggCount:
		return strconv.AppendInt(dst, int64(t.signals), 10)
	case aggSum:
		return t.appendSumOver(dst, 1)
	case aggAvg:
		return t.appendSumOver(dst, t.numbers)
	case aggFirst:
		kept = t.first
	case aggLast:
		kept = t.last
	case aggMax:
		kept = t.max
	case aggMin:
		kept = t.min
	}
	if len(kept) == 0 {
		return append(dst, "null"...)
	}
	return append(dst, kept...)
}

// appendSumOver appends the sum divided by n, or null if that is no finite number.
func (t *tally) appendSumOver(dst []byte, n int) []byte {
	x := t.sum / float64(n)
	if math.IsInf(t.sum, 0) {
		x = t.scaledSum / float64(n) * sumScale
	}
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return append(dst, "null"...)
	}
	return canon.AppendNumber(dst, x)
}
