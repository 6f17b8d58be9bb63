package schema

import (
	"slices"
	"strconv"
)

// These read the values of keywords, and refuse those of the wrong shape.

func (c *compiler) child(d *draft, v int) *node { return c.subschema(v, d.depth+1) }

func (c *compiler) list(d *draft, v int) []*node {
	if !c.is(v, kindArray) || c.values[v].size == 0 {
		c.refuse(v, "must be an array of at least one schema")
		return nil
	}
	nodes := make([]*node, c.values[v].size)
	for i, element := range c.elements(v) {
		nodes[i] = c.child(d, element)
	}
	return nodes
}

// eachMember passes read the quoted name and the value of each member of v.
func (c *compiler) eachMember(v int, read func(name string, member int)) {
	if c.expect(v, kindObject, "an object") {
		for name, member := range c.members(v) {
			read(c.raw(name), member)
		}
	}
}

func (c *compiler) count(v int) int {
	if !c.is(v, kindInteger) || c.raw(v)[0] == '-' {
		c.refuse(v, "must be a whole number, 0 or more")
	}
	n, err := strconv.ParseInt(c.raw(v), 10, 32)
	if err != nil {
		return unbounded
	}
	return int(n)
}

func (c *compiler) enum(v int) *choice {
	e := &choice{}
	if c.expect(v, kindArray, "an array") {
		e.values = make([]string, c.values[v].size)
		for i, element := range c.elements(v) {
			e.values[i] = c.raw(element)
		}
		slices.Sort(e.values)
	}
	return e
}

func (c *compiler) require(o *objectRules, v int) {
	if !c.expect(v, kindArray, "an array of property names") {
		return
	}
	for i, name := range c.elements(v) {
		p := o.property(c.raw(name))
		if c.expect(name, kindString, "a property name") && p.required != 0 {
			c.refuse(name, "is listed twice")
		}
		p.required, o.required = i+1, append(o.required, p)
	}
}

// dependency reads a list of names as the schema that requires them.
func (c *compiler) dependency(d *draft, v int) *node {
	if !c.is(v, kindArray) {
		return c.child(d, v)
	}
	n := &node{at: v, kinds: kindAny}
	c.require(n.object(), v)
	return n
}

type jsonType struct {
	name string // in quotes
	noun string
	kind kind
}

// jsonTypes has number before integer, which it includes.
var jsonTypes = [...]jsonType{
	{`"object"`, "an object", kindObject},
	{`"array"`, "an array", kindArray},
	{`"string"`, "a string", kindString},
	{`"number"`, "a number", kindNumber},
	{`"integer"`, "an integer", kindInteger},
	{`"boolean"`, "a boolean", kindBoolean},
	{`"null"`, "null", kindNull},
}

func (c *compiler) types(v int) kind {
	if !c.is(v, kindArray) || c.values[v].size == 0 {
		return c.oneType(v)
	}
	var all kind
	var listed []kind
	for _, element := range c.elements(v) {
		k := c.oneType(element)
		if slices.Contains(listed, k) {
			c.refuse(element, "is listed twice")
			break
		}
		all, listed = all|k, append(listed, k)
	}
	return all
}

func (c *compiler) oneType(v int) kind {
	for _, t := range jsonTypes {
		if t.name == c.raw(v) {
			return t.kind
		}
	}
	c.refuse(v, "must name a type: object, array, string, number, integer, boolean or null")
	return 0
}
