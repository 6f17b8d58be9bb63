package processor

import (
	"bytes"
	"testing"
)

func reloaded(t *testing.T, chain Chain, state State) State {
	t.Helper()
	stored := state.AppendBinary(nil)
	parsed, err := chain.ParseState(stored)
	if err != nil {
		t.Fatalf("%q: %v", stored, err)
	}
	clear(stored) // the store reuses its buffers
	return parsed
}

const (
	statefulSteps = `[{"op":"throttle","max":5,"per_seconds":60},{"op":"window","size":3,"aggregate":["sum","min","first"]}]`
	// Data folders hold this format, so a change to it needs a new storedVersion.
	storedAfterTwo = "\x01" + "t\x02\x80\xa0\xf1\xc2\xb1\x34\x01\x05\x01" + "w\x02\x02\xc0\x10\xbc\x10\x011\x00\x012\x00"
)

func TestTheStoredFormatIsStable(t *testing.T) {
	chain := inbound(t, statefulSteps)
	state, second := chain.NewState(), reading("1")
	second.Now += 5
	chain.Run(state, reading("2"))
	chain.Run(state, second)
	expect(t, "stored", string(state.AppendBinary([]byte("key"))), "key"+storedAfterTwo)
	out := chain.Run(reloaded(t, chain, state), reading("4"))
	expect(t, "after a restart", string(out.Signal.Payload), `{"first":2,"min":1,"sum":7}`)
}

func TestParseStateRefusesWhatItDidNotWrite(t *testing.T) {
	refused := func(steps, stored string) bool {
		_, err := inbound(t, steps).ParseState([]byte(stored))
		return err != nil
	}
	for n := range len(storedAfterTwo) {
		expect(t, "cut short", refused(statefulSteps, storedAfterTwo[:n]), n > 0)
	}
	expect(t, "too long", refused(statefulSteps, storedAfterTwo+"\x00"), true)
	expect(t, "another version", refused(statefulSteps, "\x02"+storedAfterTwo[1:]), true)
	expect(t, "other steps", refused(`[{"op":"window","size":3,"aggregate":["sum"]}]`, storedAfterTwo), true)
	expect(t, "no steps", refused(`[]`, storedAfterTwo), true)
}

func TestADamagedStateNeverGivesBadJSON(t *testing.T) {
	chain := inbound(t, statefulSteps)
	for i := range len(storedAfterTwo) * 256 {
		stored := []byte(storedAfterTwo)
		stored[i/256] = byte(i)
		if state, err := chain.ParseState(stored); err == nil {
			payload := chain.Run(state, reading("4")).Signal.Payload
			expect(t, "canonical", bytes.Equal(canonical(string(payload)), payload), true)
		}
	}
}

func TestAChainWithoutWindowsOrThrottlesHasNoState(t *testing.T) {
	chain := inbound(t, `[{"op":"echo"}]`)
	state := chain.NewState()
	expect(t, "nil throughout", state == nil && state.Clone() == nil && reloaded(t, chain, state) == nil, true)
	expect(t, "stored bytes", len(state.AppendBinary(nil)), 0)
}
