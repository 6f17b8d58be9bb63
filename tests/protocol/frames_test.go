package protocol

import (
	"strings"
	"testing"

	"beacon/tests/wire"
)

// These follow RFC 6455.

const pingOp = `{"op":"ping"}`

func textFrame(payload string) string { return wire.Frame(wire.Final|wire.Text, payload) }

func TestAMessageMayComeInFragmentsOrAsBinary(t *testing.T) {
	_, c := swarm(t)
	f, payload := c.Socket().Frames(), strings.Repeat("\xff", 125)
	// The cut is within a character.
	f.Send(wire.Frame(wire.Text, `{"op":"ping","ref":"`+"\xc3") + wire.Frame(wire.Final|wire.Ping, payload))
	if pong := f.Next(wire.Pong); pong != payload {
		t.Errorf("the pong has %q", pong)
	}
	f.Send(wire.Frame(wire.Final|wire.Pong, "unasked") + wire.Frame(wire.Continuation, "") + wire.Frame(wire.Final|wire.Continuation, "\xa9\"}"))
	wire.Parse(t, f.Next(wire.Text)).Want("type", "pong", "ref", "é")
	f.Send(wire.Frame(wire.Final|wire.Binary, "\xff") + wire.Frame(wire.Final|wire.Binary, pingOp))
	wire.Parse(t, f.Next(wire.Text)).Failed("bad_request")
	wire.Parse(t, f.Next(wire.Text)).Want("type", "pong")
}

// A close frame must be the last, so it has to wait for the disk as the acknowledgement before it does.
func TestASocketSendsWhatItOwesAndThenItsCloseFrame(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	pulse := textFrame(wire.Canonical(object{"op": "pulse", "beacon": alice.Handle, "pulse": object{"kind": "a"}}))
	more := strings.Repeat(pulse, 2000) // closing with this unread would reset the connection
	endings := map[string]struct {
		frames string
		code   int
	}{
		"the client's code":      {wire.Frame(wire.Final|wire.Close, "\x0f\xa0bye"), 4000},
		"no code":                {wire.Frame(wire.Final|wire.Close, ""), 0},
		"a reserved code":        {wire.Frame(wire.Final|wire.Close, "\x03\xed"), 1002},
		"text that is not UTF-8": {textFrame(`{"op":"ping","ref":"`+"\xed\xa0\x80"+`"}`) + more + wire.Frame(wire.Final|wire.Close, ""), 1007},
		"no mask":                {"\x81\x02{}" + more, 1002},
		"a reserved bit":         {wire.Frame(wire.Final|0x40|wire.Text, pingOp) + more, 1002},
		"an unknown opcode":      {wire.Frame(wire.Final|0x3, "") + more, 1002},
		"a ping in fragments":    {wire.Frame(wire.Ping, "") + more, 1002},
		"an unfinished message":  {wire.Frame(wire.Text, "{") + more, 1002},
		"a length past 63 bits":  {"\x81\xff" + strings.Repeat("\xff", 8) + more, 1002},
	}
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			f := wire.Connect(t, c.URL).With("Authorization", "Bearer "+alice.APIKey).Socket().Frames().Send(pulse + ending.frames)
			wire.Parse(t, f.Next(wire.Text)).Want("type", "ack")
			f.Closes(ending.code)
		})
	}
	wire.Equal(t, "pulses", len(alice.Emissions()), len(endings))
}

func TestARefusedHandshakeNamesTheVersion(t *testing.T) {
	_, c := swarm(t)
	reply := c.With("Connection", "Upgrade").With("Upgrade", "websocket").With("Sec-WebSocket-Version", "8").Get("/v1/ws")
	wire.Equal(t, "the refusal", []any{reply.Status, reply.Header.Get("Sec-WebSocket-Version")}, []any{400, "13"})
}
