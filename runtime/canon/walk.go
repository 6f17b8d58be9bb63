package canon

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Everything here takes canonical JSON, and returns slices of it.

// IsObject reports whether v is an object.
func IsObject(v []byte) bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether v is an array.
func IsArray(v []byte) bool { return len(v) > 0 && v[0] == '[' }

// IsNull reports whether v is null or absent.
func IsNull(v []byte) bool { return len(v) == 0 || v[0] == 'n' }

// Members yields each key of an object, unquoted, with its value. Any other value has none.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		if !IsObject(object) {
			return
		}
		for at := 1; at < len(object)-1; {
			colon := endOfString(object, at)
			end := endOfValue(object, colon+1)
			if !yield(unquote(object[at:colon]), object[colon+1:end:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Member returns the value of one key, or nil.
func Member(object []byte, name string) []byte {
	for key, value := range Members(object) {
		if string(key) == name {
			return value
		}
	}
	return nil
}

// Elements yields each element of an array. Any other value has none.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !IsArray(array) {
			return
		}
		for at := 1; at < len(array)-1; {
			end := endOfValue(array, at)
			if !yield(array[at:end:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Text returns the content of v, if it is a string.
func Text(v []byte) (string, bool) {
	if len(v) == 0 || v[0] != '"' {
		return "", false
	}
	return string(unquote(v)), true
}

// Number returns the nearest float to v, if it is a number.
func Number(v []byte) (float64, bool) {
	if len(v) == 0 || v[0] != '-' && (v[0] < '0' || v[0] > '9') {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v), 64)
	return f, err == nil
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

// endOfString returns the offset after the string that opens at b[at].
func endOfString(b []byte, at int) int {
	for {
		at += 1 + bytes.IndexByte(b[at+1:], '"')
		backslashes := 0
		for b[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

// endOfValue returns the offset of the comma or bracket after the value that starts at b[at].
func endOfValue(b []byte, at int) int {
	switch b[at] {
	case '"':
		return endOfString(b, at)
	case '{', '[':
		return endOfContainer(b, at)
	}
	for b[at] != ',' && b[at] != '}' && b[at] != ']' {
		at++
	}
	return at
}

// endOfContainer goes eight bytes at a time wherever they hold no bracket and no backslash: then only the number of
// quotes matters, since that says whether the next bracket is in a string.
func endOfContainer(b []byte, at int) int {
	const lows = ones * 0x7f
	for depth, quotes := 0, 0; ; at++ {
		for ; at+8 <= len(b); at += 8 {
			w := binary.LittleEndian.Uint64(b[at:])
			folded, x := (w|ones*0x20)&lows, w^ones*'"'
			quote := ^(x&lows + lows | x) & highs
			// The five bytes that matter fold to 0x7b, 0x7c and 0x7d.
			if special := (folded + ones*5) &^ (folded + ones*2) &^ w & highs; special != 0 {
				quotes += bits.OnesCount64(quote & (special&-special - 1))
				at += bits.TrailingZeros64(special) / 8
				break
			}
			quotes += bits.OnesCount64(quote)
		}
		switch c := b[at]; {
		case c == '\\':
			at++
		case c == '"':
			quotes++
		case quotes%2 == 1:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
