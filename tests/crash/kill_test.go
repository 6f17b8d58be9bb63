package crash

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// mostPerRound bounds a sender's load, should the kill never come.
const mostPerRound = 200_000

// sender numbers its pulses from 0. After a kill it goes on as a client should: from the first that was not
// acknowledged, with the same idempotency keys.
type sender struct {
	*wire.Beacon
	to      string
	keyed   bool
	next    int              // the first pulse without an acknowledgement
	ids     map[int64]string // of the acknowledged pulses, by seq
	inRound atomic.Int64     // acknowledgements since the last restart
}

func (s *sender) pulse(n int) wire.Object {
	pulse := wire.Object{"to": s.to, "kind": "count", "payload": wire.Object{"n": n, "fill": strings.Repeat("x", n*37%600)}}
	if s.keyed {
		pulse["idempotency_key"] = fmt.Sprint(n)
	}
	return pulse
}

func (s *sender) acknowledged(result wire.Value) {
	s.ids[result.Int("seq")] = result.Str("id")
	s.next++
	s.inRound.Add(1)
}

func (s *sender) post() {
	for range mostPerRound {
		reply, err := s.Try(http.MethodPost, s.Path("/pulse"), s.pulse(s.next))
		if err != nil {
			return
		}
		s.acknowledged(reply.OK().Get("pulse"))
	}
}

func (s *sender) postBatches() {
	const size = 10
	for range mostPerRound / size {
		var pulses []wire.Object
		for i := range size {
			pulses = append(pulses, s.pulse(s.next+i))
		}
		reply, err := s.Try(http.MethodPost, s.Path("/pulses"), wire.Object{"pulses": pulses})
		if err != nil {
			return
		}
		for _, result := range reply.OK().List("results") {
			s.acknowledged(result)
		}
	}
}

func (s *sender) pipeline() {
	const window = 32
	socket := s.Socket()
	for sent, end := s.next, s.next+mostPerRound; sent < end; sent++ {
		if socket.Write(wire.Object{"op": "pulse", "beacon": s.Handle, "pulse": s.pulse(sent)}) != nil {
			return
		}
		if sent-s.next >= window {
			reply, err := socket.Read()
			if err != nil {
				return
			}
			s.acknowledged(reply.Get("pulse"))
		}
	}
}

// audit checks that the sender's stored pulses count up from 0, and include every acknowledged one as it was then.
func (s *sender) audit(t *testing.T) []wire.Value {
	t.Helper()
	stored, found := s.Emissions(), 0
	for n, pulse := range stored {
		if !pulse.Is("payload", s.pulse(n)["payload"]) {
			t.Fatalf("pulse %d of %s is %.300s", n, s.Handle, pulse)
		}
		if s.ids[pulse.Int("seq")] == pulse.Str("id") {
			found++
		}
	}
	if found != len(s.ids) || len(stored) < s.next {
		t.Fatalf("%s has %d of its %d acknowledged pulses, and %d of the first %d", s.Handle, found, len(s.ids), len(stored), s.next)
	}
	if !s.keyed { // it cannot repeat safely, so it goes on from what it finds
		s.next = len(stored)
	}
	return stored
}

// overhear returns the ids that a stream delivers until the node dies.
func overhear(stream *wire.Stream) (ids []string) {
	for {
		event, err := stream.Next()
		if err != nil {
			return ids
		}
		if event.Name == "pulse" {
			ids = append(ids, event.Data.Str("id"))
		}
	}
}

func TestAKillUnderLoadLosesAndDoublesNothing(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			killUnderLoad(t, rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

func killUnderLoad(t *testing.T, random *rand.Rand) {
	n := node.Start(t, "--profile", "swarm")
	c := wire.Connect(t, n.URL)
	listener := c.Acquire("listener", wire.Object{"channels": []string{"lobby"}})
	transports := []func(*sender){(*sender).post, (*sender).postBatches, (*sender).pipeline}
	var senders []*sender
	for i := range 2 * len(transports) {
		to := []string{"channel:lobby", listener.To()}[random.IntN(2)]
		senders = append(senders, &sender{Beacon: c.Acquire("sender", nil), to: to, keyed: i < len(transports), ids: map[int64]string{}})
	}

	inbox := []wire.Value{}
	for range 3 {
		var load sync.WaitGroup
		var heard []string
		stream := listener.Stream(listener.Path("/inbox"))
		load.Go(func() { heard = overhear(stream) })
		for i, s := range senders {
			s.inRound.Store(0)
			load.Go(func() { transports[i%len(transports)](s) })
		}
		for _, s := range senders {
			enough := 2 + random.Int64N(15)
			node.Eventually(t, "load from "+s.Handle, func() bool { return s.inRound.Load() >= enough || t.Failed() })
		}
		n.Kill()
		load.Wait()
		n.Restart()
		c.HangUp()

		stored := 0
		for _, s := range senders {
			stored += len(s.audit(t))
		}
		// Pages are in seq order, so the old inbox stays at the front only if every new seq is higher.
		earlier := inbox
		if inbox = wire.Pluck(listener.Inbox(), "id"); len(inbox) != stored || len(inbox) < len(earlier)+len(heard) {
			t.Fatalf("%d pulses were stored and the inbox has %d; it had %d, and then %d were delivered", stored, len(inbox), len(earlier), len(heard))
		}
		wire.Equal(t, "the inbox from before the round", inbox[:len(earlier)], earlier)
		wire.Equal(t, "what was delivered before the kill", inbox[len(earlier):][:len(heard)], append([]string{}, heard...))
	}
}
