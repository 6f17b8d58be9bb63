package protocol

import (
	"strings"
	"testing"
	"time"

	"beacon/tests/wire"
)

func TestAnEmissionHasItsFieldsAndAReceipt(t *testing.T) {
	_, c := swarm(t)
	alice, start := c.Acquire("alice", nil), time.Now()
	payload := object{"status": "awake"}
	ack := alice.Pulse(object{"kind": "presence", "phase": 0.42, "payload": payload, "tags": []string{"x", "a"}}).OK().Want(
		"delivered", 0, "relayed", 0, "relay_deliveries", 0, "limits", none)
	pulse := ack.Get("pulse").Want("from", alice.ID, "from_handle", alice.Handle, "to", "*", "kind", "presence", "phase", 0.42,
		"payload", payload, "tags", []string{"x", "a"}, "private", false, "sig_verified", false, "hops", 0)
	dated(t, pulse.Str("ts"), start, 0)
	if seq := pulse.Int("seq"); seq < start.UnixMicro() || seq > time.Now().Add(time.Second).UnixMicro() || !strings.HasPrefix(pulse.Str("id"), "pls_") {
		t.Errorf("want a pls_ id and the clock's microseconds as seq, got %s", pulse)
	}
	c.Attested(ack.Get("receipt"), "pulse-receipt").Want(
		"pulse_id", pulse.Str("id"), "seq", pulse.Int("seq"), "beacon_id", alice.ID, "ts", pulse.Str("ts"), "payload_hash", wire.Hash(payload))

	bare := alice.Post("/v1/beacons/"+alice.ID+"/pulse", object{"kind": "bare"}).OK().Want(
		"pulse.to", "*", "pulse.phase", nil, "pulse.payload", object{}, "pulse.tags", none, "receipt.payload.payload_hash", wire.Hash(object{}))
	wire.Equal(t, "emissions", alice.Emissions(), []any{pulse, bare.Get("pulse")})
	wire.Equal(t, "the firehose", c.Pulses("/v1/firehose"), []any{pulse, bare.Get("pulse")})
	wire.Equal(t, "the sender's inbox", alice.Inbox(), none)
}

func TestADirectCallReachesItsTargetOnly(t *testing.T) {
	_, c := swarm(t)
	alice, bob, carol := c.Acquire("alice", nil), c.Acquire("bob", nil), c.Acquire("carol", nil)
	call := alice.Pulse(object{"to": bob.To(), "kind": "call"}).OK().Want("delivered", 1, "pulse.to", bob.To()).Get("pulse")
	shouted := alice.Pulse(object{"to": "beacon:" + strings.ToUpper(bob.Handle), "kind": "shouted"}).OK().Get("pulse")
	note := alice.Pulse(object{"to": alice.To(), "kind": "note"}).OK().Want("delivered", 1).Get("pulse")
	alice.Pulse(object{"to": "beacon:nobody", "kind": "lost"}).Refused(404, "not_found")

	wire.Equal(t, "bob's inbox", bob.Inbox(), []any{call, shouted})
	wire.Equal(t, "alice's inbox", alice.Inbox(), []any{note})
	wire.Equal(t, "carol's inbox", carol.Inbox(), none)
	wire.Equal(t, "alice's emissions", alice.Emissions(), []any{call, shouted, note})
	wire.Equal(t, "bob's emissions", bob.Emissions(), none)
}

func TestAPrivateCallShowsInNoPublicList(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", joining("lobby")), c.Acquire("bob", joining("lobby"))
	lists := []string{"/v1/firehose", alice.Path("/emissions")}
	live := []source{c.Stream(lists[0]), c.Stream(lists[1]), subscribe(c, object{"firehose": true}), subscribe(c, object{"beacon": alice.Handle})}
	for _, to := range []string{"*", "channel:lobby"} {
		alice.Pulse(object{"to": to, "kind": "secret", "private": true}).Refused(400, "bad_request")
	}
	alice.Pulse(object{"kind": "secret", "private": true}).Refused(400, "bad_request")
	secret := alice.Pulse(object{"to": bob.To(), "kind": "secret", "private": true}).OK().Want("delivered", 1, "pulse.private", true).Get("pulse")
	alice.Pulse(object{"kind": "open"}).OK()

	wire.Equal(t, "bob's inbox", bob.Inbox(), []any{secret})
	for _, list := range lists {
		wire.Equal(t, list, kinds(c.Pulses(list)), []string{"open"})
		wire.Equal(t, "the newest of "+list, kinds(c.Get(list).OK().List("pulses")), []string{"open"})
		live = append(live, c.Stream(list+"?since=0"))
	}
	for _, reader := range live {
		reader.Pulse().Want("kind", "open")
	}
}

