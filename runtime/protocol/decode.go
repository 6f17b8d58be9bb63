package protocol

import (
	"bytes"
	"encoding/base64"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
)

// TrimBOM drops the byte-order mark that some editors put before UTF-8.
func TrimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// Canonical returns a request's JSON object in canonical form.
func Canonical(body []byte) ([]byte, error) {
	object, _, err := canonical(body, "")
	return object, err
}

// CanonicalBatch is Canonical, but returns the elements of "pulses" apart, and leaves that array empty.
func CanonicalBatch(body []byte) (object []byte, pulses [][]byte, err error) {
	return canonical(body, "pulses")
}

func canonical(body []byte, apart string) ([]byte, [][]byte, error) {
	object, elements, err := canon.Split(TrimBOM(body), apart)
	if bad, ok := errors.AsType[*canon.Error](err); ok {
		e := BadRequest.Errorf("invalid JSON: %v", bad)
		e.Detail.Path = string(bad.Pointer)
		if bytes.HasPrefix(body, []byte("\xff\xfe")) || bytes.HasPrefix(body, []byte("\xfe\xff")) {
			e.Hint = "This is UTF-16; save it as UTF-8."
		}
		return nil, nil, e
	}
	if !canon.IsObject(object) {
		return nil, nil, BadRequest.Errorf("expected a JSON object")
	}
	return object, elements, nil
}

// Decode fills a struct from the value at path, and refuses unknown fields and wrong types by name.
func Decode(path string, value []byte, into any) error {
	err := json.Unmarshal(value, into, json.RejectUnknownMembers(true))
	bad, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	for token := range bad.JSONPointer.Tokens() {
		path = join(path, token)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return UnknownField(path)
	}
	return Invalid(path, "must be %s", describe(bad.GoType))
}

// UnknownField refuses a field, so that a mistyped one is never ignored.
func UnknownField(path string) *Error {
	e := BadRequest.Errorf("unknown field %.128q", path)
	e.Detail.Path = path
	return e
}

func join(path, field string) string { return strings.TrimPrefix(path+"."+field, ".") }

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number in range"
}

// Base64 spells keys and signatures.
var Base64 = base64.RawURLEncoding.Strict()

// ParseBase64 reads exactly size bytes of base64url, padded or not.
func ParseBase64(path, text string, size int) ([]byte, error) {
	raw, err := Base64.DecodeString(strings.TrimRight(text, "="))
	if err != nil || len(raw) != size {
		return nil, Invalid(path, "must be %d bytes in base64url", size)
	}
	return raw, nil
}
