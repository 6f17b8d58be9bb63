package load

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// toy is a system with one sender and one subscriber, which errs as it is told to.
type toy struct {
	deliver func(position int) []int // the positions that arrive when one is sent
	answer  func(position int) error

	payloads [][]byte
	arrivals chan []byte
	closed   chan struct{}
	close    sync.Once
}

func (y *toy) Sender(_ context.Context, lane Lane) (Sender, error) {
	y.payloads = lane.Payloads
	return y, nil
}
func (y *toy) Subscriber(context.Context, int, bool) (Subscriber, error) { return y, nil }
func (y *toy) Queue(int, int)                                            {}
func (y *toy) Flush() error                                              { return nil }

func (y *toy) Close() error {
	y.close.Do(func() { close(y.closed) })
	return nil
}

func (y *toy) Await(position, _ int) (int, error) {
	if y.answer != nil {
		if err := y.answer(position); err != nil {
			return 0, err
		}
	}
	positions := []int{position}
	if y.deliver != nil {
		positions = y.deliver(position)
	}
	for _, p := range positions {
		y.arrivals <- y.payloads[p]
	}
	return 1, nil
}

func (y *toy) Receive(visit func([]byte)) error {
	for {
		select {
		case payload := <-y.arrivals:
			visit(payload)
		case <-y.closed:
			return io.EOF
		}
	}
}

func (y *toy) run(t *testing.T, plan Plan) (result Result) {
	synctest.Test(t, func(t *testing.T) {
		y.arrivals, y.closed = make(chan []byte, 100), make(chan struct{})
		plan.Count, plan.Subscribers = 10, 1
		result, _ = Run(t.Context(), y, plan)
	})
	return result
}

func instead(changes map[int][]int) func(int) []int {
	return func(position int) []int {
		if changed, found := changes[position]; found {
			return changed
		}
		return []int{position}
	}
}

func failAt(at int, err error) func(int) error {
	return func(position int) error {
		if position == at {
			return err
		}
		return nil
	}
}

func TestEveryFaultIsReported(t *testing.T) {
	for want, system := range map[string]*toy{
		"1 deliveries never arrived":     {deliver: instead(map[int][]int{9: nil})},
		"3 deliveries were out of order": {deliver: instead(map[int][]int{3: nil, 4: {4, 3}})},
		"1 deliveries were surplus":      {deliver: instead(map[int][]int{3: {3, 3}})},
		"refused: no; 1 pulses were":     {answer: failAt(4, Refusal("no"))},
		"1 pulses got no answer":         {answer: failAt(4, io.ErrUnexpectedEOF)},
	} {
		if err := system.run(t, Plan{}).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

func TestARefusalStopsTheLoad(t *testing.T) {
	if r := (&toy{answer: failAt(4, Refusal("no"))}).run(t, Plan{}); r.Sent != 5 || r.Accepted != 4 || r.Delivered != 4 || r.Lost != 0 {
		t.Fatalf("%+v", r)
	}
}

// One stall of a second holds back all that was due during it, and each of those must count its wait.
func TestAScheduleChargesAStallToAllThatItDelays(t *testing.T) {
	stall := func(position int) error {
		if position == 0 {
			<-time.After(time.Second) // on the test's own clock
		}
		return nil
	}
	r := (&toy{answer: stall}).run(t, Plan{Rate: 10})
	if r.Err() != nil || r.Accepted != 10 || r.Ack.P50 < 495 || r.Ack.P50 > 505 || r.Delivery.Max != 1000 {
		t.Fatalf("%+v", r)
	}
}
