package schema

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"beacon/runtime/canon"
)

const payloadBytes = 48 << 10

// series joins count copies of a pattern, with each @@ replaced by the copy's number.
func series(count int, pattern string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "@@", strconv.Itoa(i))
	}
	return strings.Join(parts, ",")
}

// filled is as long a series as a payload can hold.
func filled(pattern string) string {
	return series(payloadBytes/(len(strings.ReplaceAll(pattern, "@@", "0000"))+1), pattern)
}

// linked chains definitions, each of which refers to the one before wherever its pattern has %[1]s.
func linked(count int, pattern string) string {
	definitions := `"0":{"type":"object"}`
	for i := range count {
		definitions += fmt.Sprintf(`,"%d":`, i+1) + fmt.Sprintf(pattern, fmt.Sprintf(`{"$ref":"#/definitions/%d"}`, i))
	}
	return fmt.Sprintf(`{"$ref":"#/definitions/%d","definitions":{%s}}`, count, definitions)
}

func TestCostlySchemasAreRefused(t *testing.T) {
	for name, text := range map[string]string{
		"doubling in place":      linked(20, `{"allOf":[%[1]s,%[1]s]}`),
		"doubling at each level": linked(40, `{"anyOf":[{"properties":{"a":%[1]s}},{"properties":{"a":%[1]s}}]}`),
		"a long chain":           linked(200, `{"not":%[1]s}`),
		"much for each item":     `{"items":{"anyOf":[` + series(300, `{"minimum":@@}`) + `]}}`,
		"many passes":            `{"allOf":[` + series(200, `{"properties":{"a":{"contains":{"minimum":@@}}}}`) + `]}`,
		"too many subschemas":    `{"properties":{` + series(10_000, `"@@":{}`) + `}}`,
	} {
		if got := refusal(t, text, Limits{}); got.Limit != "schema_cost" {
			t.Errorf("%s: %#v", name, got)
		}
	}
}

type workload struct{ schema, document string }

func ordinaryWorkloads() map[string]workload {
	const branch = `{"required":["op"],"properties":{"args":{"items":{"$ref":"#"}},"op":{"not":{"not":{"const":@@}}}}}`
	loads := map[string]workload{
		"readings": {`{"items":{"type":"integer","minimum":0,"maximum":9,"multipleOf":1}}`, "[" + filled("7") + "]"},
		"ranges":   {`{"items":{"anyOf":[{"type":"null"},{"maximum":-1},{"minimum":1}]}}`, "[" + filled("7") + "]"},
		"unique":   {`{"uniqueItems":true,"items":{"type":"number"}}`, "[" + filled("@@") + "]"},
		"titled":   {`{"items":{"oneOf":[` + series(400, `{"const":@@,"title":"t"}`) + `]}}`, "[" + filled("7") + "]"},
		"map": {`{"propertyNames":{"maxLength":8},"additionalProperties":{"minLength":2,"maxLength":2}}`,
			"{" + filled(`"@@":"éé"`) + "}"},
		"text": {`{"minLength":10000,"maxLength":40000}`, `"` + filled(`é\n`) + `"`},
		"union": {`{"items":{"oneOf":[` + series(60, `{"type":"object","required":["type"],"properties":{"at":{"minimum":0},`+
			`"id":{"type":"string"},"type":{"const":"t@@"}}}`) + `]}}`, "[" + filled(`{"at":@@,"id":"a@@","type":"t59"}`) + "]"},
		"any JSON": {`{"anyOf":[{"type":["string","null"]},{"type":"number"},{"type":"array","items":{"$ref":"#"}},` +
			`{"type":"object","additionalProperties":{"$ref":"#"}}]}`, "[" + filled(`{"a":[1,{}]}`) + "]"},
		"expression": {`{"oneOf":[` + series(8, branch) + `]}`, nested(`{"args":[`, `{"op":7}`, `],"op":7}`, 30)},
	}
	for name, samples := range formatSamples {
		loads[name] = workload{`{"items":{"format":"` + name + `"}}`, "[" + filled(`"`+samples.good[0]+`"`) + "]"}
	}
	return loads
}

// hostileWorkloads are schemas that compile, each with a document chosen to cost it dearly.
func hostileWorkloads() map[string]workload {
	each := func(sub, item string) workload {
		return workload{`{"items":{"allOf":[` + series(60, sub) + `]}}`, "[" + filled(item) + "]"}
	}
	whole := func(sub, document string) workload { return workload{`{"allOf":[` + series(400, sub) + `]}`, document} }
	loads := map[string]workload{
		"types":    each(`{"not":{"type":"null"}}`, "7"),
		"bounds":   each(`{"minimum":0,"maximum":9}`, "7"),
		"tiny":     each(`{"minimum":0}`, "5e-324"),
		"divisor":  each(`{"not":{"multipleOf":7}}`, "1e300"),
		"big":      each(`{"multipleOf":18446744073709551616}`, "1e300"),
		"enum":     each(`{"enum":[`+series(50, "@@")+`]}`, "7"),
		"lengths":  each(`{"maxLength":1}`, `"\n"`),
		"unique":   whole(`{"uniqueItems":true}`, "["+filled("@@")+"]"),
		"required": whole(`{"required":["@@"]}`, "{"+filled(`"@@":0`)+"}"),
		"escapes":  whole(`{"maxLength":40000}`, `"`+filled(`\n\n\n`)+`"`),
		"pointer":  whole(`{"format":"json-pointer"}`, `"/`+strings.Repeat("~0", payloadBytes/2)+`"`),
		"long iri": whole(`{"format":"iri"}`, `"a://`+strings.Repeat("é/", payloadBytes/3)+`"`),
		"verdicts": {`{"allOf":[` + series(40, `{"$ref":"#/definitions/@@"}`) + `],"definitions":{` +
			series(60, `"@@":{"items":{"$ref":"#/definitions/@@"}}`) + `}}`, "[" + filled("[]") + "]"},
		"recursion": {`{"items":{"allOf":[` + series(60, `{"$ref":"#"}`) + `]}}`, "[" + filled("[]") + "]"},
	}
	for name, samples := range formatSamples {
		loads[name] = each(`{"format":"`+name+`"}`, `"`+samples.good[0]+`"`)
		loads["not "+name] = each(`{"not":{"format":"`+name+`"}}`, string(canon.AppendString(nil, samples.bad[len(samples.bad)-1])))
	}
	return loads
}

func TestOrdinaryLargePayloadsPass(t *testing.T) {
	for name, w := range ordinaryWorkloads() {
		if failures := compiled(t, w.schema).Validate(canonical(t, w.document)); failures != nil {
			t.Errorf("%s: %v", name, failures)
		}
	}
}

func TestTheBudgetStopsTheRest(t *testing.T) {
	for name, w := range hostileWorkloads() {
		failures := compiled(t, w.schema).Validate(canonical(t, w.document))
		if len(failures) != 1 || failures[0].Message != tooCostly {
			t.Errorf("%s: %v", name, failures)
		}
	}
}

// A probe that runs out of budget says no, which must not turn into a yes.
func TestASpentBudgetNeverPasses(t *testing.T) {
	w := hostileWorkloads()["bounds"]
	if compiled(t, `{"not":`+w.schema+`}`).Validate(canonical(t, w.document)) == nil {
		t.Error("the document passed")
	}
}
