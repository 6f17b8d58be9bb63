package schema

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"beacon/runtime/canon"
)

var defaults = Limits{Bytes: 16384, Depth: 12}

const guideSchema = `{"type":"object","properties":{
	"kind":{"enum":["presence","call","harmonic"]},
	"payload":{"type":"object","required":["intent"],"properties":{
		"intent":{"type":"string","maxLength":200},
		"intensity":{"type":"number","minimum":0,"maximum":1}}}}}`

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func canonical(t fataler, text string) []byte {
	t.Helper()
	out, err := canon.Append(nil, []byte(text))
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return out
}

func compiled(t fataler, text string) *Schema {
	t.Helper()
	s, err := Compile(canonical(t, text), defaults)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

func refusal(t fataler, text string, limits Limits) *Error {
	t.Helper()
	_, err := Compile(canonical(t, text), limits)
	refused, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("%.200s: got %v, want an *Error", text, err)
	}
	return refused
}

func nested(open, core, closer string, depth int) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(closer, depth)
}

func TestFailuresNameTheirPlace(t *testing.T) {
	for _, c := range []struct {
		schema, document string
		want             []Failure
	}{
		{guideSchema, `{"kind":"call","payload":{"intent":"hello"},"tags":[]}`, nil},
		{guideSchema, `{"kind":"shout","payload":{"intensity":2},"tags":[]}`, []Failure{
			{"/kind", `must be one of ["call","harmonic","presence"]`},
			{"/payload/intensity", "must be at most 1"},
			{"/payload", `must have the property "intent"`},
		}},
		{`{"additionalProperties":{"items":{"type":["integer","null"]}}}`, `{"a":[[],1],"b/~\n":[1,null,0.5]}`, []Failure{
			{"/a/0", "must be an integer or null"}, {"/b~1~0\n/2", "must be an integer or null"},
		}},
		{`{"additionalProperties":false}`, `{"":1}`, []Failure{{"/", "is not allowed"}}},
		{`{"propertyNames":{"maxLength":1}}`, `{"a":1,"bc":2}`, []Failure{
			{"/bc", "has a name that does not match the schema of propertyNames"},
		}},
		{`{"dependencies":{"a":["b"]}}`, `{"a":1}`, []Failure{{"", `must have the property "b"`}}},
		{`{"uniqueItems":true,"maxItems":1}`, `[1,2,1]`, []Failure{
			{"", "must have at most 1 item"}, {"", "must have unique items, but item 2 is a repeat"},
		}},
		{`{"minLength":9,"format":"date"}`, `"soon"`, []Failure{
			{"", "must have at least 9 characters"}, {"", "must have the format date"},
		}},
		{`{"properties":{"pattern":{"const":{"pattern":"a"}}}}`, `{"pattern":1}`, []Failure{
			{"/pattern", `must be {"pattern":"a"}`},
		}},
	} {
		if got := compiled(t, c.schema).Validate(canonical(t, c.document)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s on %s:\n got %q\nwant %q", c.schema, c.document, got, c.want)
		}
	}
}

func TestFailuresStaySmall(t *testing.T) {
	long := strings.Repeat("é", 5000)
	s := compiled(t, `{"additionalProperties":{"items":{"const":"`+long+`"}}}`)
	failures := s.Validate([]byte(`{"a":[` + strings.Repeat(`"secret",`, 999) + `1]}`))
	if len(failures) != maxFailures {
		t.Fatalf("%d failures", len(failures))
	}
	if m := failures[0].Message; len(m) > 100 || strings.Contains(m, "secret") || strings.ToValidUTF8(m, "") != m {
		t.Errorf("message %q", m)
	}
	if failures = s.Validate([]byte(`{"` + long + `":[1,2,3]}`)); len(failures) != 1 {
		t.Errorf("a long name is repeated in %d paths", len(failures))
	}
}

func TestNumbersAreExact(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`},
		{`{"exclusiveMinimum":0}`, `5e-324`, `-0`},
		{`{"multipleOf":0.01}`, `0.07`, `0.071`},
		{`{"multipleOf":1024}`, `1e300`, `1e9`},
		{`{"multipleOf":18446744073709551616}`, `1e64`, `1e63`},
		{`{"type":"integer"}`, `1.5e30`, `1.5e-30`},
		{`{"const":[-1.5e21]}`, `[-1500000000000000000000]`, `[-1500000000000000000001]`},
		{`{"uniqueItems":true}`, `[1e21,1000000000000000000001]`, `[1e21,1000000000000000000000]`},
		{`{"type":"boolean"}`, `true`, `"true"`},
	} {
		s := compiled(t, c.schema)
		if failures := s.Validate(canonical(t, c.good)); failures != nil {
			t.Errorf("%s refuses %s: %v", c.schema, c.good, failures)
		}
		if s.Validate(canonical(t, c.bad)) == nil {
			t.Errorf("%s allows %s", c.schema, c.bad)
		}
	}
}

func TestSchemasShareNothing(t *testing.T) {
	withID := func(name string) string {
		return `{"$id":"urn:same","items":{"$ref":"#/definitions/a"},"definitions":{"a":{"format":"ipv4","type":"` + name + `"}}}`
	}
	texts, numbers := compiled(t, withID("string")), compiled(t, withID("number"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 200 {
				document := []byte(`["192.0.2.1","no"]`)
				if a, b := texts.Validate(document), numbers.Validate(document); len(a) != 1 || len(b) != 2 {
					t.Errorf("got %v and %v", a, b)
					return
				}
			}
		})
	}
	group.Wait()
}

// Callers promise canonical JSON, but a broken promise must not take the node down.
func FuzzAnyBytes(f *testing.F) {
	f.Add(canonical(f, guideSchema), []byte(`{"kind":"call","payload":{"intensity":1e-7,"intent":"a\"b"}}`))
	f.Add([]byte(`{"items":[{"$ref":"#"}],"multipleOf":1.2.3,"uniqueItems":true}`), []byte(`[[1-2,[]],4]`))
	f.Add([]byte(`{"anyOf":[{"format":"time"},{"format":"regex"},{"format":"email"}]}`), []byte(`"23:59:60Z"`))
	f.Add([]byte(`true`), []byte(strings.Repeat("[", 1000)))
	f.Add([]byte(`{"not":`), []byte(``))
	f.Fuzz(func(t *testing.T, raw, document []byte) {
		s, err := Compile(raw, Limits{})
		if (s == nil) == (err == nil) {
			t.Fatalf("got %v and %v", s, err)
		}
		if s != nil && !reflect.DeepEqual(s.Validate(document), s.Validate(document)) {
			t.Fatal("the verdict changed")
		}
	})
}
