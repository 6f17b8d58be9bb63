package schema

import (
	"iter"
	"math"
)

// node is one compiled subschema. Each group of rules is nil unless the subschema uses it.
type node struct {
	at      int   // its entry in the schema's outline
	ref     *node // if set, nothing else is: draft-07 ignores the siblings of $ref
	kinds   kind  // the types it allows; none for the schema false
	choices []*choice
	numbers *numberRules
	texts   *textRules
	arrays  *arrayRules
	objects *objectRules
	logic   *logicRules
	// recursive marks a node that leads back to itself. Its verdicts are remembered, or a choice between two
	// recursive branches would double the work at each level of the document.
	recursive bool
}

// choice is an enum or a const.
type choice struct {
	values []string // canonical JSON, sorted
}

// span is an inclusive range of lengths or counts.
type span struct{ min, max int }

// unbounded is more than any document can hold of anything.
const unbounded = math.MaxInt32

type numberRules struct {
	bounds  []bound
	divisor *divisor
}

type textRules struct {
	length span
	format *format
}

type arrayRules struct {
	count    span
	tuple    []*node
	rest     *node // for the elements after the tuple
	contains *node
	unique   bool
}

type objectRules struct {
	count      span
	properties []*property // in the schema's order, so that it compiles the same way every time
	byName     map[string]*property
	required   []*property
	additional *node
	names      *node
	// tag is a property with fixed values. It is tried first, so most branches of a union are dismissed at once.
	tag       *property
	tagValues *choice
}

type property struct {
	name      string // in quotes
	schema    *node
	dependent *node // applies to the whole object when the property is present
	required  int   // its position in objectRules.required, from 1
}

type logicRules struct {
	all, any, one              []*node
	not, when, then, otherwise *node
}

// target follows references to the node that has the rules. It must not be called before loops are ruled out.
func (n *node) target() *node {
	for n.ref != nil {
		n = n.ref
	}
	return n
}

// inPlace yields the subschemas that n applies to the very value it is given, and whether each is an alternative.
func (n *node) inPlace() iter.Seq2[*node, bool] {
	return func(yield func(*node, bool) bool) {
		more := true
		each := func(alternative bool, nodes ...*node) {
			for _, sub := range nodes {
				more = more && (sub == nil || yield(sub, alternative))
			}
		}
		each(false, n.ref)
		if l := n.logic; l != nil {
			each(false, l.all...)
			each(true, l.any...)
			each(true, l.one...)
			each(false, l.not, l.when, l.then, l.otherwise)
		}
		if n.objects != nil {
			for _, p := range n.objects.properties {
				each(false, p.dependent)
			}
		}
	}
}

// property returns the rules for a name, making them if need be.
func (o *objectRules) property(name string) *property {
	p := o.byName[name]
	if p == nil {
		p = &property{name: name}
		o.byName[name], o.properties = p, append(o.properties, p)
	}
	return p
}

// The methods below return a group of rules, making it if need be.

func (n *node) number() *numberRules {
	if n.numbers == nil {
		n.numbers = &numberRules{}
	}
	return n.numbers
}

func (n *node) text() *textRules {
	if n.texts == nil {
		n.texts = &textRules{length: span{max: unbounded}}
	}
	return n.texts
}

func (n *node) array() *arrayRules {
	if n.arrays == nil {
		n.arrays = &arrayRules{count: span{max: unbounded}}
	}
	return n.arrays
}

func (n *node) object() *objectRules {
	if n.objects == nil {
		n.objects = &objectRules{count: span{max: unbounded}, byName: map[string]*property{}}
	}
	return n.objects
}

func (n *node) combination() *logicRules {
	if n.logic == nil {
		n.logic = &logicRules{}
	}
	return n.logic
}
