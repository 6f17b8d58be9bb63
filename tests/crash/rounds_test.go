package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

var (
	rounds    = flag.Int("rounds", 6, "rounds of SIGKILL under mixed load")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first folder")
)

// roundsPerFolder bounds the history that each round reads again.
const roundsPerFolder = 5

func TestRoundsOfKillsUnderMixedLoad(t *testing.T) {
	t.Parallel()
	for seed, left := *firstSeed, *rounds; left > 0; seed++ {
		count := min(left, roundsPerFolder, (*rounds+1)/2)
		left -= count
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := newMix(t, seed)
			for range count {
				m.loadAndKill()
				if result := node.Run(t, nil, "", "check", "--data", m.node.Data); result.Code != 0 {
					t.Fatalf("check: %+v", result)
				}
				m.node.Restart()
				m.HangUp()
				m.compare()
			}
		})
	}
}

// mix is three senders into a channel, where a window relays to a sink and a member keeps reshaping.
type mix struct {
	*wire.Client
	t            *testing.T
	node         *node.Node
	random       *rand.Rand
	retains      bool
	senders      []*sender
	sink, member *wire.Beacon
	revisions    map[int64]string // the acknowledged hashes
}

const windowSize = 3

func newMix(t *testing.T, seed uint64) *mix {
	m := &mix{t: t, random: rand.New(rand.NewPCG(seed, 0)), retains: seed%4 == 2, revisions: map[int64]string{}}
	flags := []string{"--profile", "swarm"}
	if m.retains {
		flags = append(flags, "--retain-bytes", "50KB")
	}
	m.node = node.Start(t, flags...)
	m.Client = wire.Connect(t, m.node.URL)
	m.sink, m.member = m.Acquire("sink", nil), m.Acquire("member", nil)
	steps := []wire.Object{{"op": "window", "size": windowSize, "aggregate": []string{"count"}}, {"op": "forward", "to": m.sink.To()}}
	m.Acquire("window", wire.Object{"channels": []string{"lobby"}, "processors": wire.Object{"inbound": steps}})
	for range 3 {
		m.senders = append(m.senders, &sender{Beacon: m.Acquire("sender", nil), to: "channel:lobby", keyed: true, ids: map[int64]string{}})
	}
	return m
}

func (m *mix) loadAndKill() {
	var load sync.WaitGroup
	rev := m.Get(m.member.Path("")).OK().Int("beacon.rev")
	load.Go(func() { m.reshape(rev) })
	for i, transport := range []func(*sender){(*sender).post, (*sender).postBatches, (*sender).pipeline} {
		m.senders[i].inRound.Store(0)
		load.Go(func() { transport(m.senders[i]) })
	}
	for _, s := range m.senders {
		enough := 1 + m.random.Int64N(20)
		node.Eventually(m.t, "load from "+s.Handle, func() bool { return s.inRound.Load() >= enough || m.t.Failed() })
	}
	m.node.Kill()
	load.Wait()
}

func (m *mix) reshape(rev int64) {
	for end := rev + mostPerRound; rev < end; rev++ {
		changes := wire.Object{"channels": [][]string{{"lobby"}, {"attic"}}[rev%2]}
		reply, err := m.member.Try(http.MethodPatch, m.member.Path(""), m.member.ReshapeBody(changes, rev))
		if err != nil {
			return
		}
		m.revisions[rev+1] = reply.OK().Str("beacon.head_hash")
	}
}

func (m *mix) compare() {
	for rev, hash := range m.revisions {
		m.Get(m.member.Path(fmt.Sprint("/revisions/", rev))).OK().Want("revision.hash", hash)
	}
	if m.retains {
		for _, s := range m.senders {
			s.auditTail(m.t)
		}
		return
	}
	stored := 0
	for _, s := range m.senders {
		stored += len(s.audit(m.t))
	}
	wire.Equal(m.t, "the summaries relayed", len(m.sink.Inbox()), stored/windowSize)
}

// auditTail is audit for what retention has left: the pulses count up, and none is missing but in a reported gap.
func (s *sender) auditTail(t *testing.T) {
	t.Helper()
	stored, cut, previous := map[int64]string{}, int64(0), int64(-1)
	for since, more := int64(0), true; more; {
		page := s.Get(fmt.Sprint(s.Path("/emissions?limit=1000&since="), since)).OK()
		if page.Has("gap") {
			cut, previous = page.Int("gap.to"), -1
		}
		for _, pulse := range page.List("pulses") {
			if previous >= 0 && pulse.Int("payload.n") != previous+1 {
				t.Fatalf("after pulse %d of %s comes %.300s", previous, s.Handle, pulse)
			}
			stored[pulse.Int("seq")], previous = pulse.Str("id"), pulse.Int("payload.n")
		}
		since, more = page.Int("next_since"), page.Is("has_more", true)
	}
	for seq, id := range s.ids {
		if seq > cut && stored[seq] != id {
			t.Fatalf("%s of %s was acknowledged and is missing, after the cut at %d", id, s.Handle, cut)
		}
	}
}
