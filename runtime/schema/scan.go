package schema

import (
	"strconv"
	"strings"

	"beacon/runtime/canon"
)

const (
	notCanonical = "is not canonical JSON"
	malformed    = -1

	// An envelope adds a level to a payload that may already be as deep as a request can be.
	maxNesting = canon.MaxDepth + 1
	// A canonical float has at most floatDigits digits, and takes an exponent when it would need more than plainDigits.
	floatDigits = 17
	plainDigits = 21
)

// scan lists the value that starts at text[at], and returns the offset after it.
func (o *outline) scan(at, depth int) int {
	if at >= len(o.text) {
		return malformed
	}
	v := len(o.values)
	o.values = append(o.values, value{})
	var end, size int
	var k kind
	switch o.text[at] {
	case '{':
		k = kindObject
		end, size = o.scanContainer(at, depth+1, '}')
	case '[':
		k = kindArray
		end, size = o.scanContainer(at, depth+1, ']')
	case '"':
		k, end = kindString, endOfString(o.text, at)
	case 'n':
		k, end = kindNull, at+len("null")
	case 't':
		k, end = kindBoolean, at+len("true")
	case 'f':
		k, end = kindBoolean, at+len("false")
	default:
		k, end = o.scanNumber(v, at)
	}
	o.values[v] = value{start: int32(at), end: int32(end), next: int32(len(o.values)), size: int32(size), kind: k}
	return end
}

func (o *outline) scanContainer(at, depth int, closer byte) (end, size int) {
	if o.has(at+1, closer) {
		return at + 2, 0
	}
	for depth <= maxNesting {
		if closer == '}' {
			if !o.has(at+1, '"') {
				break
			}
			if at = o.scan(at+1, depth); !o.has(at, ':') {
				break
			}
		}
		size++
		if at = o.scan(at+1, depth); o.has(at, closer) {
			return at + 1, size
		}
		if !o.has(at, ',') {
			break
		}
	}
	return malformed, 0
}

func (o *outline) has(at int, c byte) bool { return uint(at) < uint(len(o.text)) && o.text[at] == c }

func (o *outline) scanNumber(v, start int) (kind, int) {
	k, at, plain := kindInteger, start, true
	for ; at < len(o.text); at++ {
		switch c := o.text[at]; {
		case '0' <= c && c <= '9' || c == '-' && at == start:
		case c == '.' || c == 'e' || c == '-':
			k, plain = kindFraction, false
		case c == '+': // so large a float has no fraction
			k, plain = kindInteger, false
		default:
			return k, o.endNumber(v, start, at, plain)
		}
	}
	return k, o.endNumber(v, start, at, plain)
}

func (o *outline) endNumber(v, start, end int, plain bool) int {
	if end == start {
		return malformed
	}
	if plain && end-start > plainDigits {
		if d := parseDecimal(o.text[start:end]); d.high >= plainDigits && len(d.digits) <= floatDigits {
			o.respell = append(o.respell, v)
		}
	}
	return end
}

// respelled returns the text with 1000000000000000000000 and its like written as the equal floats are: 1e+21.
func (o *outline) respelled() string {
	var out []byte
	copied := 0
	for _, v := range o.respell {
		d := parseDecimal(o.raw(v))
		out = append(out, o.text[copied:o.values[v].start]...)
		if d.sign < 0 {
			out = append(out, '-')
		}
		out = append(out, d.digits[0])
		if len(d.digits) > 1 {
			out = append(append(out, '.'), d.digits[1:]...)
		}
		out = strconv.AppendInt(append(out, "e+"...), int64(d.high), 10)
		copied = int(o.values[v].end)
	}
	return string(append(out, o.text[copied:]...))
}

func endOfString(text string, at int) int {
	for {
		quote := strings.IndexByte(text[at+1:], '"')
		if quote < 0 {
			return malformed
		}
		at += 1 + quote
		escapes := at
		for text[escapes-1] == '\\' {
			escapes--
		}
		if (at-escapes)%2 == 0 {
			return at + 1
		}
	}
}
