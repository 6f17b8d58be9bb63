package processor

import (
	"bytes"
	"cmp"
	"strconv"

	"beacon/runtime/canon"
)

// Everything here takes canonical JSON values. A missing value is nil.

func isString(v []byte) bool { return len(v) > 0 && v[0] == '"' }

func isNumber(v []byte) bool { return len(v) > 0 && (v[0] == '-' || '0' <= v[0] && v[0] <= '9') }

// order compares two numbers or two strings. Nothing else has an order.
func order(a, b []byte) (_ int, ok bool) {
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b), true
	case isString(a) && isString(b):
		return compareStrings(a, b), true
	}
	return 0, false
}

// compareStrings orders strings as canonical keys are ordered. It reads no further than the first difference.
func compareStrings(a, b []byte) int {
	for i := 1; ; {
		x, y, width := a[i], b[i], 1
		if x == '"' || y == '"' {
			return cmp.Compare(len(a), len(b))
		}
		if y == '\\' {
			y, _ = unescape(b[i:])
		}
		if x == '\\' {
			x, width = unescape(a[i:])
		}
		if x != y {
			return canon.CompareNames([]byte{x}, []byte{y})
		}
		i += width // the same in both, since a character has one spelling
	}
}

// unescape reads the escape that starts text. In canonical JSON each stands for one byte.
func unescape(text []byte) (c byte, width int) {
	switch text[1] {
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u': // \u0000 to \u001f
		return text[4]&1<<4 | (text[5]&15 + text[5]>>6*9), 6
	}
	return text[1], 2
}

// content returns what a string says, copying it only if it has escapes.
func content(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		c, width := text[i], 1
		if c == '\\' {
			c, width = unescape(text[i:])
		}
		plain, i = append(plain, c), i+width
	}
	return plain
}

// decimal is the number sign × 0.digits × 10^exponent. Its digits neither start nor end with 0.
type decimal struct {
	sign, exponent int
	digits         []byte
}

// parseDecimal reads a number, building its digits in the empty buffer.
func parseDecimal(buffer, number []byte) decimal {
	sign := 1
	if number[0] == '-' {
		sign, number = -1, number[1:]
	}
	exponent := 0
	if e := bytes.IndexByte(number, 'e'); e >= 0 {
		exponent, _ = strconv.Atoi(string(number[e+1:]))
		number = number[:e]
	}
	whole := len(number)
	if point := bytes.IndexByte(number, '.'); point >= 0 {
		whole, number = point, append(append(buffer, number[:point]...), number[point+1:]...)
	}
	digits := bytes.TrimLeft(number, "0")
	if len(digits) == 0 {
		return decimal{}
	}
	return decimal{sign, exponent + whole - (len(number) - len(digits)), bytes.TrimRight(digits, "0")}
}

// compareNumbers compares digit by digit, since a float cannot tell large integers apart.
func compareNumbers(a, b []byte) int {
	var bufferA, bufferB [32]byte
	x, y := parseDecimal(bufferA[:0], a), parseDecimal(bufferB[:0], b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	return x.sign * cmp.Or(cmp.Compare(x.exponent, y.exponent), bytes.Compare(x.digits, y.digits))
}

// normal returns bytes that are equal where values are. Only numbers from 10^21 up need it: an integer literal keeps
// its digits there, while a float takes an exponent. Both get the exponent.
func normal(v []byte) []byte {
	if len(v) <= 21 || !isNumber(v) {
		return v
	}
	return withExponent(v)
}

func withExponent(number []byte) []byte {
	d := parseDecimal(nil, number)
	if d.exponent <= 21 {
		return number
	}
	out := make([]byte, 0, len(d.digits)+len("-.e+308"))
	if d.sign < 0 {
		out = append(out, '-')
	}
	if out = append(out, d.digits[0]); len(d.digits) > 1 {
		out = append(append(out, '.'), d.digits[1:]...)
	}
	return strconv.AppendInt(append(out, "e+"...), int64(d.exponent-1), 10)
}
