package schema

import (
	"math/bits"
	"slices"

	"github.com/qri-io/jsonschema"
)

// A step is some 4 ns of work. Compile refuses the schemas that are costly on most documents; the budget stops the
// rest when they meet a document made to suit them. It counts steps, not time, so every node gives the same verdict.
const (
	minBudget       = 800_000
	budgetPerByte   = 16 // for nodes that allow larger payloads
	bytesPerStep    = 64 // when comparing or hashing
	stepsToRecall   = 8
	stepsToRemember = 12
)

// run is one validation in progress.
type run struct {
	outline
	report
	budget   int
	verdicts map[application]bool // of recursive nodes
	library  jsonschema.ValidationState
	scratch  []int32
}

type application struct {
	node  *node
	value int
}

func (r *run) validate(root *node, document []byte) []Failure {
	// One copy, after which every piece of the document is a string for free.
	if !r.read(string(document)) {
		return []Failure{{Message: notCanonical}}
	}
	r.budget = max(minBudget, budgetPerByte*len(document))
	r.apply(root, 0)
	if r.budget < 0 && len(r.failures) < maxFailures {
		return append(r.failures, Failure{Message: tooCostly})
	}
	return r.failures
}

func (r *run) reset() { r.text, r.report, r.verdicts = "", report{}, nil }

// stopped reports whether there is no point in going on, given the verdict so far.
func (r *run) stopped(ok bool) bool { return r.budget < 0 || !ok && r.quiet }

// apply checks the value v against n. Once the budget is spent, its result means nothing.
func (r *run) apply(n *node, v int) bool {
	if r.budget--; r.budget < 0 {
		return false
	}
	if !n.recursive || !r.is(v, kindContainer) {
		return r.check(n, v)
	}
	r.budget -= stepsToRecall
	ok, known := r.verdicts[application{n, v}]
	if known && (ok || r.quiet) {
		return ok
	}
	r.budget -= stepsToRemember
	ok = r.check(n, v)
	if r.verdicts == nil {
		r.verdicts = map[application]bool{}
	}
	r.verdicts[application{n, v}] = ok
	return ok
}

// probe asks whether v matches n, where a mismatch is not in itself a failure.
func (r *run) probe(n *node, v int) bool {
	quiet := r.quiet
	r.quiet = true
	ok := r.apply(n, v)
	r.quiet = quiet
	return ok
}

func (r *run) check(n *node, v int) bool {
	if n.ref != nil {
		return r.apply(n.ref, v)
	}
	k := r.values[v].kind
	if n.kinds&k == 0 {
		return r.fail(v, func() string { return wrongType(n.kinds) })
	}
	for _, c := range n.choices {
		if !r.allows(c, v) {
			return r.fail(v, c.message)
		}
	}
	ok := true
	switch {
	case k&kindNumber != 0 && n.numbers != nil:
		ok = r.checkNumber(n.numbers, v)
	case k == kindString && n.texts != nil:
		ok = r.checkText(n.texts, v)
	case k == kindArray && n.arrays != nil:
		ok = r.checkArray(n.arrays, v)
	case k == kindObject && n.objects != nil:
		ok = r.checkObject(n.objects, v)
	}
	if n.logic == nil || r.stopped(ok) {
		return ok
	}
	return r.checkLogic(n.logic, v) && ok
}

func (r *run) allows(c *choice, v int) bool {
	raw := r.raw(v)
	if len(c.values) == 1 {
		if len(raw) == len(c.values[0]) {
			r.budget -= len(raw) / bytesPerStep
		}
		return raw == c.values[0]
	}
	r.budget -= bits.Len(uint(len(c.values))) + len(raw)/bytesPerStep
	_, found := slices.BinarySearch(c.values, raw)
	return found
}
