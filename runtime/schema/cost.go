package schema

import "fmt"

// A load is how many subschemas can be applied to one value, with references expanded.
const (
	maxLoad = 2048
	// maxRepeatedLoad is for the values that a payload can have by the thousand: those under items and its like.
	maxRepeatedLoad = 128
	// maxChain bounds how deeply subschemas apply one another to the same value, and so the stack.
	maxChain = 48

	tooLoaded = "can apply more than %d subschemas to one value"
)

// cost is what applying a node to a value can lead to.
type cost struct {
	here     int // the load on that value
	chain    int // the longest run of subschemas that hand it on
	below    int // the heaviest load on a value inside it
	repeated int // the same, among values that can repeat

	weighing, entered, estimated bool
}

// weigh works out the load on the value itself, and refuses references that loop without entering it.
func (c *compiler) weigh(n *node) *cost {
	own := &c.costs[n.at]
	if own.weighing {
		c.refuse(n.at, "refers back to itself without moving into a property or an item")
	}
	if own.here > 0 {
		return own
	}
	own.here, own.weighing = 1, true
	for sub := range n.inPlace() {
		if c.err != nil {
			break
		}
		s := c.weigh(sub)
		own.here, own.chain = own.here+s.here, max(own.chain, s.chain+1)
	}
	own.weighing = false
	c.afford(n, own.here, maxLoad, tooLoaded)
	c.afford(n, own.chain, maxChain, "passes one value down a chain of more than %d subschemas")
	return own
}

// estimate adds the loads on the values inside. Recursion counts once, since its verdicts are remembered.
func (c *compiler) estimate(n *node) *cost {
	own := c.weigh(n)
	if own.entered || c.err != nil {
		n.recursive = n.recursive || !own.estimated
		return own
	}
	own.entered = true
	c.findTag(n)
	below, repeated := c.estimateChildren(n)
	// Of the branches that a tag tells apart, only one gets to look inside.
	var tagged cost
	for sub, alternative := range n.inPlace() {
		s := c.estimate(sub)
		if alternative && c.err == nil && sub.target().objects != nil && sub.target().objects.tag != nil {
			tagged.below, tagged.repeated = max(tagged.below, s.below), max(tagged.repeated, s.repeated)
		} else {
			below, repeated = below+s.below, repeated+s.repeated
		}
	}
	own.below, own.repeated, own.estimated = below+tagged.below, repeated+tagged.repeated, true
	c.afford(n, own.below, maxLoad, tooLoaded)
	c.afford(n, own.repeated, maxRepeatedLoad, "can apply more than %d subschemas to every item of an array or object")
	return own
}

// estimateChildren returns the heaviest loads that n's own keywords put on the values inside.
func (c *compiler) estimateChildren(n *node) (below, repeated int) {
	add := func(repeats bool, together ...*node) {
		load, repeatedLoad := 0, 0
		for _, sub := range together {
			if sub != nil {
				s := c.estimate(sub)
				load, repeatedLoad = load+max(s.here, s.below), repeatedLoad+s.repeated
			}
		}
		if repeats {
			repeatedLoad = load
		}
		below, repeated = max(below, load), max(repeated, repeatedLoad)
	}
	if a := n.arrays; a != nil {
		for _, sub := range a.tuple {
			add(false, sub)
		}
		add(true, a.rest, a.contains)
	}
	if o := n.objects; o != nil {
		for _, p := range o.properties {
			add(false, p.schema)
		}
		add(true, o.additional, o.names)
	}
	return below, repeated
}

// findTag picks the property with the fewest allowed values.
func (c *compiler) findTag(n *node) {
	if n.objects == nil {
		return
	}
	fewest := unbounded
	for _, p := range n.objects.properties {
		if p.schema == nil {
			continue
		}
		if c.weigh(p.schema); c.err != nil {
			return
		}
		if choices := p.schema.target().choices; len(choices) > 0 && len(choices[0].values) < fewest {
			n.objects.tag, n.objects.tagValues, fewest = p, choices[0], len(choices[0].values)
		}
	}
}

func (c *compiler) afford(n *node, amount, limit int, reason string) {
	if amount > limit {
		c.exceed(n.at, limitCost, "is too costly: it "+fmt.Sprintf(reason, limit))
	}
}
