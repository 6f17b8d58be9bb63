package processor

import (
	"encoding/binary"
	"math/bits"

	"beacon/runtime/canon"
)

// The walkers in canon measure a value before they yield it, so a path of eight levels would read a payload eight
// times. These work on offsets, which lets a cursor go down into a value without knowing where it ends.

// endOfValue returns the offset after the value that starts at doc[at].
func endOfValue(doc []byte, at int) int {
	switch doc[at] {
	case '"':
		return endOfString(doc, at)
	case '{', '[':
		return endOfContainer(doc, at+1)
	}
	for at++; at < len(doc) && doc[at] != ',' && !closes(doc[at]); {
		at++
	}
	return at
}

// Square and curly brackets differ in one bit.
func opens(c byte) bool  { return c|0x20 == '{' }
func closes(c byte) bool { return c|0x20 == '}' }

// endOfContainer returns the offset after the array or object that doc[at] is directly inside.
func endOfContainer(doc []byte, at int) int {
	for depth := 1; depth > 0; at++ {
		switch c := doc[at]; {
		case c == '"':
			at = endOfString(doc, at) - 1
		case opens(c):
			depth++
		case closes(c):
			depth--
		}
	}
	return at
}

// endOfString returns the offset after the string that opens at doc[at].
func endOfString(doc []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at++; doc[at] != '"'; {
		switch {
		case doc[at] == '\\':
			at += 2
		case at+8 > len(doc):
			at++
		default:
			// Go to the first quote or backslash among the next eight bytes, or past them all.
			w := binary.LittleEndian.Uint64(doc[at:])
			at += bits.TrailingZeros64((((w^ones*'"')-ones)|((w^ones*'\\')-ones))&^w&highs) / 8
		}
	}
	return at + 1
}

// tooDeep reports whether a value, put inside that many containers, would nest deeper than a request may.
func tooDeep(value []byte, depth int) bool {
	if depth+len(value)/2 <= canon.MaxDepth {
		return false
	}
	for at := 0; at < len(value); at++ {
		switch c := value[at]; {
		case c == '"':
			at = endOfString(value, at) - 1
		case opens(c):
			if depth++; depth > canon.MaxDepth {
				return true
			}
		case closes(c):
			depth--
		}
	}
	return false
}

// cursor goes through one array or object, and stops at the entries that are wanted.
type cursor struct {
	doc    []byte
	wanted []*node // in the container's own order
	object bool
	at     int // after a match, its value; the caller moves it past that value before asking for the next
	entry  int // where the last entry looked at starts, key included
	index  int // of the next element
}

// next returns the next wanted node that is present. If the last one wanted is not, at is left where it would go.
func (c *cursor) next() *node {
	for len(c.wanted) > 0 && !closes(c.doc[c.at]) {
		if c.doc[c.at] == ',' {
			c.at++
		}
		c.entry = c.at
		value := c.at
		if c.object {
			value = endOfString(c.doc, c.at) + 1
		}
		for len(c.wanted) > 0 {
			n := c.wanted[0]
			order := c.index - n.index
			if c.object {
				order = compareStrings(c.doc[c.entry:value-1], n.key)
			}
			if order < 0 {
				c.at = endOfValue(c.doc, value)
				break
			}
			if c.wanted = c.wanted[1:]; order == 0 {
				c.at, c.index = value, c.index+1
				return n
			}
		}
		c.index++
	}
	return nil
}
