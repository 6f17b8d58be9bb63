package remoting

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/go-json-experiment/json"

	"beacon/actors/entity"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Session is a follower's line to one epoch of the leader.
type Session struct {
	// Limits are the leader's, by name.
	Limits map[string]int

	node  *Node
	await func(stop <-chan struct{}, index uint64) bool
	over  context.Context
	end   context.CancelCauseFunc

	// The rest is the uplink's.
	outbox
	received, ids uint64
	pending       map[uint64]func(*reader)
}

var (
	errLost   = errors.New("a message between the nodes was lost")
	errSilent = errors.New("the leader does not answer")
	errEnded  = errors.New("the leader ended the session")
)

// Open begins a session with the leader at an address, which lasts until ctx ends or a message is lost. await waits for
// this node's store to show an index.
func (n *Node) Open(ctx context.Context, leader string, await func(stop <-chan struct{}, index uint64) bool) (*Session, error) {
	s := &Session{node: n, await: await, pending: map[uint64]func(*reader){}, outbox: outbox{to: actor.NewPID(leader, deskName), session: rand.Uint64()}}
	s.over, s.end = context.WithCancelCause(ctx)
	body, err := s.call(opening, func(dst []byte) []byte { return append(dst, n.address...) })
	if err == nil {
		err = json.Unmarshal(body.Rest, &s.Limits)
	}
	return s, err
}

// Close ends the session, and returns when the uplink has let go of every request.
func (s *Session) Close() {
	s.end(nil)
	done := make(closing)
	s.node.root.Send(s.node.uplink, done)
	<-done
}

// Over ends with the session, and its cause says why.
func (s *Session) Over() context.Context { return s.over }

// call asks what the leader answers at once, and ends the session if it does not.
func (s *Session) call(kind uint64, encode func([]byte) []byte) (*reader, error) {
	answered := make(chan *reader, 1)
	s.node.root.Send(s.node.uplink, request{s, kind, encode, func(r *reader) { answered <- r }})
	select {
	case r := <-answered:
		return r, r.refusal()
	case <-time.After(silence):
		s.end(errSilent)
	case <-s.over.Done():
	}
	return nil, context.Cause(s.over)
}

// Index returns the leader's replica.Term.Index.
func (s *Session) Index() (uint64, error) {
	r, err := s.call(indexed, nil)
	if err != nil {
		return 0, err
	}
	return r.Number(), r.Err
}

// Send takes what a lone node's core sends to its actors. An Answer that is still owed when the session ends is never
// called.
func (s *Session) Send(to system.Name, message any) {
	r := request{Session: s}
	switch m := message.(type) {
	case *wave.Submit:
		r.kind, r.answer = submitted, func(r *reader) { s.settle(r, m) }
		r.encode = func(dst []byte) []byte { return appendSubmit(dst, m, s.laneOf(m)) }
	case *round.Change:
		body, err := encodeChange(m)
		if err != nil {
			m.Answer(err)
			return
		}
		r.kind, r.encode = changed, func(dst []byte) []byte { return append(dst, body...) }
		r.answer = func(r *reader) { go s.conclude(r, m) }
	case entity.RateLimited:
		r.kind, r.encode = throttled, func(dst []byte) []byte { return append(dst, to.Key...) }
	}
	s.node.root.Send(s.node.uplink, r)
}

func (s *Session) laneOf(m *wave.Submit) uint64 {
	if m.Lane == nil {
		return 0
	}
	if m.Lane.Number == 0 {
		m.Lane.Number = s.node.lanes.Add(1)
	}
	return m.Lane.Number
}

func (s *Session) settle(r *reader, m *wave.Submit) {
	err, index := r.refusal(), r.Number()
	if err == nil {
		r.results(m)
		err = r.Err
	}
	if index == 0 {
		m.Answer(err)
	} else {
		go s.answerAt(index, m.Answer, err)
	}
}

func (s *Session) conclude(r *reader, c *round.Change) {
	verdict, index := r.refusal(), r.Number()
	if err := r.steps(c); err != nil {
		verdict = err
	}
	s.answerAt(index, c.Answer, verdict)
}

// answerAt waits until this node's store shows what the verdict rests on, which its caller may go on to read.
func (s *Session) answerAt(index uint64, answer func(error), verdict error) {
	ctx, cancel := context.WithTimeout(s.over, silence)
	defer cancel()
	if !s.await(ctx.Done(), index) {
		verdict = protocol.Retry("this node is behind its cluster")
	}
	answer(verdict)
}
