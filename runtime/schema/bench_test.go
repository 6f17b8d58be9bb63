package schema

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func BenchmarkValidateTypical(b *testing.B) {
	payload := `{"intensity":0.75,"intent":"` + strings.Repeat("a", 120) + `","note":"` + strings.Repeat("b", 70) +
		`","readings":[1,2,3,4,5,66]}`
	measure(b, workload{guideSchema, `{"kind":"call","payload":` + payload + `,"phase":0.25,"tags":["a","b"]}`})
}

func BenchmarkValidateLarge(b *testing.B) { measureAll(b, ordinaryWorkloads()) }

func BenchmarkValidateHostile(b *testing.B) { measureAll(b, hostileWorkloads()) }

func measureAll(b *testing.B, loads map[string]workload) {
	for _, name := range slices.Sorted(maps.Keys(loads)) {
		b.Run(name, func(b *testing.B) { measure(b, loads[name]) })
	}
}

func measure(b *testing.B, w workload) {
	s, document := compiled(b, w.schema), canonical(b, w.document)
	b.ReportAllocs()
	for b.Loop() {
		s.Validate(document)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"typical", guideSchema},
		{"subschemas", `{"items":[` + series(5400, `{}`) + `]}`},
		{"references", `{"definitions":{` + series(400, `"@@":{}`) + `},"items":[` + series(400, `{"$ref":"#/definitions/@@"}`) + `]}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			raw := canonical(b, c.text)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Compile(raw, defaults); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
