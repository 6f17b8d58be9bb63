package processor

import (
	"bytes"
	"slices"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type comparison int

// The comparisons, in the order that compileCondition names them.
const (
	eq comparison = iota
	ne
	gt
	gte
	lt
	lte
	in
	nin
	exists
	missing
	contains
)

// filter drops a signal unless its conditions hold. It reads each distinct path once, into a slot. The first three
// slots are the kind, the phase and the tags.
type filter struct {
	where   []condition
	any     bool
	reads   [inPayload + 1]bool
	payload node
	slots   int
}

type condition struct {
	slot    int
	cmp     comparison
	value   []byte   // normal
	options [][]byte // for in and nin: normal, and sorted
	needle  []byte   // for contains, if the value is a string: its content
}

func compileFilter(f field) *filter {
	f.only("op", "where", "mode")
	s := &filter{slots: int(inPayload)}
	for item := range f.member("where").list() {
		item.only("path", "cmp", "value")
		slot := s.slotFor(item.member("path").path())
		s.where = append(s.where, compileCondition(item, slot))
	}
	if mode := f.member("mode"); !mode.unset() {
		s.any = mode.choice("all", "any") == 1
	}
	return s
}

func (s *filter) slotFor(p path) int {
	if s.reads[p.part] = true; p.part != inPayload {
		return int(p.part)
	}
	n := s.payload.graft(p.levels)
	if !n.ends {
		n.ends, n.slot = true, s.slots
		s.slots++
	}
	return n.slot
}

func compileCondition(f field, slot int) condition {
	cmp := f.member("cmp").choice("eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "exists", "missing", "contains")
	value := f.member("value")
	c := condition{slot: slot, cmp: comparison(cmp), value: normal(value.raw)}
	switch c.cmp {
	case exists, missing:
		// Ignoring the value would turn "exists": false into its opposite.
		if !value.unset() && string(value.raw) != "true" {
			value.refuse("must be left out for exists and missing")
		}
	case gt, gte, lt, lte:
		if !isNumber(value.raw) && !isString(value.raw) {
			value.refuse("must be a number or a string")
		}
	case in, nin:
		if !canon.IsArray(value.raw) {
			value.refuse("must be an array")
		}
		for option := range canon.Elements(value.raw) {
			c.options = append(c.options, normal(option))
		}
		slices.SortFunc(c.options, bytes.Compare)
	default:
		if value.raw == nil {
			value.refuse("may be any JSON value")
		}
	}
	if c.cmp == contains {
		countSearch(f)
		if isString(value.raw) {
			c.needle = content(value.raw)
		}
	}
	return c
}

// countSearch bounds the contains conditions of a chain. Each can read a whole payload, where any other condition
// costs no more than its own length.
func countSearch(f field) {
	f.chain.searches++
	f.within(protocol.ProcessorSearches, f.chain.searches)
}

func (s *filter) apply(r *run) {
	var few [8][]byte
	slots, signal := few[:], &r.out.Signal
	if s.slots > len(few) {
		slots = make([][]byte, s.slots)
	}
	for p := range inPayload {
		if s.reads[p] {
			slots[p] = path{part: p}.read(signal)
		}
	}
	if s.reads[inPayload] {
		s.payload.collect(slots, signal.Payload, 0, false)
	}
	for i := range s.where {
		if c := &s.where[i]; c.holds(slots[c.slot]) == s.any {
			r.out.Dropped = !s.any
			return
		}
	}
	r.out.Dropped = s.any
}

func (c *condition) holds(v []byte) bool {
	switch c.cmp {
	case eq, ne:
		return bytes.Equal(normal(v), c.value) == (c.cmp == eq)
	case in, nin:
		_, found := slices.BinarySearchFunc(c.options, normal(v), bytes.Compare)
		return found == (c.cmp == in)
	case exists, missing:
		return (v != nil) == (c.cmp == exists)
	case contains:
		return c.foundIn(v)
	}
	o, ok := order(v, c.value)
	return ok && (o > 0 && (c.cmp == gt || c.cmp == gte) || o < 0 && (c.cmp == lt || c.cmp == lte) ||
		o == 0 && (c.cmp == gte || c.cmp == lte))
}

func (c *condition) foundIn(v []byte) bool {
	if isString(v) {
		return isString(c.value) && bytes.Contains(content(v), c.needle)
	}
	if !canon.IsArray(v) {
		return false
	}
	for at := 1; at < len(v)-1; {
		end := endOfValue(v, at)
		// The first byte rules out most elements, and normal never changes it.
		if v[at] == c.value[0] && bytes.Equal(normal(v[at:end]), c.value) {
			return true
		}
		at = end + 1
	}
	return false
}
