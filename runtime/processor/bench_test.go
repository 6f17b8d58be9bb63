package processor

import (
	"fmt"
	"strings"
	"testing"

	"beacon/runtime/protocol"
)

const typicalSteps = `[
	{"op":"filter","where":[{"path":"kind","cmp":"eq","value":"reading"},{"path":"payload.intensity","cmp":"gte","value":0.7}]},
	{"op":"set","path":"payload.seen","value":true}, {"op":"tag","tags":["amplified"]}, {"op":"forward","to":"channel:swarm"}]`

func benchmarkRun(b *testing.B, name, steps, payload string) {
	b.Run(name, func(b *testing.B) {
		chain, in := inbound(b, steps), reading(payload)
		state := chain.NewState()
		b.ReportAllocs()
		for b.Loop() {
			in.Now++
			if chain.Run(state, in).Dropped {
				b.Fatal("dropped before the last step")
			}
		}
	})
}

func BenchmarkFourSteps(b *testing.B) {
	payload := `{"id":12345,"intensity":0.83,"intent":"resonate","note":"` + strings.Repeat("x", 138) +
		`","place":{"x":1.5,"y":-2},"sensor":"north-tower","value":21.5}`
	benchmarkRun(b, "relay", typicalSteps, payload)
	benchmarkRun(b, "summarise", `[{"op":"throttle","max":5000,"per_seconds":1},
		{"op":"pick","paths":["payload.intent","payload.value"]}, {"op":"rename","from":"payload.value","to":"payload.v"},
		{"op":"window","size":10,"field":"payload.v","aggregate":["count","avg","min","max"],"pass":true}]`, payload)
}

// BenchmarkCostliest runs programs at the limits on the 48 KB payloads that are slowest to read.
func BenchmarkCostliest(b *testing.B) {
	const deep = "payload.a.a.a.a.a.a.a"
	numbered := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	filter := func(where string) string {
		return `{"op":"filter","mode":"any","where":[` + where + `,{"path":"kind","cmp":"exists"}]}`
	}
	programs := [][2]string{
		{"conditions", repeated(filter(numbered(`{"path":"`+deep+`.z%d","cmp":"eq","value":1}`, 60)), 16)},
		{"contains", repeated(filter(repeated(`{"path":"`+deep+`.a","cmp":"contains","value":"\n\nx"}`, 2)), 16)},
		{"renames", repeated(`{"op":"rename","from":"`+deep+`","to":"payload.b"},{"op":"rename","from":"payload.b","to":"`+deep+`"}`, 8)},
		{"picks", repeated(`{"op":"pick","paths":["`+deep+`.a",`+numbered(`"payload.z%d"`, 200)+`]}`, 16)},
		{"windows", repeated(`{"op":"window","size":1,"aggregate":["first"],"field":"payload"}`, 16)},
	}
	for _, bulk := range [][2]string{
		{"numbers", "[" + repeated("0", 24_000) + "]"},
		{"strings", "[" + repeated(`""`, 16_000) + "]"},
		{"escapes", `"` + strings.Repeat(`\n`, 24_000) + `"`},
	} {
		payload := strings.Repeat(`{"a":`, 8) + bulk[1] + strings.Repeat("}", 8)
		for _, program := range programs {
			benchmarkRun(b, program[0]+"/"+bulk[0], "["+program[1]+"]", payload)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	source := canonical(`{"inbound":` + typicalSteps + `}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Compile(source, &protocol.Limits{}); err != nil {
			b.Fatal(err)
		}
	}
}
