package crash

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func summingWindow(size int) wire.Object {
	return wire.Object{"op": "window", "size": size, "aggregate": []string{"count", "sum"}}
}

func TestHalfFilledWindowsAndThrottlesSurviveAKill(t *testing.T) {
	t.Parallel()
	n := node.Start(t, "--profile", "swarm")
	c := wire.Connect(t, n.URL)
	sink := c.Acquire("sink", wire.Object{"processors": wire.Object{"inbound": []any{summingWindow(2)}}})
	sensor := c.Acquire("sensor", wire.Object{"processors": wire.Object{"outbound": []any{
		wire.Object{"op": "throttle", "max": 4, "per_seconds": 3600},
		wire.Object{"op": "window", "size": 2, "aggregate": []string{"sum"}},
		wire.Object{"op": "rename", "from": "payload.sum", "to": "payload"},
	}}})
	const held, sent = http.StatusAccepted, http.StatusOK
	for i, status := range []int{held, sent, held, sent, held, held} {
		sensor.Pulse(wire.Object{"to": sink.To(), "kind": "reading", "payload": 1 << i}).Expect(status)
		n.Kill()
		n.Restart()
		c.HangUp()
	}
	wire.Equal(t, "summaries", wire.Pluck(sink.Inbox(), "payload"), []wire.Object{{"count": 2, "sum": 15}})
}

// untilAnswered repeats a request while the node is down, or cannot say what became of it.
func untilAnswered(c *wire.Client, method, path string, body any) (reply wire.Reply) {
	node.Eventually(c.T, "an answer to "+path, func() bool {
		var err error
		reply, err = c.Try(method, path, body)
		return err == nil && reply.Status != http.StatusServiceUnavailable
	})
	return reply
}

// churn has a member join or leave channels, and gain or lose its steps. A conflict is another churn's success, or
// this one's before a kill.
func churn(member *wire.Beacon, turn int) {
	changes := wire.Object{"channels": [][]string{{"east"}, {}, {"west", "east"}, {"west"}, {"east", "west"}}[turn%5], "processors": nil}
	if turn%2 == 0 {
		changes["processors"] = wire.Object{"inbound": []wire.Object{{"op": "tag", "tags": []string{"stepped"}}}}
	}
	rev := untilAnswered(member.Client, http.MethodGet, member.Path(""), nil).OK().Int("beacon.rev")
	if reply := untilAnswered(member.Client, http.MethodPatch, member.Path(""), member.ReshapeBody(changes, rev)); reply.Status != http.StatusOK {
		reply.Refused(http.StatusConflict, "rev_conflict")
	}
}

func TestSharedWindowsCountEachReadingOnceAcrossKills(t *testing.T) {
	t.Parallel()
	const readings, perLife, inFlight = 5 * 7 * 30, 150, 16
	n := node.Start(t, "--profile", "swarm")
	c := wire.Connect(t, n.URL)
	sink := c.Acquire("sink", nil)

	// The two channels lead through the two windows in opposite orders.
	windows := map[int]*wire.Beacon{}
	for _, size := range []int{5, 7} {
		steps := []any{summingWindow(size), wire.Object{"op": "forward", "to": sink.To()}}
		windows[size] = c.Acquire("window", wire.Object{"channels": []string{"east"}, "processors": wire.Object{"inbound": steps}})
	}
	for _, size := range []int{7, 5} {
		windows[size].Reshape(wire.Object{"channels": []string{"east", "west"}}).OK()
	}
	var senders, members []*wire.Beacon
	for range 7 {
		senders = append(senders, c.Acquire("sender", wire.Object{"channels": []string{"east"}}))
	}
	for range 3 {
		members = append(members, c.Acquire("member", nil))
	}

	var work sync.WaitGroup
	defer work.Wait()
	replies, slots := make([]wire.Reply, readings), make(chan struct{}, inFlight)
	for i := 0; i < readings && !t.Failed(); i++ {
		slots <- struct{}{}
		work.Go(func() {
			defer func() { <-slots }()
			sender, to := senders[i%len(senders)], []string{"channel:east", "channel:west"}[i%2]
			pulse := wire.Object{"to": to, "kind": "reading", "payload": i, "idempotency_key": fmt.Sprint(i)}
			if replies[i] = untilAnswered(sender.Client, http.MethodPost, sender.Path("/pulse"), pulse); i%10 == 0 {
				churn(members[i/10%len(members)], i/10)
			}
		})
		if i%perLife == perLife/2 {
			n.Kill()
			n.Restart()
		}
	}
	work.Wait()

	arrivals := map[string]int{}
	for _, b := range append(append(senders, members...), windows[5], windows[7]) {
		for _, pulse := range b.Inbox() {
			arrivals[pulse.Str("id")]++
		}
	}
	relays := map[string]int{}
	for _, relay := range sink.Inbox() {
		relays[relay.Str("root_id")]++
	}
	for _, reply := range replies {
		id := reply.OK().Str("pulse.id")
		reply.Want("delivered", arrivals[id], "relayed", relays[id], "relay_deliveries", relays[id])
	}
	wire.Equal(t, "pulses and relays stored", len(c.Pulses("/v1/firehose")), readings+readings/5+readings/7)
	for size, window := range windows {
		var count, sum int64
		for _, summary := range window.Inbox() {
			count, sum = count+summary.Want("payload.count", size).Int("payload.count"), sum+summary.Int("payload.sum")
		}
		wire.Equal(t, fmt.Sprint("the count and sum of the windows of ", size), []int64{count, sum}, []int64{readings, readings * (readings - 1) / 2})
	}
}
