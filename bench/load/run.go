package load

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// run is one load under way.
type run struct {
	Plan
	senders   []*sending
	receivers []*receiving
	stored    int // pulses that were there before, in a replay

	start    time.Time
	stopping chan struct{} // closed when no more is to be sent
	stop     func()
	abort    context.CancelCauseFunc
}

// Run puts a system under a load. Its error is the Result's, or else says why the load could not begin.
func Run(ctx context.Context, system System, plan Plan) (Result, error) {
	return drive(ctx, system, plan, false)
}

// Replay has new subscribers read all that a Run of the same plan stored. The plan must have a Count and no Duration.
func Replay(ctx context.Context, system System, plan Plan, subscribers int) (Result, error) {
	plan.Subscribers = subscribers
	return drive(ctx, system, plan, true)
}

func drive(ctx context.Context, system System, plan Plan, replay bool) (_ Result, err error) {
	r := &run{stopping: make(chan struct{})}
	if r.Plan, err = plan.Settled(); err != nil {
		return Result{}, err
	}
	r.stop = sync.OnceFunc(func() { close(r.stopping) })
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	defer r.hangUp()
	if replay {
		r.stored, r.start = r.Count, time.Now() // subscribing is part of the work
	}
	if err := r.connect(ctx, system, replay); err != nil {
		return Result{}, err
	}
	if !replay {
		r.start = time.Now()
	}
	var senders, receivers sync.WaitGroup
	for _, s := range r.receivers {
		receivers.Go(func() { r.abort(fmt.Errorf("a subscriber was cut off: %w", s.Receive(s.visit))) })
	}
	for _, s := range r.senders {
		senders.Go(func() { s.drive(ctx) })
	}
	var sent atomic.Bool
	go func() { senders.Wait(); sent.Store(true) }()
	err = r.watch(ctx, &sent)
	r.abort(nil)
	r.hangUp()
	senders.Wait()
	receivers.Wait()
	result := r.conclude(err)
	return result, result.Err()
}

func (r *run) connect(ctx context.Context, system System, replay bool) error {
	for i := range r.Subscribers {
		subscriber, err := system.Subscriber(ctx, i, replay)
		if err != nil {
			return fmt.Errorf("subscriber %d: %w", i+1, err)
		}
		r.receivers = append(r.receivers, r.newReceiving(subscriber))
	}
	for i := 0; i < r.Senders && !replay; i++ {
		s, err := r.newSending(ctx, system, i)
		if err != nil {
			return fmt.Errorf("sender %d: %w", i+1, err)
		}
		r.senders = append(r.senders, s)
	}
	return nil
}

func (r *run) hangUp() {
	r.stop()
	for _, s := range r.senders {
		_ = s.Close()
	}
	for _, s := range r.receivers {
		_ = s.Close()
	}
}

func (r *run) now() time.Duration { return time.Since(r.start) }

// watch returns when all that was accepted has arrived, or says why it will not.
func (r *run) watch(ctx context.Context, sent *atomic.Bool) error {
	const period = 50 * time.Millisecond
	tick := time.NewTicker(period)
	defer tick.Stop()
	if r.Duration > 0 {
		defer time.AfterFunc(r.Duration, r.stop).Stop()
	}
	var arrived int
	var quiet time.Duration
	for {
		select {
		case <-ctx.Done():
			if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
				return cause
			}
			return errors.New("interrupted")
		case <-tick.C:
		}
		finished := sent.Load()
		now := r.count()
		if r.Progress != nil {
			r.Progress(now)
		}
		owed := now.Unanswered > 0 || now.Lost > 0
		switch total := now.Accepted + now.Refused + now.Delivered; {
		case finished && !owed:
			return nil
		case total != arrived || !owed:
			arrived, quiet = total, 0
		case quiet >= r.Patience:
			return fmt.Errorf("nothing arrived for %s", r.Patience)
		default:
			quiet += period
		}
	}
}

// count is safe while the load runs. Lost is then what has yet to arrive.
func (r *run) count() Result {
	result := Result{Seconds: r.now().Seconds()}
	for _, s := range r.senders {
		result.Accepted += int(s.accepted.Load())
		result.Refused += int(s.refused.Load())
		result.Sent += int(s.sent.Load())
	}
	result.Unanswered = result.Sent - result.Accepted - result.Refused
	for _, s := range r.receivers {
		got := s.total()
		result.Delivered += got
		result.Lost += max(0, result.Accepted+r.stored-got)
	}
	return result
}

func (r *run) conclude(ending error) Result {
	result := r.count()
	result.note(ending)
	var acks, deliveries Histogram
	var lastAck, lastDelivery time.Duration
	for _, s := range r.senders {
		acks.Merge(&s.latency)
		lastAck = max(lastAck, s.last)
		if auditor, ok := s.Sender.(Auditor); ok {
			verified, err := auditor.Audit()
			result.Verified += verified
			result.note(err)
		}
		if len(result.Problems) < 3 {
			result.note(s.refusal)
		}
	}
	for _, s := range r.receivers {
		deliveries.Merge(&s.latency)
		lastDelivery = max(lastDelivery, s.last)
		result.Disordered += s.disordered
	}
	result.noteCount(result.Refused, "pulses were refused")
	result.noteCount(result.Unanswered, "pulses got no answer")
	result.noteCount(result.Lost, "deliveries never arrived")
	result.noteCount(result.Disordered, "deliveries were out of order")
	result.noteCount(result.Delivered+result.Lost-(result.Accepted+result.Unanswered+r.stored)*r.Subscribers, "deliveries were surplus")
	result.Seconds, result.Ack, result.Delivery = max(lastAck, lastDelivery).Seconds(), acks.Latency(), deliveries.Latency()
	result.Rate, result.DeliveryRate = perSecond(result.Accepted, lastAck), perSecond(result.Delivered, lastDelivery)
	return result
}

func perSecond(n int, took time.Duration) float64 {
	if took <= 0 {
		return 0
	}
	return float64(n) / took.Seconds()
}
