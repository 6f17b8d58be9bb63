package processor

import (
	"fmt"
	"testing"

	"beacon/runtime/protocol"
)

func TestThrottleSlides(t *testing.T) {
	chain := inbound(t, `[{"op":"throttle","max":2,"per_seconds":1.1}]`)
	state := chain.NewState()
	for _, c := range []struct {
		ms     protocol.Time
		passes bool
	}{{0, true}, {1000, true}, {1099, false}, {1100, true}, {1101, false}, {-5000, false}, {2099, false}, {2100, true}} {
		in := reading("{}")
		in.Now, in.Private = start+c.ms, c.ms%2 == 1 // private pulses count too
		out := chain.Run(state, in)
		expect(t, fmt.Sprint("passes and is stored at ", c.ms), [2]bool{!out.Dropped, out.StateChanged}, [2]bool{c.passes, c.passes})
	}
}

func TestALargeThrottleIsNeverEarlyAtMostAGrainLateAndSmall(t *testing.T) {
	for _, c := range []struct{ most, span int }{{64, 1000}, {65, 129}, {65, 1000}, {1000, 6400}, {10_000, 60_001}} {
		chain := inbound(t, fmt.Sprintf(`[{"op":"throttle","max":%d,"per_seconds":%g}]`, c.most, float64(c.span)/1000))
		state, in, d := chain.NewState(), reading("{}"), newDice(1)
		var passed []protocol.Time
		for i := range 30_000 {
			in.Now += protocol.Time(d.IntN(c.span/c.most + 2))
			dropped, age := chain.Run(state, in).Dropped, 2*c.span
			if len(passed) >= c.most {
				age = int(in.Now - passed[len(passed)-c.most])
			}
			if !dropped && age < c.span || dropped && age > c.span+c.span/64 {
				t.Fatalf("%+v: dropped is %t, %d ms after the pass whose place it needs", c, dropped, age)
			}
			if !dropped {
				passed = append(passed, in.Now)
			}
			if i%97 == 0 {
				state = reloaded(t, chain, state)
			}
		}
		expect(t, fmt.Sprintf("%+v: stored within 300 bytes", c), len(state.AppendBinary(nil)) <= 300, true)
	}
}
