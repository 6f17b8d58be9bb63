package api_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"beacon/runtime/protocol"
)

// frame is a client's text message, masked with zeros.
func frame(text string) []byte {
	return append(append(binary.BigEndian.AppendUint16([]byte{0x81, 0x80 | 126}, uint16(len(text))), 0, 0, 0, 0), text...)
}

// Signed pulses that arrive together wait for each other, so each must still get its own verdict, keep its place among
// unsigned ones, and not wait for a message that has only half arrived.
func TestPipelinedSignaturesAreJudgedOneByOne(t *testing.T) {
	n := start(t)
	alice := n.acquire("alice", nil)
	id := must(alice.Beacon(t.Context(), "alice")).ID
	var burst []byte
	var stored string
	const count = 100
	for i := range count {
		draft := protocol.Draft{Signal: protocol.Signal{Kind: fmt.Sprint("k", i), Payload: []byte("{}")}}
		sig := fmt.Sprintf("%q", alice.Key.Sign(n.Notary.Domain.Pulse(id, &draft)))
		switch {
		case i%7 == 3:
			sig = fmt.Sprintf("%q", alice.Key.Sign("something else"))
		case i == 11:
			sig = "null"
			fallthrough
		default:
			stored += draft.Kind + " "
		}
		burst = append(burst, frame(fmt.Sprintf(`{"op":"pulse","beacon":"alice","pulse":{"kind":%q,"sig":%-100s}}`, draft.Kind, sig))...)
	}
	sender := n.dial(alice)
	must(sender.NetConn().Write(append(burst, frame(pulseOp("never finished"))[:40]...)))
	for i := range count {
		got, forged := sender.next(), i%7 == 3
		if forged != (got.Error != nil) || forged && got.Error.Code != protocol.BadSignature || !forged && got.Pulse.SigVerified != (i != 11) {
			t.Fatalf("pulse %d got %+v", i, got)
		}
	}
	if got := kinds(t, alice, firehose); got != stored {
		t.Errorf("stored: %s", got)
	}
}
