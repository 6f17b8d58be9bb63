package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gorilla/websocket"

	"beacon/bench/host"
	"beacon/bench/lab/topology"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// patience is how long the node may owe an answer or a delivery, and send nothing.
const patience = 30 * time.Second

// A driver sends a plan's pulses from one goroutine. Each socket has another that reads it.
type driver struct {
	*network
	ctx  context.Context
	fail context.CancelCauseFunc
	work sync.WaitGroup

	listeners []*listener
	sockets   map[int]*load.Socket // for sending, by entity
	start     time.Time
	stirred   chan struct{} // something has arrived
	pulses    []pulse
	suspended []Suspended // as the scenario lists them

	sent, answered, promised, received atomic.Int64
}

// A pulse is what became of a turn. Its times run from the start.
type pulse struct {
	due, sent, answered time.Duration
	seq                 uint64 // 0 if it was dropped or refused
	refused             bool
	protocol.Spread
	// settledAt is, once it is answered, one more than the deliveries that the answers so far have promised.
	settledAt atomic.Int64
}

// connect opens every socket. The driver must then drive, which closes them.
func connect(ctx context.Context, n *network) (*driver, error) {
	d := &driver{
		network: n, sockets: map[int]*load.Socket{}, stirred: make(chan struct{}, 1),
		pulses: make([]pulse, len(n.turns)), suspended: make([]Suspended, len(n.Suspensions)),
	}
	d.ctx, d.fail = context.WithCancelCause(ctx)
	for entity := range n.entities {
		l, err := d.listen(entity)
		if err != nil {
			d.fail(err)
			return nil, fmt.Errorf("cannot read the inboxes: %w", err)
		}
		d.listeners = append(d.listeners, l)
	}
	for _, s := range n.Senders {
		if entity := s.Beacon / n.share; d.sockets[entity] == nil {
			socket, err := n.dial(d.ctx, entity, d.stir)
			if err == nil {
				err = socket.Ready(nil)
			}
			if err != nil {
				d.fail(err)
				return nil, err
			}
			d.sockets[entity] = socket
		}
	}
	return d, nil
}

func (d *driver) stir() {
	select {
	case d.stirred <- struct{}{}:
	default:
	}
}

// spawn runs a part of the run, whose failure ends it.
func (d *driver) spawn(part func() error) {
	d.work.Go(func() {
		if err := part(); err != nil {
			d.fail(err)
		}
	})
}

var errFinished = errors.New("finished")

// drive returns when every pulse has been answered and has arrived, or with the reason why not.
func (d *driver) drive(progress func(string, ...any)) error {
	defer every(func() {
		progress("sending: %d of %d pulses, %d deliveries", d.answered.Load(), len(d.pulses), d.received.Load())
	})()
	d.start = time.Now()
	var flushed atomic.Int64
	for _, l := range d.listeners {
		d.spawn(func() error {
			if err := l.receive(d); err != nil {
				return fmt.Errorf("a reader of inboxes was cut off: %w", err)
			}
			flushed.Add(1)
			d.stir()
			return nil
		})
	}
	for _, socket := range d.sockets {
		d.spawn(func() error { return d.readAnswers(socket) })
	}
	for i, s := range d.Suspensions {
		if s.After == nil {
			d.spawn(func() error {
				_ = host.Wait(d.ctx, s.At) // if the run ends first, so does the request
				return d.suspendNow(i)
			})
		}
	}
	err := d.sendAll()
	for i := 0; i < len(d.listeners) && err == nil; i++ { // to hear of any delivery beyond those promised
		err = d.listeners[i].Send(websocket.TextMessage, []byte(`{"op":"ping"}`))
	}
	if err == nil {
		err = d.await(func() bool { return int(flushed.Load()) == len(d.listeners) })
	}
	d.fail(cmp.Or(err, errFinished))
	d.work.Wait()
	if cause := context.Cause(d.ctx); !errors.Is(cause, errFinished) {
		return cause
	}
	return nil
}

func (d *driver) sendAll() error {
	before := map[int][]int{} // suspensions, by the pulse that waits for them
	for i, s := range d.Suspensions {
		if s.After != nil {
			before[*s.After] = append(before[*s.After], i)
		}
	}
	for n, t := range d.turns {
		for _, i := range before[n] {
			if err := d.await(func() bool { return int(d.answered.Load()) == n }); err != nil {
				return err
			}
			if err := d.suspendNow(i); err != nil {
				return err
			}
		}
		if err := d.awaitTurn(n); err != nil {
			return err
		}
		if err := d.send(n, t, d.Senders[t.sender]); err != nil {
			return err
		}
	}
	return d.await(func() bool { return int(d.answered.Load()) == len(d.pulses) && d.received.Load() >= d.promised.Load() })
}

