package protocol

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"beacon/tests/wire"
)

// source is a stream, or a socket with one subscription.
type source interface{ Pulse() wire.Value }

func take(s source, count int) (pulses []wire.Value) {
	for range count {
		pulses = append(pulses, s.Pulse())
	}
	return pulses
}

func TestEveryTopicStreamsFromNowOrFromACursor(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	send := func(kind string) wire.Value {
		return alice.Pulse(object{"to": "channel:lobby", "kind": kind, "payload": "two\n\nlines"}).OK().Get("pulse")
	}
	first, second := send("first"), send("second")
	afterFirst := fmt.Sprint(first.Int("seq"))
	replays := map[*wire.Stream][]wire.Value{}
	for _, path := range []string{bob.Path("/inbox"), "/v1/beacons/" + alice.ID + "/emissions", "/v1/channels/LOBBY", "/v1/firehose"} {
		replays[bob.Stream(path)] = nil
		replays[bob.Stream(path+"?since=0")] = []wire.Value{first, second}
		replays[bob.Stream(path+"?since="+afterFirst)] = []wire.Value{second}
		replays[bob.With("Last-Event-ID", afterFirst).Stream(path+"?since=0")] = []wire.Value{second}
	}
	live := send("live")
	for stream, replay := range replays {
		wire.Equal(t, "the stream", take(stream, len(replay)+1), append(replay, live))
	}
}

func TestAStreamThatDropsBeforeItsFirstPulseMissesNothing(t *testing.T) {
	n, c := swarm(t)
	alice := c.Acquire("alice", nil)
	resume := func(stream *wire.Stream) *wire.Stream {
		return c.With("Last-Event-ID", fmt.Sprint(stream.Ready.ID)).Stream("/v1/firehose")
	}
	onEmptyNode := c.Stream("/v1/firehose")
	onEmptyNode.Close()
	alice.Pulse(object{"kind": "first"}).OK()
	fromNow, inReplay := c.Stream("/v1/firehose"), c.Stream("/v1/firehose?since=0")
	crash(n, c)
	alice.Pulse(object{"kind": "second"}).OK()

	resume(onEmptyNode).Pulse().Want("kind", "first")
	resume(inReplay).Pulse().Want("kind", "first")
	resume(fromNow).Pulse().Want("kind", "second")
}

func TestAStreamTokenReadsOneInboxAndNothingElse(t *testing.T) {
	_, c := swarm(t)
	alice, bob, start := c.Acquire("alice", nil), c.Acquire("bob", nil), time.Now()
	grant := alice.Post("/v1/stream-token", object{"beacon": strings.ToUpper(alice.Handle)}).OK()
	dated(t, grant.Str("expires_at"), start, 10*time.Minute)
	token := grant.Str("token")
	stream := c.Stream(alice.Path("/inbox?token=" + token))
	bob.Pulse(object{"to": alice.To(), "kind": "call", "private": true}).OK()
	stream.Pulse().Want("kind", "call")

	for _, other := range []*wire.Beacon{bob, alice.Another("sibling", nil)} {
		if _, reply := c.OpenStream(other.Path("/inbox?stream=1&token=" + token)); reply.Status != 401 && reply.Status != 403 {
			t.Errorf("the token got %d from the inbox of %s", reply.Status, other.Handle)
		}
	}
	nonce, _ := c.Solve("auth", "")
	for _, forged := range []string{token[:len(token)-4], "x" + token, nonce, alice.APIKey} {
		_, reply := c.OpenStream(alice.Path("/inbox?stream=1&token=" + forged))
		reply.Refused(401, "unauthorized")
	}
	c.Post(alice.Path("/pulse?token="+token), object{"kind": "forged"}).Refused(401, "unauthorized")
	c.Post("/v1/stream-token?token="+token, object{"beacon": alice.Handle}).Refused(401, "unauthorized")
	c.Bearer(token).Get("/v1/me").Refused(401, "unauthorized")
}

func TestAnIdleStreamGetsHeartbeatsThatCarryItsCursor(t *testing.T) {
	if testing.Short() {
		t.Skip("a heartbeat takes 20 seconds")
	}
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	stream := c.Stream("/v1/firehose")
	alice.Pulse(object{"kind": "seen"}).OK()
	stream.Pulse()
	beat, err := stream.Next()
	if err != nil || beat.Name != "heartbeat" {
		t.Fatalf("want a heartbeat, got %v, %v", beat, err)
	}
	alice.Pulse(object{"kind": "missed"}).OK()
	c.With("Last-Event-ID", fmt.Sprint(beat.ID)).Stream("/v1/firehose").Pulse().Want("kind", "missed")
}
