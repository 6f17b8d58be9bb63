package schema

import (
	"fmt"
	"slices"
)

// maxNodes is more subschemas than 16 KB can hold. It matters where that limit is lifted.
const maxNodes = 8192

// compiler turns a schema's outline into nodes. After the first error it only winds down, so no step checks for one.
type compiler struct {
	outline
	maxDepth int
	nodes    []*node // by entry
	compiled int
	refs     []reference
	steps    map[int]map[string]int // the children of each value that a $ref has passed through
	costs    []cost                 // by entry
	err      *Error
}

func (c *compiler) compile() *node {
	c.nodes, c.costs = make([]*node, len(c.values)), make([]cost, len(c.values))
	root := c.subschema(0, 0)
	c.link()
	if c.err == nil {
		c.estimate(root)
	}
	return root
}

func (c *compiler) refuse(v int, reason string) { c.exceed(v, "", reason) }

func (c *compiler) exceed(v int, limit, reason string) {
	if c.err == nil {
		c.err = &Error{Path: c.pointer(v), Reason: reason, Limit: limit}
	}
}

// expect refuses v unless it is of kind k.
func (c *compiler) expect(v int, k kind, what string) bool {
	if !c.is(v, k) {
		c.refuse(v, "must be "+what)
	}
	return c.err == nil
}

// subschema compiles the value v, once however many references lead to it.
func (c *compiler) subschema(v, depth int) *node {
	if n := c.nodes[v]; n != nil {
		return n
	}
	n := &node{at: v, kinds: kindAny}
	c.nodes[v] = n
	c.compiled++
	switch {
	case c.maxDepth > 0 && depth > c.maxDepth:
		c.exceed(v, limitDepth, fmt.Sprintf("is nested more than %d subschemas deep", c.maxDepth))
	case c.compiled > maxNodes:
		c.exceed(0, limitCost, fmt.Sprintf("has more than %d subschemas", maxNodes))
	case c.raw(v) == "false":
		n.kinds = 0
	case c.raw(v) != "true" && c.expect(v, kindObject, "a schema: an object, true or false"):
		d := draft{node: n, depth: depth}
		for name, member := range c.members(v) {
			c.keyword(&d, c.content(name), member)
		}
		c.finish(&d)
	}
	return n
}

// draft is a node being read, with the keywords whose meaning depends on their siblings.
type draft struct {
	*node
	depth           int
	refAt           int
	additionalItems *node
}

func (c *compiler) finish(d *draft) {
	if d.refAt != 0 {
		*d.node = node{at: d.at}
		c.refs = append(c.refs, reference{d.node, d.refAt})
		return
	}
	if d.arrays != nil && d.arrays.tuple != nil {
		d.arrays.rest = d.additionalItems
	}
	l := d.logic
	if l == nil {
		return
	}
	if l.when == nil || l.then == nil && l.otherwise == nil {
		l.when, l.then, l.otherwise = nil, nil, nil
	}
	if values := constants(l.any); values != nil {
		d.choices, l.any = append(d.choices, &choice{values: values}), nil
	}
	if values := constants(l.one); values != nil {
		d.choices, l.one = append(d.choices, &choice{values: values}), nil
	}
}

// constants returns the values of branches that are nothing but distinct constants. That is how schemas give a title
// to each value of an enum, and as an enum it costs one look-up.
func constants(branches []*node) []string {
	var values []string
	for _, b := range branches {
		if b.kinds != kindAny || len(b.choices) != 1 || len(b.choices[0].values) != 1 ||
			b.numbers != nil || b.texts != nil || b.arrays != nil || b.objects != nil || b.logic != nil {
			return nil
		}
		values = append(values, b.choices[0].values[0])
	}
	slices.Sort(values)
	if values = slices.Compact(values); len(values) < len(branches) {
		return nil
	}
	return values
}
