package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// sending is one sender's part in a run.
type sending struct {
	Sender
	run    *run
	index  int
	quota  int
	sentAt []atomic.Int64 // by position in the cycle; the lead keeps an entry until every subscriber has used it
	room   chan struct{}

	sent, accepted, refused atomic.Int64

	// The writer's.
	horizon int           // it may send this many without looking at its subscribers again
	woke    time.Duration // from its last wait for the schedule

	// The reader's.
	latency Histogram
	last    time.Duration
	refusal error
}

func (r *run) newSending(ctx context.Context, system System, index int) (s *sending, err error) {
	s = &sending{run: r, index: index, quota: math.MaxInt, sentAt: make([]atomic.Int64, r.cycle()), room: make(chan struct{}, 1)}
	if r.Count > 0 {
		s.quota = r.share(index)
	}
	lane := Lane{Index: index, Payloads: make([][]byte, min(r.cycle(), s.quota)), Batched: r.Batch > 1, Drained: s.wake}
	for i := range lane.Payloads {
		lane.Payloads[i] = Payload(index*r.cycle()+i, r.Size)
	}
	s.Sender, err = system.Sender(ctx, lane)
	return s, err
}

func (s *sending) wake() {
	select {
	case s.room <- struct{}{}:
	default:
	}
}

// drive sends until the run stops, and returns when all is answered or the run has failed.
func (s *sending) drive(ctx context.Context) {
	if s.run.InFlight < 2*s.run.Batch { // with one request in flight, a second goroutine would only add switches
		s.write(ctx, s.await)
		return
	}
	requests, answered := make(chan int, s.run.InFlight), make(chan struct{})
	go func() {
		defer close(answered)
		for n := range requests {
			if s.await(n); len(requests) == 0 {
				s.wake()
			}
		}
	}()
	s.write(ctx, func(n int) { requests <- n })
	close(requests)
	<-answered
}

// write fills all the room there is with one flush, and then tells expect the size of each request in it.
func (s *sending) write(ctx context.Context, expect func(n int)) {
	for sent := 0; sent < s.quota && ctx.Err() == nil; {
		from, upto := sent, s.allowance(sent)
		if upto == sent {
			return
		}
		for now := s.run.now(); sent < upto; {
			n, at := min(s.run.Batch, upto-sent), now
			if s.run.Rate > 0 {
				at = max(s.due(sent), s.woke) // a late timer is the driver's fault, and a full window the server's
			}
			for i := range n {
				s.sentAt[(sent+i)%len(s.sentAt)].Store(int64(at))
			}
			s.Queue(sent, n)
			sent += n
		}
		s.sent.Store(int64(sent))
		if err := s.Flush(); err != nil {
			s.run.abort(fmt.Errorf("a sender was cut off: %w", err))
			return
		}
		for ; from < sent; from += s.run.Batch {
			expect(min(s.run.Batch, sent-from))
		}
	}
}

// due is when the schedule has a pulse leave. Senders take turns.
func (s *sending) due(position int) time.Duration {
	return time.Duration(float64(position*s.run.Senders+s.index*s.run.Batch) / s.run.Rate * float64(time.Second))
}

// allowance waits until a request may go, and returns how many pulses may have been sent after this flush. That is
// no more than before once the run is stopping.
func (s *sending) allowance(sent int) int {
	for r := s.run; ; {
		select {
		case <-r.stopping:
			return sent
		default:
		}
		window := int(s.accepted.Load()+s.refused.Load()) + r.InFlight
		if s.horizon < window {
			s.horizon = r.horizon(s.index)
		}
		upto, now := sent, r.now()
		for upto < s.quota && upto+r.Batch <= min(window, s.horizon) && (r.Rate == 0 || s.due(upto) <= now) {
			upto = min(upto+r.Batch, s.quota)
		}
		switch {
		case upto > sent:
			return upto
		case r.Rate > 0 && s.due(sent) > now:
			s.pause(nil, time.After(s.due(sent)-now))
			s.woke = r.now()
		case sent+r.Batch > window:
			s.pause(s.room, nil)
		default:
			s.pause(nil, time.After(time.Millisecond)) // the subscribers have a whole lead to work on
		}
	}
}

func (s *sending) pause(room <-chan struct{}, timer <-chan time.Time) {
	select {
	case <-room:
	case <-timer:
	case <-s.run.stopping:
	}
}

// await counts one answer. The first refusal stops the run: what follows one measures nothing, and can earn a ban.
func (s *sending) await(n int) {
	first := int(s.accepted.Load() + s.refused.Load())
	accepted, err := s.Await(first, n)
	if _, refused := errors.AsType[Refusal](err); refused {
		if s.run.stop(); s.refusal == nil {
			s.refusal = err
		}
	} else if err != nil {
		s.run.abort(fmt.Errorf("a sender failed: %w", err))
		return
	}
	if s.last = s.run.now(); accepted > 0 {
		s.latency.Add(s.last-time.Duration(s.sentAt[first%len(s.sentAt)].Load()), accepted)
	}
	if s.accepted.Add(int64(accepted)); accepted < n {
		s.refused.Add(int64(n - accepted))
	}
}