// awaitTurn waits until a pulse is due, whatever the node does; or, without a rate, until there is room for it.
func (d *driver) awaitTurn(n int) error {
	if d.paced() {
		_ = host.Wait(d.ctx, d.turns[n].due-time.Since(d.start))
		return context.Cause(d.ctx)
	}
	if n < d.InFlight {
		return nil
	}
	oldest := &d.pulses[n-d.InFlight].settledAt
	return d.await(func() bool { return oldest.Load() > 0 && d.received.Load() >= oldest.Load()-1 })
}

func (d *driver) await(holds func() bool) error {
	for !holds() {
		select {
		case <-d.stirred:
		case <-d.ctx.Done():
			return context.Cause(d.ctx)
		case <-time.After(patience):
			d.giveUp()
		}
	}
	return nil
}

func (d *driver) giveUp() {
	d.fail(fmt.Errorf("the node was silent for %s, with %d pulses unanswered and %d deliveries owed",
		patience, d.sent.Load()-d.answered.Load(), d.promised.Load()-d.received.Load()))
}

func (d *driver) send(n int, t turn, s topology.Sender) error {
	request := struct {
		Op     string       `json:"op"`
		Ref    int          `json:"ref"`
		Beacon string       `json:"beacon"`
		Pulse  client.Pulse `json:"pulse"`
	}{"pulse", n, d.name(s.Beacon), client.Pulse{
		To: d.to(s), Kind: s.Kind, Payload: s.Payloads[t.nth%len(s.Payloads)], HopLimit: s.HopLimit, FanoutBudget: s.FanoutBudget,
	}}
	if len(d.Beacons[s.Beacon].Outbound) > 0 {
		request.Pulse.Tags = []string{fmt.Sprint(numberTag, n)}
	}
	message, err := json.Marshal(request)
	if err != nil {
		return err
	}
	p := &d.pulses[n]
	if p.due, p.sent = t.due, time.Since(d.start); !d.paced() {
		p.due = p.sent
	}
	d.sent.Add(1)
	defer time.AfterFunc(patience, d.giveUp).Stop() // a node that reads nothing would block the write for ever
	return d.sockets[s.Beacon/d.share].Send(websocket.TextMessage, message)
}

// readAnswers ends the run at a refusal, unless the scenario brought that about by suspending the sender.
func (d *driver) readAnswers(socket *load.Socket) error {
	for {
		message, err := socket.Next()
		if err != nil {
			return fmt.Errorf("a sender was cut off: %w", err)
		}
		at := time.Since(d.start)
		var answer struct {
			Ref     int                   `json:"ref"`
			Error   *protocol.Error       `json:"error"`
			Receipt *protocol.Attestation `json:"receipt"`
			Pulse   struct {
				Seq uint64 `json:"seq"`
			} `json:"pulse"`
			protocol.Spread
		}
		err = json.Unmarshal(message, &answer)
		refused := answer.Error != nil
		switch {
		case refused && (answer.Error.Code != protocol.Suspended || len(d.Suspensions) == 0):
			return fmt.Errorf("the node refused a pulse: %w", answer.Error)
		case err != nil || answer.Ref < 0 || answer.Ref >= int(d.sent.Load()) || answer.Receipt == nil && !answer.Dropped && !refused:
			return fmt.Errorf("the node answered a pulse with %.300s", message)
		}
		p := &d.pulses[answer.Ref]
		p.answered, p.seq, p.refused, p.Spread = at, answer.Pulse.Seq, refused, answer.Spread
		p.settledAt.Store(d.promised.Add(int64(p.Delivered+p.RelayDeliveries)) + 1)
		d.answered.Add(1)
	}
}

func (d *driver) suspendNow(i int) error {
	beacon := d.Suspensions[i].Beacon
	err := d.suspend(d.ctx, beacon)
	if err == nil {
		d.suspended[i] = Suspended{d.Names[beacon], time.Since(d.start).Seconds(), int(d.sent.Load())}
	}
	return err
}
