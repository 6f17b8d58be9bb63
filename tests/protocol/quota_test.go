package protocol

import (
	"fmt"
	"slices"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestANewEntitysBeaconsShareThirtyPulsesAMinute(t *testing.T) {
	c := public(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	sibling := alice.Another("sibling", nil)
	pulse := object{"kind": "tick"}
	sibling.Pulse(pulse).OK()
	wire.Equal(t, "statuses", race(alice.Client, alice.Path("/pulse"), slices.Repeat([]object{pulse}, 35)), object{"200": 29, "429": 6})
	hinted(t, sibling.Pulse(pulse).Refused(429, "rate_limited"), "pulses_per_min_new")
	hinted(t, alice.Socket().Ask(object{"op": "pulse", "beacon": alice.Handle, "pulse": pulse}).Failed("rate_limited"), "pulses_per_min_new")
	alice.Login().Pulse(pulse).Refused(429, "rate_limited")
	bob.Pulse(pulse).OK()
	wire.Equal(t, "pulses stored", len(c.Pulses("/v1/firehose")), 31)
}

func TestARefusedPulseSpendsNoneOfTheRate(t *testing.T) {
	alice := public(t, "pulses_per_min_new=2").Acquire("alice", nil)
	alice.Pulse(object{"kind": "first", "idempotency_key": "k"}).OK()
	alice.Pulse(object{"payload": "no kind"}).Refused(400, "bad_request")
	alice.Pulse(object{"kind": "a", "sig": alice.Key.Sign("something else")}).Refused(401, "bad_signature")
	alice.Pulse(object{"kind": "a", "to": "beacon:nobody"}).Refused(404, "not_found")
	alice.Pulse(object{"kind": "a", "idempotency_key": "k"}).Refused(409, "idempotency_conflict")
	alice.Pulse(object{"kind": "second"}).OK()
	alice.Pulse(object{"kind": "third"}).Refused(429, "rate_limited")
}

func TestAnEntityHoldsFiveBeacons(t *testing.T) {
	c := public(t)
	alice := c.Acquire("alice", nil)
	var bodies []object
	for i := range 8 {
		bodies = append(bodies, alice.BeaconBody(object{"handle": fmt.Sprint("more-", i)}, ""))
	}
	wire.Equal(t, "statuses", race(alice.Client, "/v1/beacons", bodies), object{"201": 4, "409": 4})
	hinted(t, alice.Post("/v1/beacons", alice.BeaconBody(object{"handle": "sixth"}, "")).Refused(409, "beacon_limit"), "beacons_per_entity")
	wire.Equal(t, "beacons", len(alice.Get("/v1/me").OK().List("beacons")), 5)
	c.Acquire("bob", object{"handle": "sixth"})
}

func TestAFullChannelRefusesAWholeAcquire(t *testing.T) {
	_, c := swarm(t, "channel_members=2")
	var bodies []object
	for range 6 {
		bodies = append(bodies, c.AcquireBody(wire.NewKey(), named(wire.Name("member")), joining("full")))
	}
	wire.Equal(t, "statuses", race(c, "/v1/acquire", bodies), object{"201": 2, "409": 4})
	key := wire.NewKey()
	hinted(t, c.Post("/v1/acquire", c.AcquireBody(key, named("late"), joining("empty", "full"))).Refused(409, "channel_full"), "channel_members")
	c.Get("/v1/beacons/late").Refused(404, "not_found")
	sender := c.Acquire("sender", nil)
	sender.Pulse(object{"to": "channel:empty", "kind": "count"}).OK().Want("delivered", 0)
	sender.Pulse(object{"to": "channel:full", "kind": "count"}).OK().Want("delivered", 2)
	c.Post("/v1/acquire", c.AcquireBody(key, named("late"), object{})).Expect(201)
}

func TestRequestsWithoutAValidKeyAreLimitedByAddress(t *testing.T) {
	c := public(t, "requests_per_min_per_address=6")
	alice := c.Acquire("alice", nil) // with discovery, three requests
	for range 3 {
		alice.Get("/v1/firehose").OK()
		c.Get("/healthz").OK()
		c.Get("/v1/firehose").OK()
	}
	for _, caller := range []*wire.Client{c, c.Bearer("bk_nonsense"), c.With("X-Forwarded-For", "192.0.2.7")} {
		hinted(t, caller.Get("/v1/firehose").Refused(429, "rate_limited"), "requests_per_min_per_address")
	}
	c.Get("/healthz").OK()
	c.Get("/readyz").OK()
	alice.Pulse(object{"kind": "unhindered"}).OK()
}

func TestAcquiresAreLimitedByAddress(t *testing.T) {
	c := public(t, "acquires_per_hour_per_address=2")
	alice := c.Acquire("alice", nil)
	c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), named(alice.Handle), object{})).Refused(409, "handle_taken")
	c.Acquire("bob", nil)
	hinted(t, c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), named("carol"), object{})).Refused(429, "rate_limited"), "acquires_per_hour_per_address")
	c.Get("/v1/beacons/carol").Refused(404, "not_found")
}

