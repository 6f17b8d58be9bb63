package schema

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
)

func (r *run) checkArray(a *arrayRules, v int) bool {
	ok := r.checkCount(a.count, v, "item", "items")
	for i, element := range r.elements(v) {
		sub := a.rest
		if i < len(a.tuple) {
			sub = a.tuple[i]
		}
		if sub == nil || r.stopped(ok) {
			break
		}
		ok = r.apply(sub, element) && ok
	}
	if a.unique && !r.stopped(ok) {
		ok = r.checkUnique(v) && ok
	}
	if a.contains != nil && !r.stopped(ok) {
		ok = r.checkContains(a.contains, v) && ok
	}
	return ok
}

func (r *run) checkCount(s span, v int, one, many string) bool {
	size := int(r.values[v].size)
	return s.min <= size && size <= s.max || r.fail(v, func() string { return s.message(size < s.min, one, many) })
}

func (r *run) checkContains(sub *node, v int) bool {
	for _, element := range r.elements(v) {
		if r.probe(sub, element) || r.budget < 0 {
			return true
		}
	}
	return r.fail(v, says("must have an item that matches the schema of contains"))
}

// checkUnique hashes each element's text into an open table. The seed is secret, so collisions cannot be arranged.
func (r *run) checkUnique(v int) bool {
	size := int(r.values[v].size)
	if size < 2 {
		return true
	}
	r.budget -= 2 + 3*size + len(r.raw(v))/bytesPerStep
	slots := 2 << bits.Len(uint(size))
	r.scratch = slices.Grow(r.scratch[:0], slots)[:slots]
	clear(r.scratch)
	seed, mask := maphash.MakeSeed(), uint64(slots-1)
	for i, element := range r.elements(v) {
		raw := r.raw(element)
		slot := maphash.String(seed, raw) & mask
		for ; r.scratch[slot] != 0; slot = (slot + 1) & mask {
			if r.raw(int(r.scratch[slot])) == raw {
				return r.fail(v, func() string { return fmt.Sprintf("must have unique items, but item %d is a repeat", i) })
			}
		}
		r.scratch[slot] = int32(element)
	}
	return true
}
