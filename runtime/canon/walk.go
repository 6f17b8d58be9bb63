package canon

import (
	"bytes"
	"iter"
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
	for depth := 0; ; at++ {
		switch b[at] {
		case '"':
			at = endOfString(b, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return at
			}
			depth--
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
}
