// Package canon owns canonical JSON: RFC 8785, except that an integer literal keeps every digit.
//
// Every request passes through Append once, which is where malformed JSON is refused. What comes out has no
// whitespace and one spelling for each value, so the functions in walk.go can read it without checking it again.
package canon

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a request may nest arrays and objects.
const MaxDepth = 64

// storedDepth leaves room for the node's own documents, which wrap values that were MaxDepth deep as sent.
const storedDepth = 1024

// Error says why and where a document is refused.
type Error struct {
	Reason  string
	Pointer jsontext.Pointer
	Offset  int
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return fmt.Sprintf("%s at byte %d", e.Reason, e.Offset)
	}
	return fmt.Sprintf("%s at %.200q (byte %d)", e.Reason, e.Pointer, e.Offset)
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Append appends the canonical form of the document src. It refuses duplicate keys, invalid UTF-8, numbers beyond a
// float's range and nesting past MaxDepth with an *Error.
func Append(dst, src []byte) ([]byte, error) {
	return appendWithin(dst, src, MaxDepth)
}

// Split is Append for an object that is mostly one array, under a key. It returns that array's elements apart and
// leaves [] in its place, which saves moving them to sort the object, and walking them to find them again.
func Split(src []byte, key string) (object []byte, elements [][]byte, err error) {
	return parse(make([]byte, 0, len(src)), src, MaxDepth, key)
}

// Of returns the canonical form of a Go value.
func Of(v any) ([]byte, error) {
	plain, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return appendWithin(make([]byte, 0, len(plain)), plain, storedDepth)
}

// Hash is the protocol's H, for a value that is already canonical.
func Hash(canonical []byte) string {
	return string(AppendHash(make([]byte, 0, 2*sha256.Size), canonical))
}

// AppendHash appends Hash(canonical).
func AppendHash(dst, canonical []byte) []byte {
	sum := sha256.Sum256(canonical)
	return hex.AppendEncode(dst, sum[:])
}

// HashOf is the protocol's H, for a Go value.
func HashOf(v any) (string, error) {
	canonical, err := Of(v)
	return Hash(canonical), err
}

// AppendString appends s as a canonical string. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// AppendStrings appends a canonical array of strings.
func AppendStrings(dst []byte, list []string) []byte {
	dst = append(dst, '[')
	for i, s := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendString(dst, s)
	}
	return append(dst, ']')
}

// AppendNumber appends a finite float as JavaScript prints it.
func AppendNumber(dst []byte, f float64) []byte {
	if f == 0 {
		return append(dst, '0')
	}
	return jsontext.AppendFloat(dst, f, 64)
}

func appendWithin(dst, src []byte, depth int) ([]byte, error) {
	out, _, err := parse(dst, src, depth, "")
	return out, err
}

func parse(dst, src []byte, depth int, apart string) (out []byte, elements [][]byte, err error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	*p = parser{src: src, out: dst, maxDepth: depth, apart: apart, members: p.members[:0], scratch: p.scratch}
	failure := p.document()
	out, elements = p.out, p.elements
	if p.src, p.out, p.elements = nil, nil, nil; failure != nil {
		return dst, nil, failure
	}
	return out, elements, nil
}
