package hive

import (
	"testing"

	"github.com/gorilla/websocket"

	"beacon/tests/node"
)

func TestTextThatIsNotUTF8ClosesTheSocket(t *testing.T) {
	t.Parallel()
	m := serve(t).newcomer()
	const garbled = "[\"CLOSE\",\"\xff\"]"
	must(t, m.ws.WriteMessage(websocket.BinaryMessage, []byte(garbled)))
	m.next().Want("0", "NOTICE")
	e := m.event(1, "")
	m.send("EVENT", e)
	must(t, m.ws.WriteMessage(websocket.TextMessage, []byte(garbled)))
	m.next().Want("0", "OK", "1", e.ID, "2", true)
	if _, text, err := m.ws.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseInvalidFramePayloadData) {
		t.Errorf("got %s, %v", text, err)
	}
}

// A client forgets a subscription at its CLOSED, so that of a refused REQ must not trail the next REQ with its id.
func TestARefusalComesBeforeTheNextSubscriptionWithItsID(t *testing.T) {
	t.Parallel()
	r := serve(t)
	slow, writer := r.newcomer(), r.newcomer()
	slow.subscribe("busy", object{"kinds": []int{1}})
	writer.flood(floodEvents) // so that its turn to send events waits ahead of the refusal
	slow.send("REQ", "again", object{"ids": "wrong"})
	slow.send("CLOSE", "busy")
	marker := slow.event(7, "")
	slow.send("EVENT", marker)
	slow.send("REQ", "again", object{"kinds": []int{}})
	node.Eventually(t, "the relay to read that far", func() bool { return len(writer.query(object{"ids": []string{marker.ID}})) > 0 })
	var order []string
	for len(order) < 2 {
		if next := slow.next(); next.Is("1", "again") {
			order = append(order, next.Str("0"))
		}
	}
	if order[0] != "CLOSED" || order[1] != "EOSE" {
		t.Errorf("got %v", order)
	}
}

// NIP-45 asks for that, and nostr-tools waits for ever without it.
func TestCountIsRefusedWithClosed(t *testing.T) {
	t.Parallel()
	m := serve(t).newcomer()
	m.send("COUNT", "how many", object{})
	wantReason(t, m.next().Want("0", "CLOSED", "1", "how many").Str("2"), "invalid", "COUNT")
}
