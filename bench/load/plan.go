// Package load owns the drivers that put a messaging system under load, and the measures of what they saw.
//
// A driver shares its cores with the server, so it makes payloads and signatures before the clock starts, lets
// pipelined requests share a write, and scans replies without decoding them. Every system gets the same loop and the
// same payloads. A Result counts only what arrived, and names every refusal, loss and disorder.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// System is a server under load, as seen through its own protocol. What one sender sends, every subscriber gets.
type System interface {
	Sender(ctx context.Context, lane Lane) (Sender, error)
	// Subscriber returns once the subscription is in place. With replay it starts from the oldest stored pulse.
	Subscriber(ctx context.Context, index int, replay bool) (Subscriber, error)
}

// Lane is what one sender is given.
type Lane struct {
	Index    int
	Payloads [][]byte // sent in a cycle
	Batched  bool
	// Drained is to be called before each read from the network, so that all the room freed so far is filled at once.
	Drained func()
}

// Sender is one connection. Queue and Flush belong to one goroutine, and Await to another.
type Sender interface {
	// Queue adds a request for the n pulses that start at a position in the lane's cycle.
	Queue(first, n int)
	Flush() error
	// Await reads the answer to the oldest request. If that refuses some of the n pulses, the error is a Refusal.
	Await(first, n int) (accepted int, err error)
	Close() error
}

// Auditor is a Sender that keeps a sample of its receipts, to verify when the clock has stopped.
type Auditor interface {
	Audit() (verified int, err error)
}

// Subscriber is one receiving connection.
type Subscriber interface {
	// Receive gives visit what arrives, in pieces that split no payload, until the connection ends.
	Receive(visit func([]byte)) error
	Close() error
}

// Refusal is a server's own words for not taking a pulse.
type Refusal string

func (r Refusal) Error() string { return fmt.Sprintf("refused: %.300s", string(r)) }

// Plan is the shape of a load. It ends after Duration or Count, whichever comes first of those that are set.
type Plan struct {
	Senders     int
	InFlight    int // unanswered pulses for each sender
	Batch       int // pulses in a request
	Size        int // bytes in a payload
	Subscribers int
	Duration    time.Duration
	Count       int     // pulses in all
	Rate        float64 // pulses a second in all, on a fixed schedule; 0 sends as fast as answers come
	// Unordered says that pulses reach a subscriber by several topics, among which no order is promised.
	Unordered bool
	// Patience is how long the server may owe something and send nothing.
	Patience time.Duration
	Progress func(Result)
}

// Settled returns the plan with its defaults filled in, or what is wrong with it.
func (p Plan) Settled() (Plan, error) {
	p.Senders, p.Batch, p.Size = cmp.Or(p.Senders, 1), cmp.Or(p.Batch, 1), cmp.Or(p.Size, 256)
	p.InFlight, p.Patience = cmp.Or(p.InFlight, p.Batch), cmp.Or(p.Patience, 20*time.Second)
	switch {
	case min(p.Senders, p.Batch, p.InFlight, p.Subscribers, p.Count) < 0 || p.Duration < 0 || !(p.Rate >= 0):
		return p, errors.New("no count, duration or rate can be negative")
	case p.Duration == 0 && p.Count == 0:
		return p, errors.New("a load needs a duration or a count")
	case p.InFlight < p.Batch:
		return p, fmt.Errorf("a batch of %d does not fit in %d pulses in flight", p.Batch, p.InFlight)
	case p.Size < MinSize:
		return p, fmt.Errorf("a payload needs at least %d bytes, to carry its number", MinSize)
	case float64(p.Senders)*float64(p.InFlight)*float64(p.Size+64) > 512<<20:
		return p, errors.New("that would put more than 512 MiB in flight")
	case float64(p.Senders)*float64(p.Subscribers) > 1<<24:
		return p, errors.New("that is too many pairs of a sender and a subscriber to keep count of")
	}
	return p, nil
}

// cycle is the number of payloads that a sender has. All together are too many for a compressor to notice a repeat.
func (p Plan) cycle() int {
	return max(2*p.InFlight, min(16_384, 16<<20/p.Size)/p.Senders)
}

// lead is how far a sender may get ahead of its slowest subscriber. Without a bound, a run would end with a backlog
// of any length, or with a server dropping its subscribers as slow.
func (p Plan) lead() int { return max(2*p.InFlight, min(p.cycle(), 4096)) }

// share is one sender's part of the count.
func (p Plan) share(sender int) int { return (p.Count + p.Senders - 1 - sender) / p.Senders }
