package schema

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	oracle "github.com/santhosh-tekuri/jsonschema/v6"
)

func TestAgreesWithTheOracle(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(2000) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		// The definition refers to the root only from inside a value, so no reference loops in place.
		text := fmt.Sprintf(`{"definitions":{"d":%s},"allOf":[%s]}`, g.schema(2, nil), g.schema(3, []string{"#/definitions/d"}))
		ours, theirs := compiled(t, text), compiledByOracle(t, text)
		for range 30 {
			document := canonical(t, g.value(3))
			failures, err := ours.Validate(document), theirs.Validate(decodedByOracle(t, document))
			if (failures == nil) != (err == nil) {
				t.Fatalf("seed %d: %s on %s:\nours: %v\noracle: %v", seed, text, document, failures, err)
			}
			verdicts[err == nil]++
		}
	}
	if min(verdicts[true], verdicts[false]) < 10_000 {
		t.Errorf("the cases are lopsided: %v", verdicts)
	}
}

func compiledByOracle(t *testing.T, text string) *oracle.Schema {
	c := oracle.NewCompiler()
	c.DefaultDraft(oracle.Draft7)
	c.AssertFormat()
	if err := c.AddResource("urn:test", decodedByOracle(t, canonical(t, text))); err != nil {
		t.Fatal(err)
	}
	s, err := c.Compile("urn:test")
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func decodedByOracle(t *testing.T, text []byte) any {
	v, err := oracle.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// generator draws from small pools, so that schemas and documents often meet.
type generator struct{ *rand.Rand }

var (
	someNames    = []string{`"a"`, `"b"`, `"pattern"`, `"é\n"`}
	someDivisors = []string{"1", "2", "0.01", "1.5", "1e-8", "1e21", "9007199254740993", "18446744073709551616"}
	someNumbers  = append([]string{"0", "-1", "3", "0.07", "-1.5", "10.5", "1e20", "1000000000000000000000", "-1e21",
		"9007199254740992", "1e70", "0.30000000000000004"}, someDivisors...)
	someTexts = append([]string{`""`, `"true"`, `"😀😀"`, `"\u0001\""`, `"2024-02-29"`, `"192.0.2.1"`, `"a@b.test"`}, someNames...)
	someTypes = []string{`"null"`, `"boolean"`, `"integer"`, `"number"`, `"string"`, `"array"`, `"object"`}
)

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

// some joins what each makes of a few distinct choices.
func (g generator) some(least int, from []string, each func(string) string) string {
	var parts []string
	for _, i := range g.Perm(len(from))[:least+g.IntN(4-least)] {
		parts = append(parts, each(from[i]))
	}
	return strings.Join(parts, ",")
}

func (g generator) value(depth int) string {
	switch n := g.IntN(9); {
	case depth > 0 && n < 3:
		return "{" + g.some(0, someNames, func(name string) string { return name + ":" + g.value(depth-1) }) + "}"
	case depth > 0 && n < 5:
		return "[" + g.some(0, someNames, func(string) string { return g.value(depth - 1) }) + "]"
	}
	return g.pick(g.pick(someNumbers...), g.pick(someTexts...), g.pick("null", "true", "false", "1"))
}

var someKeywords = strings.Fields(`type const enum minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
	minLength maxLength format minItems maxItems uniqueItems minProperties maxProperties required
	items contains properties additionalProperties propertyNames dependencies allOf anyOf oneOf not if`)

// schema may refer in place to any of refs.
func (g generator) schema(depth int, refs []string) string {
	switch n := g.IntN(12); {
	case n == 0:
		return g.pick("true", "false", "{}")
	case n < 3 && refs != nil:
		return `{"$ref":"` + g.pick(refs...) + `"}`
	case n < 4 || depth == 0:
		return g.pick(`{"const":`+g.value(0)+`}`, `{"type":`+g.pick(someTypes...)+`}`)
	}
	return "{" + g.some(1, someKeywords, func(name string) string { return `"` + name + `":` + g.argument(name, depth-1, refs) }) + "}"
}

func (g generator) argument(keyword string, depth int, refs []string) string {
	same := func(s string) string { return s }
	here := func(string) string { return g.schema(depth, refs) }
	inside := func(string) string { return g.schema(depth, []string{"#", "#/definitions/d"}) }
	names := "[" + g.some(0, someNames, same) + "]"
	switch keyword {
	case "type":
		return "[" + g.some(1, someTypes, same) + "]"
	case "const":
		return g.value(1)
	case "enum":
		return "[" + g.some(1, someTexts, same) + "," + g.pick(someNumbers...) + "]"
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return g.pick(someNumbers...)
	case "multipleOf":
		return g.pick(someDivisors...)
	case "format":
		return g.pick(`"date"`, `"ipv4"`, `"email"`, `"unknown"`)
	case "uniqueItems":
		return g.pick("true", "true", "false")
	case "required":
		return names
	case "items":
		return g.pick(inside(""), "["+g.some(1, someNames, inside)+"]") + g.pick("", `,"additionalItems":`+inside(""))
	case "contains", "additionalProperties", "propertyNames":
		return inside("")
	case "properties":
		return "{" + g.some(1, someNames, func(name string) string { return name + ":" + inside("") }) + "}"
	case "dependencies":
		return "{" + g.some(1, someNames, func(name string) string { return name + ":" + g.pick(names, here("")) }) + "}"
	case "allOf", "anyOf", "oneOf":
		return "[" + g.some(1, someNames, here) + "]"
	case "not":
		return here("")
	case "if":
		return here("") + g.pick("", `,"then":`+here("")) + g.pick("", `,"else":`+here(""))
	}
	return g.pick("0", "1", "2", "2.0", "3")
}
