package protocol

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"beacon/tests/wire"
)

// subscribe opens a socket with one subscription.
func subscribe(c *wire.Client, topic object) *wire.Socket {
	c.T.Helper()
	socket, message := c.Socket(), object{"op": "subscribe"}
	maps.Copy(message, topic)
	socket.Ask(message).Want("type", "subscribed")
	return socket
}

func TestOneSocketCarriesEveryTopic(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	alice.Pulse(object{"to": "channel:lobby", "kind": "before"}).OK()
	socket := bob.Socket()
	topics := map[string]object{
		"inbox:" + bob.Handle:       {"beacon": strings.ToUpper(bob.Handle), "inbox": true},
		"emissions:" + alice.Handle: {"beacon": alice.ID},
		"channel:lobby":             {"channel": "Lobby"},
		"firehose":                  {"firehose": true},
	}
	for topic, message := range topics {
		message["op"], message["ref"] = "subscribe", topic
		socket.Ask(message).Want("type", "subscribed", "topic", topic, "ref", topic).Int("cursor")
	}
	pulse := alice.Pulse(object{"to": "channel:lobby", "kind": "live"}).OK().Get("pulse")
	for range len(topics) {
		delete(topics, socket.Delivery().Want("pulse", pulse).Str("topic"))
	}
	wire.Equal(t, "topics without the pulse", topics, object{})
}

func TestASubscriptionResumesFromItsCursorAndEndsOnRequest(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	send := func(channel, kind string) { alice.Pulse(object{"to": "channel:" + channel, "kind": kind}).OK() }
	send("lobby", "before")
	dropped := c.Socket()
	cursor := dropped.Ask(object{"op": "subscribe", "channel": "lobby"}).Int("cursor")
	dropped.Close()
	send("lobby", "missed")

	socket := subscribe(c, object{"channel": "lobby", "since": cursor})
	socket.Pulse().Want("kind", "missed")
	socket.Ask(object{"op": "subscribe", "channel": "lobby"}) // refused or not, it must not double the pulses
	send("lobby", "once")
	socket.Pulse().Want("kind", "once")
	socket.Ask(object{"op": "unsubscribe", "topic": "channel:lobby"}).Want("type", "unsubscribed")
	socket.Ask(object{"op": "subscribe", "channel": "other"}).Want("type", "subscribed")
	send("lobby", "unwanted")
	send("other", "end")
	socket.Pulse().Want("kind", "end")
}

func TestASocketAnswersEachMessageAndSurvivesMistakes(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	socket := alice.Socket()
	for _, ref := range []any{"text", 7, object{"any": []any{nil}}} {
		socket.Ask(object{"op": "ping", "ref": ref}).Want("type", "pong", "ref", ref)
	}
	clock := socket.Ask(object{"op": "time", "t0": 12}).Want("type", "time", "t0", 12)
	clock.Get("t1")
	clock.Get("t2")
	for _, garbled := range []wire.Raw{``, `ping`, `[]`, `{}`, `{"op":"ping"}{"op":"ping"}`, `{"op":"ping","op":"ping"}`} {
		socket.Ask(garbled).Want("type", "error").Failed("bad_request")
	}
	for i, mistake := range []object{
		{"op": "dance"}, {"op": "ping", "stray": 1}, {"op": "subscribe"}, {"op": "subscribe", "inbox": true},
		{"op": "subscribe", "channel": "lobby", "firehose": true}, {"op": "subscribe", "firehose": true, "since": "soon"},
		{"op": "pulse", "beacon": alice.Handle}, {"op": "pulse", "beacon": alice.Handle, "pulse": object{"kind": "a", "privat": true}},
		{"op": "pulse", "beacon": alice.Handle, "pulse": object{"kind": "a"}, "private": true},
		{"op": "pulse", "beacon": alice.Handle, "pulse": object{"kind": "a"}, "channel": "lobby"},
	} {
		mistake["ref"] = i
		socket.Ask(mistake).Want("type", "error", "ref", i).Failed("bad_request")
	}
	socket.Ask(object{"op": "subscribe", "beacon": "nobody"}).Failed("not_found")

	ack := socket.Ask(object{"op": "pulse", "beacon": alice.ID, "pulse": alice.Signed(object{"kind": "a", "to": alice.To()}), "ref": "r"}).Want(
		"type", "ack", "ref", "r", "delivered", 1, "relayed", 0, "relay_deliveries", 0, "limits", none, "pulse.sig_verified", true)
	c.Attested(ack.Get("receipt"), "pulse-receipt").Want("pulse_id", ack.Str("pulse.id"))
	wire.Equal(t, "emissions", alice.Emissions(), []any{ack.Get("pulse")})
}

// The pulses differ in cost and in route, so that any of them could overtake the one before.
func TestPulsesKeepTheirOrderWithinASocket(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	senders := []*wire.Beacon{alice, alice, alice.Another("sibling", nil)}
	socket := alice.Socket()
	const count = 300
	go func() {
		for i := range count {
			sender, pulse := senders[i%3], object{"kind": "count", "payload": i, "to": []string{"*", bob.To(), "channel:lobby", "channel:" + wire.Name("new")}[i%4]}
			if i%5 == 0 {
				pulse = sender.Signed(pulse)
				pulse["idempotency_key"] = fmt.Sprint(i)
			}
			message := object{"op": "pulse", "beacon": sender.Handle, "pulse": pulse, "ref": i}
			if i%7 == 0 {
				message = object{"op": "pulses", "beacon": sender.Handle, "pulses": []any{pulse}, "ref": i}
			}
			_ = socket.Write(message) // a failure shows as a missing reply
		}
	}()
	var order []int
	for i := range count {
		socket.Reply().Want("type", "ack", "ref", i)
		order = append(order, i)
	}
	wire.Equal(t, "the firehose", wire.Pluck(c.Pulses("/v1/firehose"), "payload"), order)
}
