package schema

import (
	"maps"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// reference is a node whose $ref, at the given entry, has yet to be followed.
type reference struct {
	from *node
	at   int
}

// link follows every $ref. One may lead under a keyword that draft-07 does not know, such as $defs; what is there is
// compiled now, as a definition of the root, and may add references of its own.
func (c *compiler) link() {
	for i := 0; i < len(c.refs) && c.err == nil; i++ {
		ref := c.refs[i]
		if target, ok := c.resolve(ref.at); ok {
			ref.from.ref = c.subschema(target, 1)
		}
	}
}

func (c *compiler) resolve(ref int) (int, bool) {
	if !c.expect(ref, kindString, "a string") {
		return 0, false
	}
	fragment, local := strings.CutPrefix(c.content(ref), "#")
	path, err := url.PathUnescape(fragment)
	if !local || err != nil || !jsontext.Pointer(path).IsValid() {
		c.refuse(ref, `must be a local reference: "#", or "#/" and a JSON pointer`)
		return 0, false
	}
	v := 0
	for token := range jsontext.Pointer(path).Tokens() {
		if v = c.step(v, token); v == 0 {
			c.refuse(ref, "points to nothing in this schema")
			return 0, false
		}
	}
	return v, true
}

// step returns a child of v, or 0. The index keeps many references into one large object from taking quadratic time.
func (c *compiler) step(v int, token string) int {
	if c.steps == nil {
		c.steps = map[int]map[string]int{}
	}
	if c.steps[v] == nil {
		c.steps[v] = maps.Collect(c.children(v))
	}
	return c.steps[v][token]
}
