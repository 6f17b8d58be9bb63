package canon

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// parser checks and rewrites a document in one pass. The JSON library does the same several times slower, and is its
// plain twin in the tests.
type parser struct {
	src, out []byte
	at       int
	maxDepth int
	members  []member // of every object still open, innermost last
	scratch  []byte

	apart    string // the key of the outermost object whose array goes into elements
	elements [][]byte
}

// member locates one "name":value in out.
type member struct {
	start, colon, end int
	// rank is the first eight bytes of the name as a number, which settles most comparisons; or 0 if they are not plain.
	rank uint64
}

func (p *parser) fail(reason string) *Error {
	if p.at >= len(p.src) {
		reason = "the JSON ends too early"
	}
	return &Error{Reason: reason, Offset: p.at}
}

func (e *Error) within(token string) *Error {
	e.Pointer = jsontext.Pointer("").AppendToken(token) + e.Pointer
	return e
}

// peek skips whitespace and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.src); p.at++ {
		if c := p.src[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// take copies the next byte if it is c.
func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.out = append(p.out, c)
	p.at++
	return true
}

func (p *parser) document() *Error {
	if err := p.value(0); err != nil {
		return err
	}
	if p.peek(); p.at < len(p.src) {
		return p.fail("more text follows the JSON value")
	}
	return nil
}

func (p *parser) value(depth int) *Error {
	switch c := p.peek(); {
	case c == '"':
		return p.text()
	case c == '-' || '0' <= c && c <= '9':
		return p.number()
	case (c == '{' || c == '[') && depth == p.maxDepth:
		return p.fail(fmt.Sprintf("nesting goes past %d levels", p.maxDepth))
	case c == '{':
		return p.object(depth + 1)
	case c == '[':
		return p.array(depth+1, false)
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if bytes.HasPrefix(p.src[p.at:], []byte(word)) {
			p.out = append(p.out, word...)
			p.at += len(word)
			return nil
		}
	}
	return p.fail("expected a JSON value")
}

func (p *parser) array(depth int, keep bool) *Error {
	p.take('[')
	if p.take(']') {
		return nil
	}
	for i := 0; ; i++ {
		start := len(p.out)
		if err := p.value(depth); err != nil {
			return err.within(strconv.Itoa(i))
		}
		if keep {
			p.elements = append(p.elements, slices.Clip(p.out[start:]))
		}
		if p.take(']') {
			return nil
		}
		if !p.take(',') {
			return p.fail("expected a comma or ]")
		}
	}
}

func (p *parser) object(depth int) *Error {
	p.take('{')
	if p.take('}') {
		return nil
	}
	first, sorted := len(p.members), true
	for more := true; more; more = p.take(',') {
		m, err := p.member(depth)
		if err != nil {
			return err
		}
		if sorted && len(p.members) > first {
			sorted = p.compare(p.members[len(p.members)-1], m) < 0
		}
		p.members = append(p.members, m)
	}
	if !sorted {
		if err := p.sort(p.members[first:]); err != nil {
			return err
		}
	}
	p.members = p.members[:first]
	if !p.take('}') {
		return p.fail("expected a comma or }")
	}
	return nil
}

func (p *parser) member(depth int) (member, *Error) {
	m := member{start: len(p.out)}
	if p.peek() != '"' {
		return m, p.fail("expected a key in double quotes")
	}
	if err := p.text(); err != nil {
		return m, err
	}
	m.colon, m.rank = len(p.out), rank(p.out[m.start+1:len(p.out)-1])
	if !p.take(':') {
		return m, p.fail("expected a colon")
	}
	var err *Error
	if depth == 1 && p.apart != "" && string(p.name(m)) == p.apart && p.peek() == '[' {
		err = p.setApart()
	} else {
		err = p.value(depth)
	}
	if err != nil {
		return m, err.within(string(p.name(m)))
	}
	m.end = len(p.out)
	return m, nil
}

// setApart reads an array into the room after what is written, and goes on in a buffer of its own.
func (p *parser) setApart() *Error {
	object := append(append(make([]byte, 0, len(p.out)+64), p.out...), "[]"...)
	p.elements = make([][]byte, 0, 128)
	err := p.array(2, true)
	p.out = object
	return err
}

func (p *parser) name(m member) []byte { return unquote(p.out[m.start:m.colon]) }

func rank(name []byte) (r uint64) {
	for i, c := range name[:min(len(name), 8)] {
		if c >= utf8.RuneSelf || c == '\\' {
			return 0
		}
		r |= uint64(c) << (56 - 8*i)
	}
	return r
}

func (p *parser) compare(a, b member) int {
	if a.rank != b.rank && a.rank != 0 && b.rank != 0 {
		return cmp.Compare(a.rank, b.rank)
	}
	return CompareNames(p.name(a), p.name(b))
}

// sort rewrites the members of the object just read in key order.
func (p *parser) sort(members []member) *Error {
	start := members[0].start
	if len(members) > fewMembers {
		slices.SortFunc(members, p.compare)
	} else {
		p.insertionSort(members)
	}
	p.scratch = p.scratch[:0]
	for i, m := range members {
		if i > 0 {
			if p.compare(members[i-1], m) == 0 {
				return (&Error{Reason: "duplicate key", Offset: p.at}).within(string(p.name(m)))
			}
			p.scratch = append(p.scratch, ',')
		}
		p.scratch = append(p.scratch, p.out[m.start:m.end]...)
	}
	copy(p.out[start:], p.scratch)
	return nil
}

// fewMembers is what most objects have. For those the library's calls through a function cost more than the sorting.
const fewMembers = 16

func (p *parser) insertionSort(members []member) {
	for i, m := range members {
		for ; i > 0; i-- {
			if a := members[i-1].rank; a != 0 && a < m.rank || (m.rank == 0 || a <= m.rank) && p.compare(members[i-1], m) <= 0 {
				break
			}
			members[i] = members[i-1]
		}
		members[i] = m
	}
}

// CompareNames orders keys by their UTF-16 code units, as JavaScript does.
func CompareNames(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		x, y := int(a[i]), int(b[i])
		if x == y {
			continue
		}
		// UTF-8 has the same order, except that U+E000 to U+FFFF come before the surrogate pairs.
		if x >= 0xEE && y >= 0xEE && (x >= 0xF0) != (y >= 0xF0) {
			return y - x
		}
		return x - y
	}
	return len(a) - len(b)
}
