package protocol

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func ids(pulses []wire.Value) []wire.Value { return wire.Pluck(pulses, "id") }

// poller is a source that polls with next_since.
type poller struct {
	client *wire.Client
	path   string
	since  int64
	page   []wire.Value
}

func (p *poller) Pulse() wire.Value {
	node.Eventually(p.client.T, "a pulse in "+p.path, func() bool {
		if len(p.page) == 0 {
			page := p.client.Get(fmt.Sprintf("%s?since=%d", p.path, p.since)).OK()
			p.page, p.since = page.List("pulses"), page.Int("next_since")
		}
		return len(p.page) > 0
	})
	pulse := p.page[0]
	p.page = p.page[1:]
	return pulse
}

func TestReplayRunsIntoLiveDeliveryWithNoGapOrDuplicate(t *testing.T) {
	_, c := swarm(t)
	bob := c.Acquire("bob", joining("lobby", "annex"))
	senders := []*wire.Beacon{c.Acquire("alice", nil), c.Acquire("carol", joining("lobby")), bob}
	topics := map[string]object{
		bob.Path("/inbox"):            {"beacon": bob.Handle, "inbox": true, "since": 0},
		senders[0].Path("/emissions"): {"beacon": senders[0].Handle, "since": 0},
		"/v1/channels/lobby":          {"channel": "lobby", "since": 0},
		"/v1/firehose":                {"firehose": true, "since": 0},
	}
	const pulsesEach = 150
	joinNow := make(chan struct{}, pulsesEach)
	var sending, reading sync.WaitGroup
	for s, sender := range senders {
		sending.Go(func() {
			for i := range pulsesEach {
				to := []string{"channel:lobby", bob.To(), "channel:annex", "*"}[i%4]
				sender.Pulse(object{"to": to, "kind": "load", "payload": i, "private": i%8 == 1}).OK()
				if s == 0 && i%40 == 20 {
					joinNow <- struct{}{}
				}
			}
		})
	}
	go func() {
		sending.Wait()
		close(joinNow)
	}()

	var mu sync.Mutex
	got := map[string][][]wire.Value{}
	for range joinNow {
		for path, topic := range topics {
			for _, open := range []func() source{
				func() source { return bob.Stream(path + "?since=0") },
				func() source { return subscribe(bob.Client, topic) },
				func() source { return &poller{client: bob.Client, path: path} },
			} {
				reading.Go(func() {
					reader := open()
					pulses := take(reader, 1)
					for pulses[len(pulses)-1].Str("kind") != "end" {
						pulses = append(pulses, reader.Pulse())
					}
					mu.Lock()
					defer mu.Unlock()
					got[path] = append(got[path], pulses)
				})
			}
		}
	}
	senders[0].Pulse(object{"to": "channel:lobby", "kind": "end"}).OK()
	reading.Wait()

	wire.Equal(t, "pulses in the firehose", len(c.Pulses("/v1/firehose")), len(senders)*(pulsesEach-(pulsesEach+6)/8)+1)
	for path, readers := range got {
		want := ids(bob.Pulses(path))
		for _, pulses := range readers {
			wire.Equal(t, path, ids(pulses), want)
		}
	}
}

func TestAStalledReaderDelaysNobodyAndLaterGetsEverything(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	stalled := []source{bob.Stream(bob.Path("/inbox")), subscribe(c, object{"channel": "lobby"})}
	attentive := c.Stream("/v1/firehose")

	// 12 MB is more than a connection's buffers hold, and each batch must get through before the next is sent.
	batch := slices.Repeat([]object{{"to": "channel:lobby", "kind": "bulk", "payload": text(48_000)}}, 25)
	var sent []wire.Value
	for range 10 {
		acknowledged := ids(alice.Batch(batch...).OK().List("results"))
		wire.Equal(t, "the attentive reader's pulses", ids(take(attentive, len(batch))), acknowledged)
		sent = append(sent, acknowledged...)
	}
	for _, reader := range stalled {
		wire.Equal(t, "the stalled reader's pulses", ids(take(reader, len(sent))), sent)
	}
	alice.Pulse(object{"to": "channel:lobby", "kind": "live"}).OK()
	for _, reader := range stalled {
		reader.Pulse().Want("kind", "live")
	}
}

func TestInboxesAgreeWithTheCountsWhileMembersJoin(t *testing.T) {
	_, c := swarm(t)
	sender := c.Acquire("sender", joining("lobby"))
	var members []*wire.Beacon
	var joined atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		defer joined.Store(true)
		for range 8 {
			members = append(members, c.Acquire("member", joining("lobby")))
		}
	})
	var acks []wire.Value
	for last := false; !last; {
		last = joined.Load()
		acks = append(acks, sender.Pulse(object{"to": "channel:lobby", "kind": "roll-call"}).OK())
	}
	load.Wait()
	for place, member := range members {
		counted := slices.DeleteFunc(slices.Clone(acks), func(ack wire.Value) bool { return ack.Int("delivered") <= int64(place) })
		wire.Equal(t, fmt.Sprint("the inbox of member ", place), ids(member.Inbox()), wire.Pluck(counted, "pulse.id"))
	}
}