func TestConnectionsAreLimitedByAddress(t *testing.T) {
	c := public(t, "connections_per_address=3", "requests_per_min_per_address=0")
	first, _, _ := c.Stream("/v1/firehose"), c.Socket(), c.Socket() // the stream takes over the connection of discovery
	_, reply := c.OpenStream("/v1/firehose?stream=1")
	hinted(t, reply.Refused(429, "rate_limited"), "connections_per_address")
	first.Close()
	node.Eventually(t, "a closed connection to make room", func() bool {
		c.HangUp()
		stream, _ := c.OpenStream("/v1/firehose?stream=1")
		return stream != nil
	})
}

func TestAnEntityHasTenStreams(t *testing.T) {
	c := public(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	inbox := alice.Path("/inbox?stream=1")
	token := "&token=" + alice.Post("/v1/stream-token", object{"beacon": alice.Handle}).OK().Str("token")
	closers := []func(){alice.Socket().Close, alice.Client.Socket().Close, c.Stream(alice.Path("/inbox?") + token).Close}
	for len(closers) < 10 {
		closers = append(closers, alice.Stream(alice.Path("/inbox")).Close)
	}
	_, byKey := alice.OpenStream(inbox)
	_, byToken := c.OpenStream(inbox + token)
	hinted(t, byKey.Refused(429, "rate_limited"), "streams_per_entity")
	byToken.Refused(429, "rate_limited")
	c.Socket().Ask(object{"op": "auth", "api_key": alice.APIKey}).Failed("rate_limited")
	bob.Stream(bob.Path("/inbox"))
	for _, hangUp := range closers[:4] {
		hangUp()
		node.Eventually(t, "a closed stream to make room", func() bool {
			stream, _ := alice.OpenStream(inbox)
			return stream != nil
		})
	}
}

func TestASocketHasThirtyTwoSubscriptions(t *testing.T) {
	socket := public(t, "ws_messages_per_s=0").Socket()
	for _, channel := range slugs(32) {
		socket.Ask(object{"op": "subscribe", "channel": channel}).Want("type", "subscribed")
	}
	hinted(t, socket.Ask(object{"op": "subscribe", "firehose": true}).Want("type", "error").Get("error"), "subscriptions_per_socket")
	socket.Ask(object{"op": "unsubscribe", "topic": "channel:n0"}).Want("type", "unsubscribed")
	socket.Ask(object{"op": "subscribe", "firehose": true}).Want("type", "subscribed")
}

func TestASocketTakesTwentyFiveMessagesASecond(t *testing.T) {
	socket := public(t).Socket()
	const burst = 200
	for i := range burst {
		socket.Send(object{"op": "ping", "ref": i})
	}
	for i := range burst {
		reply := socket.Reply().Want("ref", i)
		if i < 25 {
			reply.Want("type", "pong")
		} else if reply.Has("error") {
			hinted(t, reply.Failed("rate_limited"), "ws_messages_per_s")
			return
		}
	}
	t.Errorf("all of %d messages at once were taken", burst)
}

func TestConnectionsAreLimitedOnTheWholeNode(t *testing.T) {
	n, c := serve(t, "--limit", "connections=3")
	first, _, _ := c.Stream("/v1/firehose"), c.Socket(), c.Socket()
	_, reply := c.OpenStream("/v1/firehose?stream=1")
	hinted(t, reply.Refused(503, "unavailable"), "connections")
	if status := node.Run(t, nil, "", "admin", "--data", n.Data, "status"); status.Code != 0 {
		t.Errorf("the operator is shut out too: %s", status.Stderr)
	}
	first.Close()
	node.Eventually(t, "a closed connection to make room", func() bool {
		c.HangUp()
		stream, _ := c.OpenStream("/v1/firehose?stream=1")
		return stream != nil
	})
}
