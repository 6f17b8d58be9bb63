package processor

import (
	"slices"
	"strconv"
	"strings"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// maxLevels is how many names may follow "payload" in a path.
const maxLevels = 8

// part is where in a signal a path starts.
type part int

const (
	inKind part = iota
	inPhase
	inTags
	inPayload
)

type path struct {
	part   part
	levels []*node // below the payload
}

// node is one level of a path. Paths that are read together share their nodes, as a tree.
type node struct {
	key      []byte  // as a canonical string
	index    int     // the element that it names in an array, or -1
	members  []*node // the children, in key order
	elements []*node // the children that can name an element, in index order
	ends     bool    // a path ends here
	slot     int     // where collect puts the value, if a path ends here
}

func newNode(name string) *node {
	index, err := strconv.Atoi(name)
	if err != nil || index < 0 || strconv.Itoa(index) != name {
		index = -1
	}
	return &node{key: canon.AppendString(make([]byte, 0, len(name)+2), name), index: index}
}

func (f field) path() path {
	text := f.text()
	if i := slices.Index([]string{"kind", "phase", "tags", "payload"}, text); i >= 0 {
		return path{part: part(i)}
	}
	p := path{part: inPayload}
	below, ok := strings.CutPrefix(text, "payload.")
	for name := range strings.SplitSeq(below, ".") {
		if !ok || name == "" {
			f.refuse("must be kind, phase, tags, payload or payload.<a>.<b>…, not %.64q", text)
			break
		}
		if len(p.levels) == maxLevels {
			f.refuse("goes more than %d levels into the payload", maxLevels)
			break
		}
		f.within(protocol.NameBytes, len(name))
		p.levels = append(p.levels, newNode(name))
	}
	return p
}

func (f field) payloadPath() []*node {
	p := f.path()
	if p.part != inPayload {
		f.refuse("must be payload or payload.<a>.<b>…")
	}
	return p.levels
}

// read returns the value at the path, or nil.
func (p path) read(s *protocol.Signal) []byte {
	switch p.part {
	case inKind:
		return canon.AppendString(make([]byte, 0, len(s.Kind)+2), s.Kind)
	case inPhase:
		return s.Phase
	case inTags:
		return canon.AppendStrings(nil, s.Tags)
	}
	if at := locate(s.Payload, p.levels); at.found == len(p.levels) {
		return s.Payload[at.value:endOfValue(s.Payload, at.value)]
	}
	return nil
}

// graft adds a path to the tree below n, and returns the node where it ends.
func (n *node) graft(levels []*node) *node {
	for _, level := range levels {
		i, known := slices.BinarySearchFunc(n.members, level, func(a, b *node) int { return compareStrings(a.key, b.key) })
		if !known {
			n.members = slices.Insert(n.members, i, level)
			if level.index >= 0 {
				j, _ := slices.BinarySearchFunc(n.elements, level, func(a, b *node) int { return a.index - b.index })
				n.elements = slices.Insert(n.elements, j, level)
			}
		}
		n = n.members[i]
	}
	return n
}

// enter starts looking for n's children in the container that opens at doc[at].
func (n *node) enter(doc []byte, at int) cursor {
	if doc[at] == '{' {
		return cursor{doc: doc, at: at + 1, wanted: n.members, object: true}
	}
	return cursor{doc: doc, at: at + 1, wanted: n.elements}
}

// collect puts the value of each path in the tree into its slot, in one pass over the value at doc[at]. It returns
// where that value ends if asked to; otherwise it stops reading at the last thing wanted.
func (n *node) collect(slots [][]byte, doc []byte, at int, toEnd bool) (end int) {
	toEnd = toEnd || n.ends
	if opens(doc[at]) {
		c := n.enter(doc, at)
		for child := c.next(); child != nil; child = c.next() {
			c.at = child.collect(slots, doc, c.at, toEnd || len(c.wanted) > 0)
		}
		if toEnd {
			end = endOfContainer(doc, c.at)
		}
	} else {
		end = endOfValue(doc, at)
	}
	if n.ends {
		slots[n.slot] = doc[at:end]
	}
	return end
}
