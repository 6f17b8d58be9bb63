package processor

import (
	"fmt"
	"strings"
	"testing"
)

func TestAggregates(t *testing.T) {
	const all = `"aggregate":["count","sum","avg","min","max","first","last"]`
	for _, c := range []struct{ name, fields, payloads, want string }{
		{"the guide's summariser", `"field":"payload.v","aggregate":["count","avg","min","max"]`, `{"v":2} {"v":1} {"v":6}`,
			`{"avg":3,"count":3,"max":6,"min":1}`},
		{"no field means the payload", all, `1 2`, `{"avg":1.5,"count":2,"first":1,"last":2,"max":2,"min":1,"sum":3}`},
		{"missing and not numeric", `"field":"payload.v",` + all, `{} {"v":"9"} {"v":4} {"v":[1]} {}`,
			`{"avg":4,"count":5,"first":"9","last":[1],"max":4,"min":4,"sum":4}`},
		{"no values", `"field":"phase",` + all, `1 2`,
			`{"avg":null,"count":2,"first":null,"last":null,"max":null,"min":null,"sum":0}`},
		{"large integers", `"aggregate":["min","max"]`, `9007199254740993 9007199254740992`,
			`{"max":9007199254740993,"min":9007199254740992}`},
		{"a sum that overflows", `"aggregate":["sum","avg"]`, `1e308 1e308`, `{"avg":1e+308,"sum":null}`},
		{"and comes back", `"aggregate":["sum"]`, `1e308 1e308 -1e308`, `{"sum":1e+308}`},
	} {
		payloads := strings.Fields(c.payloads)
		chain := inbound(t, fmt.Sprintf(`[{"op":"window","size":%d,%s}]`, len(payloads), c.fields))
		state := chain.NewState()
		for range 2 { // the second time shows that the window starts afresh
			var out Output
			for i, payload := range payloads {
				out, state = chain.Run(state, reading(payload)), reloaded(t, chain, state)
				expect(t, c.name+": held back", out.Dropped, i < len(payloads)-1)
			}
			expect(t, c.name, show(out.Signal), `{"kind":"aggregate","payload":`+c.want+`,"tags":[]} transformed`)
			expect(t, c.name+": generation", out.Generation, 1)
		}
	}
}

func TestAPassingWindowAnnotatesTheNthPublicSignal(t *testing.T) {
	chain := inbound(t, `[{"op":"window","size":2,"aggregate":["sum"],"pass":true,"as_kind":"unused"}]`)
	state, private := chain.NewState(), reading("100")
	private.Private = true
	expect(t, "first", showOutput(chain.Run(state, reading("1"))),
		`{"kind":"reading","payload":1,"tags":[]} dropped=false tooLarge=false stateChanged=true generation=0 altered=false`)
	expect(t, "private", showOutput(chain.Run(state, private)),
		`{"kind":"reading","payload":100,"tags":[]} dropped=false tooLarge=false stateChanged=false generation=0 altered=false`)
	expect(t, "second", showOutput(chain.Run(state, reading("2"))),
		`{"kind":"reading","payload":2,"tags":[]}{"window":{"sum":3}} dropped=false tooLarge=false stateChanged=true generation=0 altered=true`)
}

func TestAnAggregateKeepsThePhaseAndTagsOfTheNth(t *testing.T) {
	in := reading("1")
	in.Signal.Phase, in.Signal.Tags = []byte("0.5"), []string{"a"}
	out := once(t, `[{"op":"window","size":1,"aggregate":["count"],"as_kind":"summary"}]`, in)
	expect(t, "signal", show(out.Signal), `{"kind":"summary","payload":{"count":1},"phase":0.5,"tags":["a"]} transformed`)
}
