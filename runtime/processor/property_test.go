package processor

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"beacon/runtime/protocol"
)

// dice draws programs and signals from a few awkward names and values, so that paths often meet.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) of(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) some(least, most int, draw func() string) string {
	items := make([]string, least+d.IntN(most-least+1))
	for i := range items {
		items[i] = draw()
	}
	return "[" + strings.Join(items, ",") + "]"
}

var awkwardKeys = []string{"a", "b", "0", "1", "10", "2", "01", "a!", `a\"`, `\n`, `\u001f`, "\ue000", "😀"}

func (d dice) ordered() string {
	return d.of("0", "1", "-1", "2", "10", "0.5", "-0.25", "0.001", "1e-7", "1.5e-7", "0.000001234567890123456", "1e21", "-1e21",
		"1000000000000000000000", "-1000000000000000000000", "1000000000000000000001", "1.5e22", "15000000000000000000000",
		"9007199254740992", "9007199254740993", "-100000000000000000000", `""`, `"a"`, `"n"`, `"ab"`, `"1"`, `"a\nb"`, `"\\"`,
		`"\""`, `"]}, \"long enough\" \\"`, `"\u0001"`, `"\u001a"`, `"\t\r\b\f"`, `"\ue000"`, `"😀"`, `"é"`)
}

func (d dice) value(depth int) string {
	switch roll := d.IntN(8); {
	case roll < min(depth*2, 5):
		var members []string
		for i, key := range awkwardKeys {
			if i < 3 && d.IntN(3) > 0 || d.IntN(8) == 0 {
				members = append(members, `"`+key+`":`+d.value(depth-1))
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	case roll == 5 && depth > 0:
		return d.some(0, 4, func() string { return d.value(depth - 1) })
	case roll == 6:
		return d.of("null", "true", "false", "{}", "[]", "[0,1,2,3,4,5,6,7,8,9,1e21]")
	}
	return d.ordered()
}

func (d dice) payloadPath() string {
	path := `"payload`
	for range cmp.Or(d.IntN(4), d.IntN(2)) {
		path += "." + d.of("a", "b", "0", d.of(awkwardKeys...))
	}
	return path + `"`
}

func (d dice) path() string {
	if d.IntN(5) == 0 {
		return d.of(`"kind"`, `"phase"`, `"tags"`)
	}
	return d.payloadPath()
}

func (d dice) label() string { return d.of(`"a"`, `"ab"`, `"a\nb"`, `"é"`) }

func (d dice) condition() string {
	test := d.of(
		`"`+d.of("eq", "ne", "contains")+`","value":`+d.value(d.IntN(2)),
		`"`+d.of("gt", "gte", "lt", "lte")+`","value":`+d.ordered(),
		`"`+d.of("in", "nin")+`","value":`+d.some(0, 12, func() string { return d.value(0) }),
		d.of(`"exists"`, `"missing"`))
	return `{"path":` + d.path() + `,"cmp":` + test + `}`
}

func (d dice) step() string {
	aggregate := func() string { return `"` + d.of(aggregateNames[:]...) + `"` }
	return `{"op":` + d.of(
		`"filter","where":`+d.some(1, 2, d.condition)+d.of("", `,"mode":"all"`),
		`"filter","mode":"any","where":`+d.some(1, 8, d.condition),
		`"pick","paths":`+d.some(1, 6, d.payloadPath),
		`"rename","from":`+d.payloadPath()+`,"to":`+d.payloadPath(),
		`"set","path":`+d.payloadPath()+`,"value":`+d.value(1),
		`"set","path":`+d.of(`"kind","value":`+d.label(), `"phase","value":`+d.of("null", "0", "0.3")),
		`"tag","tags":`+d.some(1, 3, d.label),
		`"throttle","max":`+d.of("1", "3")+`,"per_seconds":`+d.of("0.0001", "0.25", "1.1"),
		`"window","size":`+d.of("1", "2", "3")+`,"aggregate":`+d.some(1, 7, aggregate)+
			d.of("", `,"field":`+d.path(), `,"field":`+d.path())+d.of("", `,"pass":true`, `,"as_kind":`+d.label()),
		`"phase-align","period_ms":`+d.of("1", "200", "60000"),
		`"forward","to":`+d.of(`"beacon:bob"`, `"channel:swarm"`),
		`"echo"`+d.of("", `,"kind":`+d.label()),
	) + `}`
}

func (d dice) input(now protocol.Time) Input {
	s := protocol.Signal{Kind: d.of("a", "ab", "a\nb"), Payload: canonical(d.value(3)), Transformed: d.IntN(8) == 0}
	if d.IntN(2) == 0 {
		s.Phase, s.Tags = []byte(d.of("0", "0.3", "0.5", "1")), []string{"a", "n"}
	}
	if d.IntN(4) == 0 {
		s.Annotations = []byte(d.of(`{"window":{"count":1}}`, `{"phase_align":{}}`))
	}
	return Input{Signal: s, Now: now, Private: d.IntN(8) == 0, Echo: d.IntN(8) == 0, Seq: uint64(now), MaxPayload: d.IntN(2)}
}

// Between signals the state is at times stored and read back, or rolled back, which must change nothing.
func TestChainsAgreeWithTheirPlainTwin(t *testing.T) {
	for seed := range uint64(1500) {
		d := newDice(seed)
		steps := d.some(1, 5, d.step)
		chain, plain := inbound(t, steps), newPlainChain(steps)
		state, now := chain.NewState(), start
		for range 8 {
			now += protocol.Time(d.IntN(8) * 50)
			in := d.input(now)
			before, stored := show(in.Signal), state.AppendBinary(nil)
			got, want := chain.Run(state, in), runPlain(plain, in)
			if showOutput(got) != showOutput(want) || show(in.Signal) != before {
				t.Fatalf("seed %d: %s\non %s\n got %s\nwant %s", seed, steps, before, showOutput(got), showOutput(want))
			}
			if bytes.Equal(got.Signal.Payload, in.Signal.Payload) && &got.Signal.Payload[0] != &in.Signal.Payload[0] {
				t.Fatalf("seed %d: an unchanged payload was copied", seed)
			}
			if !got.StateChanged && !bytes.Equal(stored, state.AppendBinary(nil)) {
				t.Fatalf("seed %d: the state changed unannounced", seed)
			}
			switch d.IntN(3) {
			case 0:
				state = reloaded(t, chain, state)
			case 1:
				saved := state.Clone()
				chain.Run(state, d.input(now+300))
				state = saved
			}
		}
	}
}

func TestPrivateContentReachesNoStateAndNoForward(t *testing.T) {
	secret := protocol.Signal{Kind: "secret", Phase: []byte("0.424242"), Tags: []string{"secret"},
		Payload: canonical(`{"a":"secret","b":424242,"0":{"a":424242,"b":["secret"]}}`)}
	for seed := range uint64(500) {
		d := newDice(seed)
		chain := inbound(t, d.some(1, 6, d.step))
		state := chain.NewState()
		for i := range 6 {
			now := start + protocol.Time(i*500)
			for _, send := range chain.Run(state, Input{Signal: secret, Now: now, Private: true}).Sends {
				if !send.Echo {
					t.Fatalf("seed %d: forwarded %s", seed, show(send.Signal))
				}
			}
			seen := fmt.Sprintf("%s %s", state.AppendBinary(nil), showOutput(chain.Run(state, d.input(now))))
			if strings.Contains(seen, "secret") || strings.Contains(seen, "424242") {
				t.Fatalf("seed %d: %q", seed, seen)
			}
		}
	}
}