func TestAChannelPulseReachesThoseWhoAreMembersThen(t *testing.T) {
	n, c := swarm(t)
	outsider := c.Acquire("outsider", joining("elsewhere"))
	outsider.Pulse(object{"to": "channel:lobby", "kind": "to-nobody"}).OK().Want("delivered", 0)
	alice, bob := c.Acquire("alice", joining("lobby")), c.Acquire("bob", joining("lobby", "elsewhere"))
	alice.Pulse(object{"to": "channel:lobby", "kind": "from-alice"}).OK().Want("delivered", 1, "pulse.to", "channel:lobby")
	outsider.Pulse(object{"to": bob.To(), "kind": "call"}).OK()
	outsider.Pulse(object{"to": "channel:elsewhere", "kind": "aside"}).OK().Want("delivered", 1)
	outsider.Pulse(object{"to": "channel:LOBBY", "kind": "from-outside"}).OK().Want("delivered", 2)
	check := func() {
		wire.Equal(t, "alice's inbox", kinds(alice.Inbox()), []string{"from-outside"})
		wire.Equal(t, "bob's inbox", kinds(bob.Inbox()), []string{"from-alice", "call", "aside", "from-outside"})
		wire.Equal(t, "the outsider's inbox", outsider.Inbox(), none)
		wire.Equal(t, "the channel", kinds(c.Pulses("/v1/channels/Lobby")), []string{"to-nobody", "from-alice", "from-outside"})
	}
	check()
	crash(n, c)
	check()
	outsider.Pulse(object{"to": "channel:lobby", "kind": "again"}).OK().Want("delivered", 2)
}

func TestAChannelWithADotCanBeJoinedAndReadButNotPublishedTo(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", joining("board.lobby"))
	alice.Pulse(object{"to": "channel:board.lobby", "kind": "forged"}).Refused(403, "forbidden")
	wire.Equal(t, "the channel", c.Pulses("/v1/channels/board.lobby"), none)
}

func TestAnOwnersSignatureCoversThePulse(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	full := object{"to": bob.To(), "kind": "call", "phase": 0, "payload": []int{1}, "tags": []string{"unsigned"}}
	for _, pulse := range []object{full, {"kind": "bare"}, {"kind": "nulls", "phase": nil, "payload": nil}, {"kind": "as-sent", "to": "channel:LOBBY"}} {
		alice.Pulse(alice.Signed(pulse)).OK().Want("pulse.sig_verified", true)
	}
	for field, value := range (object{"to": "*", "kind": "other", "phase": nil, "payload": []int{2}, "sig": bob.Signed(full)["sig"]}) {
		altered := alice.Signed(full)
		altered[field] = value
		mentions(t, alice.Pulse(altered).Refused(401, "bad_signature"), "localhost|pulse|"+alice.ID+"|")
	}
	alice.Another("sibling", nil).Pulse(alice.Signed(full)).Refused(401, "bad_signature")
	for _, garbled := range []string{"", "not base64!", "AAAA"} {
		if reply := alice.Pulse(object{"kind": "call", "to": bob.To(), "sig": garbled}); reply.Status != 400 && reply.Status != 401 {
			t.Errorf("the signature %q got %d", garbled, reply.Status)
		}
	}
	wire.Equal(t, "what bob got", wire.Pluck(bob.Inbox(), "sig_verified"), []bool{true})
}

func TestTheFanOutBudgetReachesMembersInTheOrderTheyJoined(t *testing.T) {
	n, c := swarm(t, "fanout_budget=3")
	var members []*wire.Beacon
	var streams []*wire.Stream
	for _, name := range []string{"zed", "sender", "amy", "max", "bea"} {
		member := c.Acquire(name, joining("lobby"))
		members, streams = append(members, member), append(streams, member.Stream(member.Path("/inbox")))
	}
	sender, cut := members[1], []string{"fanout_budget"}
	sender.Pulse(object{"to": "channel:lobby", "kind": "node"}).OK().Want("delivered", 3, "limits", cut)
	sender.Pulse(object{"to": "channel:lobby", "kind": "raised", "fanout_budget": 100}).OK().Want("delivered", 3, "limits", cut)
	sender.Pulse(object{"to": "channel:lobby", "kind": "lowered", "fanout_budget": 1}).OK().Want("delivered", 1, "limits", cut)
	sender.Pulse(object{"to": "channel:lobby", "kind": "zero", "fanout_budget": 0}).OK().Want("delivered", 0, "limits", cut)
	sender.Pulse(object{"to": members[4].To(), "kind": "zero", "fanout_budget": 0}).OK().Want("delivered", 0, "limits", cut)
	sender.Pulse(object{"kind": "nobody-left", "fanout_budget": 0}).OK().Want("limits", none)
	for _, member := range members {
		sender.Pulse(object{"to": member.To(), "kind": "end", "fanout_budget": 1}).OK().Want("delivered", 1, "limits", none)
	}

	want := [][]string{{"node", "raised", "lowered", "end"}, {"end"}, {"node", "raised", "end"}, {"node", "raised", "end"}, {"end"}}
	for i, stream := range streams {
		wire.Equal(t, members[i].Handle+" live", kinds(take(stream, len(want[i]))), want[i])
	}
	crash(n, c)
	for i, member := range members {
		wire.Equal(t, member.Handle+" from disk", kinds(member.Inbox()), want[i])
	}
}

func TestABudgetThatJustSufficesCutsNothing(t *testing.T) {
	_, c := swarm(t)
	first, _, last := c.Acquire("first", joining("lobby")), c.Acquire("middle", joining("lobby")), c.Acquire("last", joining("lobby"))
	for _, sender := range []*wire.Beacon{first, last} {
		sender.Pulse(object{"to": "channel:lobby", "kind": "exact", "fanout_budget": 2, "hop_limit": 0}).OK().Want("delivered", 2, "limits", none)
	}
}
