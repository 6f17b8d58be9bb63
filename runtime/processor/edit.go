package processor

import "slices"

// location says how far a path leads into a document.
type location struct {
	found int // how many levels exist
	entry int // where the last of those starts, key included
	value int // where its value starts
	gap   int // if that value is an object and lacks the next level, where it would go
}

func locate(doc []byte, levels []*node) (at location) {
	for ; at.found < len(levels) && opens(doc[at.value]); at.found++ {
		c := cursor{doc: doc, at: at.value + 1, wanted: levels[at.found : at.found+1], object: doc[at.value] == '{'}
		if c.next() == nil {
			at.gap = c.at
			break
		}
		at.entry, at.value = c.entry, c.at
	}
	return at
}

// put returns doc with the value at the path. It makes the objects that are missing, in place of any scalar in the
// way. It fails where the path meets an array and names none of its elements.
func put(doc []byte, levels []*node, value []byte) (_ []byte, ok bool) {
	at := locate(doc, levels)
	missing := levels[at.found:]
	size := len(doc) + len(value)
	for _, level := range missing {
		size += len(level.key) + len("{:}")
	}
	if len(missing) == 0 || !opens(doc[at.value]) {
		out := appendNested(append(make([]byte, 0, size), doc[:at.value]...), missing, value)
		return slices.Clip(append(out, doc[endOfValue(doc, at.value):]...)), true
	}
	if doc[at.value] == '[' {
		return doc, false
	}
	out, last := append(make([]byte, 0, size), doc[:at.gap]...), doc[at.gap] == '}'
	if last && at.gap > at.value+1 {
		out = append(out, ',')
	}
	out = appendNested(append(append(out, missing[0].key...), ':'), missing[1:], value)
	if !last {
		out = append(out, ',')
	}
	return slices.Clip(append(out, doc[at.gap:]...)), true
}

// appendNested appends the value inside one object for each level.
func appendNested(dst []byte, levels []*node, value []byte) []byte {
	for _, level := range levels {
		dst = append(append(append(dst, '{'), level.key...), ':')
	}
	dst = append(dst, value...)
	for range levels {
		dst = append(dst, '}')
	}
	return dst
}

// take returns the value at the path, or nil, and doc without it. Taking the whole leaves an empty object.
func take(doc []byte, levels []*node) (value, rest []byte) {
	if len(levels) == 0 {
		return doc, []byte("{}")
	}
	at := locate(doc, levels)
	if at.found < len(levels) {
		return nil, doc
	}
	start, end := at.entry, endOfValue(doc, at.value)
	value = doc[at.value:end]
	if doc[end] == ',' {
		end++
	} else if doc[start-1] == ',' {
		start--
	}
	return value, slices.Concat(doc[:start], doc[end:])
}
