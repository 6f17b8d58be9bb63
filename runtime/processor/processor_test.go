package processor

import (
	"fmt"
	"strings"
	"testing"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// start is a whole number of minutes after 1970.
const start = protocol.Time(1_800_000_000_000)

func canonical(text string) []byte {
	raw, err := canon.Append(nil, []byte(text))
	if err != nil {
		panic(fmt.Sprintf("%.200s: %v", text, err))
	}
	return raw
}

func publicLimits(t testing.TB) *protocol.Limits {
	limits, err := protocol.NewLimits(protocol.Public)
	if err != nil {
		t.Fatal(err)
	}
	return limits
}

func inbound(t testing.TB, steps string) Chain {
	t.Helper()
	program, err := Compile(canonical(`{"inbound":`+steps+`}`), publicLimits(t))
	if err != nil {
		t.Fatalf("%.500s: %v", steps, err)
	}
	return program.Inbound
}

func reading(payload string) Input {
	signal := protocol.Signal{Kind: "reading", Payload: canonical(payload)}
	return Input{Signal: signal, Now: start, Seq: 0xabc, MaxPayload: 48 << 10}
}

func once(t *testing.T, steps string, in Input) Output {
	t.Helper()
	chain := inbound(t, steps)
	return chain.Run(chain.NewState(), in)
}

func show(s protocol.Signal) string {
	text := string(s.AppendEnvelope(nil)) + string(s.Annotations)
	if s.Transformed {
		text += " transformed"
	}
	return text
}

func showOutput(out Output) string {
	text := fmt.Sprintf("%s dropped=%t tooLarge=%t stateChanged=%t generation=%d altered=%t", show(out.Signal),
		out.Dropped, out.TooLarge, out.StateChanged, out.Generation, out.Altered)
	for _, send := range out.Sends {
		text += "\n" + showSend(send)
	}
	return text
}

func showSend(s Send) string {
	return fmt.Sprintf("echo=%t to=%s generation=%d %s", s.Echo, s.To, s.Generation, show(s.Signal))
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got %v\nwant %v", what, got, want)
	}
}

func TestTheGuidesRelayNode(t *testing.T) {
	const steps = `[
		{"op":"filter","where":[{"path":"kind","cmp":"eq","value":"harmonic"},{"path":"payload.intensity","cmp":"gte","value":0.7}]},
		{"op":"tag","tags":["amplified"]}, {"op":"forward","to":"channel:Swarm-Alpha"}, {"op":"echo","kind":"ack"}]`
	in := reading(`{"intensity":0.7}`)
	expect(t, "another kind is dropped", once(t, steps, in).Dropped, true)
	in.Signal.Kind, in.Signal.Phase = "harmonic", []byte("0.5")
	const (
		signal  = `{"kind":"harmonic","payload":{"intensity":0.7},"phase":0.5,"tags":["amplified"]}`
		kept    = signal + " dropped=false tooLarge=false stateChanged=false generation=0 altered=true"
		forward = "\necho=false to=channel:swarm-alpha generation=0 " + signal
		echo    = "\necho=true to=* generation=0 " +
			`{"kind":"ack","payload":{"echo_of":"pls_00000000000abc","payload":{"intensity":0.7}},"tags":[]}`
	)
	expect(t, "a public pulse", showOutput(once(t, steps, in)), kept+forward+echo)
	in.Private = true
	expect(t, "a private pulse is only echoed", showOutput(once(t, steps, in)), kept+echo)
	in.Private, in.Echo = false, true
	expect(t, "an echo is not relayed", showOutput(once(t, steps, in)), kept)
}

func TestSendsKeepTheSignalAsItStoodAndOutliveADrop(t *testing.T) {
	out := once(t, `[{"op":"forward","to":"beacon:bob"}, {"op":"window","size":1,"aggregate":["count"]}, {"op":"echo"},
		{"op":"forward","to":"beacon:eve"}, {"op":"filter","where":[{"path":"kind","cmp":"missing"}]},
		{"op":"forward","to":"beacon:never"}]`, reading(`7`))
	expect(t, "output", showOutput(out),
		`{"kind":"aggregate","payload":{"count":1},"tags":[]} transformed dropped=true tooLarge=false stateChanged=false generation=1 altered=true
echo=false to=beacon:bob generation=0 {"kind":"reading","payload":7,"tags":[]}
echo=true to=* generation=1 {"kind":"echo","payload":{"echo_of":"pls_00000000000abc","payload":{"count":1}},"tags":[]}
echo=false to=beacon:eve generation=1 {"kind":"aggregate","payload":{"count":1},"tags":[]} transformed`)
}

func TestGrowthIsBounded(t *testing.T) {
	const double = `{"op":"window","size":1,"aggregate":["first","last","count"]}`
	largest := `"` + strings.Repeat("x", 48<<10-2) + `"`
	deep := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for _, c := range []struct {
		name, steps, payload string
		tooLarge             bool
	}{
		{"the largest payload takes a set", `{"op":"rename","from":"payload","to":"payload.a"},{"op":"set","path":"payload.b","value":1}`, largest, false},
		{"and fits an aggregate twice", double, largest, false},
		{"but not four times", double + "," + double, largest, true},
		{"nor twice with much more", double + `,{"op":"set","path":"payload.b","value":` + largest + `}`, largest, true},
		{"sixteen doublings", strings.Repeat(double+",", 15) + double, "1", true},
		{"a rename to 64 levels", `{"op":"rename","from":"payload","to":"payload.a.b"}`, deep(62), false},
		{"a rename to 65", `{"op":"rename","from":"payload","to":"payload.a.b"}`, deep(63), true},
		{"a window to 65", double + "," + double, deep(63), true},
		{"brackets in a string are not levels", double, `"` + deep(100) + `"`, false},
	} {
		out := once(t, "["+c.steps+"]", reading(c.payload))
		expect(t, c.name, [2]bool{out.Dropped, out.TooLarge}, [2]bool{c.tooLarge, c.tooLarge})
	}
}

func TestPhaseAlign(t *testing.T) {
	for _, c := range []struct {
		phase              string
		ms                 protocol.Time
		offset, collective string
	}{
		{"", 15_000, "null", "0.25"},
		{"0.3", 6000, "0.2", "0.1"},
		{"0.9", 6000, "-0.2", "0.1"},
		{"0.1", 54_000, "0.2", "0.9"},
		{"1", 0, "0", "0"},
		{"0.5", 0, "-0.5", "0"},
	} {
		in := reading("{}")
		if in.Now += c.ms; c.phase != "" {
			in.Signal.Phase = []byte(c.phase)
		}
		out := once(t, `[{"op":"phase-align","period_ms":60000}]`, in)
		expect(t, "phase "+c.phase, string(out.Signal.Annotations),
			`{"phase_align":{"offset":`+c.offset+`,"period_ms":60000,"phase":`+c.collective+`,"tick":30000000}}`)
		expect(t, "altered but not transformed", out.Altered && !out.Signal.Transformed, true)
	}
}
