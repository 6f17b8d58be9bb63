package processor

import (
	"slices"

	"beacon/runtime/protocol"
)

// forward relays the signal as it stands.
type forward struct{ to protocol.Address }

func compileForward(f field) *forward {
	f.only("op", "to")
	to := f.member("to")
	text := to.text()
	address, err := protocol.ParseAddress("to", text)
	switch {
	case protocol.CodeOf(err) == protocol.Forbidden:
		to.refuse("cannot be %.64q: only the node publishes to a channel with a dot in its name", text)
	case err != nil || address == protocol.Address{}:
		to.refuse(`must be "beacon:<handle>" or "channel:<name>", not %.64q`, text)
	case address.Beacon != "" && protocol.CheckHandle("to", address.Beacon) != nil:
		to.refuse("must name a beacon by its handle, not by an id")
	}
	return &forward{to: address}
}

func (s *forward) apply(r *run) {
	if r.in.Private || r.in.Echo {
		return
	}
	signal, _ := r.settled()
	r.out.Sends = append(r.out.Sends, Send{To: s.to, Signal: signal, Generation: r.out.Generation})
}

// echo replies to the beacon that the pulse came from.
type echo struct{ kind string }

func compileEcho(f field) *echo {
	if f.chain.outbound {
		f.member("op").refuse("cannot be echo: an outbound pulse has no sender to reply to")
	}
	f.only("op", "kind")
	return &echo{kind: f.member("kind").labelOr("echo")}
}

func (s *echo) apply(r *run) {
	if r.in.Echo {
		return
	}
	payload := make([]byte, 0, len(`{"echo_of":"pls_00000000000000","payload":}`)+len(r.out.Signal.Payload))
	payload = protocol.AppendPulseID(append(payload, `{"echo_of":"`...), r.in.Seq)
	payload = append(append(append(payload, `","payload":`...), r.out.Signal.Payload...), '}')
	reply := protocol.Signal{Kind: s.kind, Payload: slices.Clip(payload)}
	r.out.Sends = append(r.out.Sends, Send{Echo: true, Signal: reply, Generation: r.out.Generation})
}
