package schema

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// kind is a set of JSON types. A value has exactly one.
type kind uint8

const (
	kindNull kind = 1 << iota
	kindBoolean
	kindInteger
	kindFraction
	kindString
	kindArray
	kindObject

	kindNumber    = kindInteger | kindFraction
	kindContainer = kindArray | kindObject
	kindAny       = kindNull | kindBoolean | kindNumber | kindString | kindContainer
)

// outline is a JSON text with its values listed in the order they open, so that a subschema can revisit or skip any
// of them without reading the text again. A member is two entries: its name, then its value.
type outline struct {
	text   string
	values []value
	// respell lists the integers that are long enough to have a second spelling, with an exponent.
	respell []int
}

type value struct {
	start, end int32 // in the text
	next       int32 // the first entry that is not inside this one
	size       int32 // elements or members; for a string, characters, once they have been counted
	kind       kind
}

// read outlines text, in which equal values then have equal spellings. It trusts canonical JSON, and checks only
// enough to make any other input harmless.
func (o *outline) read(text string) bool {
	o.text, o.values, o.respell = text, o.values[:0], o.respell[:0]
	if len(text) > math.MaxInt32 || o.scan(0, 0) != len(text) {
		return false
	}
	return len(o.respell) == 0 || o.read(o.respelled())
}

func (o *outline) raw(v int) string { return o.text[o.values[v].start:o.values[v].end] }

func (o *outline) is(v int, k kind) bool { return o.values[v].kind&k != 0 }

// content returns the string v without its quotes and escapes.
func (o *outline) content(v int) string {
	raw := o.raw(v)
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return string(text)
}

// elements yields the position and entry of each element of the array v.
func (o *outline) elements(v int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, e, end := 0, v+1, int(o.values[v].next); e < end && yield(i, e); i++ {
			e = int(o.values[e].next)
		}
	}
}

// members yields the entries of each name and value of the object v.
func (o *outline) members(v int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for name, end := v+1, int(o.values[v].next); name < end && yield(name, name+1); {
			name = int(o.values[name+1].next)
		}
	}
}

// children yields each value directly inside v, with its token in a JSON pointer.
func (o *outline) children(v int) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for i, child, end := 0, v+1, int(o.values[v].next); child < end; i++ {
			if o.is(v, kindObject) {
				child++
			}
			if !yield(o.token(v, i, child), child) {
				return
			}
			child = int(o.values[child].next)
		}
	}
}

func (o *outline) token(parent, position, child int) string {
	if o.is(parent, kindObject) {
		return o.content(child - 1)
	}
	return strconv.Itoa(position)
}

// pointer returns the JSON pointer of a value. Working it out afterwards keeps paths off the route of a valid document.
func (o *outline) pointer(target int) string {
	var path []byte
	for v := 0; v < target; {
		skip := 0
		if o.is(v, kindObject) {
			skip = 1
		}
		position, child := 0, v+1+skip
		for int(o.values[child].next) <= target {
			position, child = position+1, int(o.values[child].next)+skip
		}
		path = append(path, jsontext.Pointer("").AppendToken(o.token(v, position, child))...)
		v = child
	}
	return string(path)
}
