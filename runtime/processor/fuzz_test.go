package processor_test

import (
	"bytes"
	"testing"

	"beacon/runtime/canon"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
)

func FuzzProgram(f *testing.F) {
	for _, steps := range []string{
		`{"op":"filter","where":[{"path":"payload.a","cmp":"exists"}]},{"op":"echo"},{"op":"forward","to":"channel:lobby"}`,
		`{"op":"window","size":2,"field":"payload.a","aggregate":["count","sum","avg","min","max","first","last"]}`,
		`{"op":"throttle","max":2,"per_seconds":1},{"op":"phase-align","period_ms":1000}`,
		`{"op":"set","path":"payload.c","value":1},{"op":"rename","from":"payload.a","to":"payload.d"},{"op":"pick","paths":["payload.d","payload.b.1"]},{"op":"tag","tags":["t"]}`,
	} {
		source := []byte(`{"inbound":[` + steps + `]}`)
		if _, err := compileText(source); err != nil {
			f.Errorf("a seed does not compile: %v", err)
		}
		f.Add(source, []byte(`{"a":1e308,"b":["x",{"":null}]}`), []byte{})
	}
	f.Fuzz(func(t *testing.T, source, text, stored []byte) {
		program, err := compileText(source)
		payload, malformed := canon.Append(nil, text)
		if err != nil || malformed != nil {
			return
		}
		chain := program.Inbound
		if state, err := chain.ParseState(stored); err == nil { // whatever it accepts must be safe to run on
			chain.Run(state, processor.Input{Signal: protocol.Signal{Kind: "k", Payload: payload}})
		}
		state := chain.NewState()
		for i := range 4 {
			out := chain.Run(state, processor.Input{Signal: protocol.Signal{Kind: "k", Payload: payload}, Now: protocol.Time(400 * i), MaxPayload: 1 << 10})
			if again, err := canon.Append(nil, out.Signal.Payload); !out.Dropped && !bytes.Equal(again, out.Signal.Payload) {
				t.Fatalf("%s is not canonical: %v", out.Signal.Payload, err)
			}
			saved := state.AppendBinary(nil)
			if state, err = chain.ParseState(saved); err != nil || !bytes.Equal(state.AppendBinary(nil), saved) {
				t.Fatalf("the state %x does not read back: %v", saved, err)
			}
		}
	})
}

func compileText(text []byte) (*processor.Program, error) {
	source, err := canon.Append(nil, text)
	if err != nil {
		return nil, err
	}
	limits, _ := protocol.NewLimits(protocol.Public)
	return processor.Compile(source, limits)
}
