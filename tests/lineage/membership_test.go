package lineage

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"beacon/tests/wire"
)

func TestAFullChannelRefusesTheWholeChange(t *testing.T) {
	s := start(t, "channel_members=2")
	first, sender := s.Acquire("first", channels("full")), s.Acquire("second", channels("full"))
	late := s.Acquire("late", channels("old"))
	join := object{"purpose": "joined", "channels": []string{"before", "full", "later"}}
	late.Reshape(join).Refused(http.StatusConflict, "channel_full")
	late.Post("/v1/beacons", late.BeaconBody(object{"handle": "more", "channels": join["channels"]}, "")).Refused(http.StatusConflict, "channel_full")
	s.Get(late.Path("")).OK().Want("beacon", late.Grant.Get("beacon"))
	for name, members := range map[string]int{"old": 1, "before": 0, "full": 1, "later": 0} {
		sender.Pulse(call("channel:"+name)).OK().Want("delivered", members)
	}
	late.Another("", object{"handle": "more"})

	first.Reshape(object{"processors": object{"inbound": []object{{"op": "echo"}}}, "channels": []string{"other", "full"}}).OK()
	first.Reshape(channels()).OK()
	late.Reshape(join).OK().Want("revision.rev", 1)
}

// A plain member reads its channels' logs, and one with steps gets copies. Its inbox must not show the seams.
func TestAnInboxIsRightAcrossJoinsLeavesAndSteps(t *testing.T) {
	s := start(t)
	b, sender := s.Acquire("member", nil), s.Acquire("sender", nil)
	stream, socket := b.Stream(b.Path("/inbox")), b.Socket()
	socket.Ask(object{"op": "subscribe", "beacon": b.Handle, "inbox": true}).Want("type", "subscribed")
	random, rooms := rand.New(rand.NewPCG(1, 2)), []string{"east", "west"}
	var want []object
	for range 40 {
		joined, tags := [][]string{{}, rooms[:1], rooms[1:], rooms}[random.IntN(4)], []string{}
		changes := object{"channels": joined, "processors": nil}
		if random.IntN(2) == 0 {
			tags = []string{"stepped"}
			changes["processors"] = object{"inbound": []object{{"op": "tag", "tags": tags}}}
		}
		b.Reshape(changes).OK()
		for _, room := range rooms {
			ack := sender.Pulse(call("channel:" + room)).OK()
			member := slices.Contains(joined, room)
			if ack.Is("delivered", 1) != member {
				t.Fatalf("after %v, %s", changes, ack)
			}
			if member {
				want = append(want, object{"seq": ack.Get("pulse.seq"), "tags": tags})
			}
			b.Pulse(call("channel:"+room)).OK().Want("delivered", 0)
		}
	}
	b.Reshape(object{"channels": nil, "processors": nil}).OK()
	want = append(want, object{"seq": sender.Pulse(call(b.To())).OK().Get("pulse.seq"), "tags": []string{}})

	check := func(how string, next func() wire.Value) {
		for i := range want {
			if pulse := next(); !pulse.Is("seq", want[i]["seq"]) || !pulse.Is("tags", want[i]["tags"]) {
				t.Fatalf("pulse %d %s is %s, want %v", i, how, pulse, want[i])
			}
		}
	}
	check("of the stream", stream.Pulse)
	check("of the socket", socket.Pulse)
	s.restart()
	check("of a replay", b.Stream(b.Path("/inbox?since=0")).Pulse)
	var since int64
	check("by pages of one", func() wire.Value {
		page := b.Get(b.Path(fmt.Sprint("/inbox?limit=1&since=", since))).OK()
		since = page.Int("next_since")
		return page.Get("pulses.0")
	})
	all := b.Inbox()
	wire.Equal(t, "pulses", len(all), len(want))
	b.Get(b.Path("/inbox?limit=15")).OK().Want("pulses", all[len(all)-15:])
}
