// Package wire is a small Beacon client for black-box tests. It is written from the protocol and shares no code with
// the product, so that a mistake cannot hide by being made on both sides.
//
// Everything here reports to the test that it was made for. Only the calls that return an error tolerate a node that
// has gone away.
package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object to send.
type Object = map[string]any

// Raw is JSON text. As a whole body or message it goes out byte for byte, even if it is not valid.
type Raw string

// MarshalJSON returns the text.
func (r Raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func encode(x any) []byte {
	if raw, ok := x.(Raw); ok {
		return []byte(raw)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(x); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// Canonical is the protocol's canonical(x): RFC 8785, except that an integer keeps every digit.
func Canonical(x any) string {
	text := jsontext.Value(encode(x))
	if err := text.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
		panic(err)
	}
	return string(text)
}

// Hash is the protocol's H(x).
func Hash(x any) string {
	sum := sha256.Sum256([]byte(Canonical(x)))
	return hex.EncodeToString(sum[:])
}

// Value is JSON that was received. Its methods take a path such as "pulses.0.seq", where "" is the value itself, and
// fail the test if what is there is absent or of another type.
type Value struct {
	t    testing.TB
	tree any
}

// Parse reads one JSON value.
func Parse(t testing.TB, text string) Value {
	t.Helper()
	v := Value{t: t}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !jsontext.Value(text).IsValid() || decoder.Decode(&v.tree) != nil {
		t.Fatalf("not JSON: %.500q", text)
	}
	return v
}

// MarshalJSON lets a value be sent again, hashed or compared.
func (v Value) MarshalJSON() ([]byte, error) { return encode(v.tree), nil }

// String is the value's canonical form.
func (v Value) String() string { return Canonical(v.tree) }

func (v Value) find(path string) (any, bool) {
	at := v.tree
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		found := false
		switch parent := at.(type) {
		case Object:
			at, found = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				at, found = parent[i], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return at, true
}

func typed[T any](v Value, path string) T {
	v.t.Helper()
	at, _ := v.find(path)
	x, ok := at.(T)
	if !ok {
		v.t.Fatalf("no %T at %q in %.1000s", x, path, v)
	}
	return x
}

// Has reports whether there is anything at a path, null included.
func (v Value) Has(path string) bool {
	_, found := v.find(path)
	return found
}

// Get returns the value at a path.
func (v Value) Get(path string) Value {
	v.t.Helper()
	at, found := v.find(path)
	if !found {
		v.t.Fatalf("nothing at %q in %.1000s", path, v)
	}
	return Value{v.t, at}
}

// Str returns the string at a path.
func (v Value) Str(path string) string {
	v.t.Helper()
	return typed[string](v, path)
}

// Int returns the integer at a path.
func (v Value) Int(path string) int64 {
	v.t.Helper()
	n, err := typed[json.Number](v, path).Int64()
	if err != nil {
		v.t.Fatalf("no integer at %q in %.1000s", path, v)
	}
	return n
}

// List returns the items of the array at a path.
func (v Value) List(path string) []Value {
	v.t.Helper()
	items := []Value{}
	for _, item := range typed[[]any](v, path) {
		items = append(items, Value{v.t, item})
	}
	return items
}

// Is reports whether the value at a path has the same canonical form as want.
func (v Value) Is(path string, want any) bool {
	at, found := v.find(path)
	return found && Canonical(at) == Canonical(want)
}

// Want takes pairs of a path and what must be there: Want("delivered", 1, "pulse.kind", "call").
func (v Value) Want(pairs ...any) Value {
	v.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if path := pairs[i].(string); !v.Is(path, pairs[i+1]) {
			v.t.Errorf("want %.500s at %q in %.1000s", Canonical(pairs[i+1]), path, v)
		}
	}
	return v
}

// Pluck returns what each value has at a path.
func Pluck(values []Value, path string) []Value {
	plucked := []Value{}
	for _, v := range values {
		v.t.Helper()
		plucked = append(plucked, v.Get(path))
	}
	return plucked
}

// Equal fails the test unless two things have the same canonical form.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if got, want := Canonical(got), Canonical(want); got != want {
		t.Errorf("%s:\n got %.2000s\nwant %.2000s", what, got, want)
	}
}
