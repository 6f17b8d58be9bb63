package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"beacon/bench/load"
	"beacon/runtime/protocol"
)

type benchCommand struct {
	Senders     int           `default:"8" help:"Sending connections, each with its own beacon."`
	InFlight    int           `placeholder:"N" help:"Unanswered pulses for each sender. Default: 64, or 4 batches."`
	Batch       int           `default:"1" help:"Pulses in a request."`
	Size        int           `default:"256" aliases:"payload-bytes" help:"Bytes in a payload."`
	Subscribers int           `default:"1" help:"Inboxes that receive every pulse."`
	Transport   string        `default:"ws" enum:"ws,http" help:"Send by ws or http."`
	Receive     string        `default:"ws" enum:"ws,sse,poll" help:"Receive by ws, sse or poll."`
	Sign        bool          `help:"Add owner signatures, made before the clock starts."`
	Idempotent  bool          `help:"Add idempotency keys."`
	Duration    time.Duration `placeholder:"4s" xor:"end" help:"Send for this long."`
	Count       int           `placeholder:"N" xor:"end" help:"Send this many pulses instead."`
	Rate        float64       `placeholder:"N" help:"Send this many a second, on a fixed schedule."`

	addressFlags
	inviteFlag
	jsonFlag
}

func (*benchCommand) Help() string {
	return "Its throw-away beacons and their pulses stay on the node. Example, on a node with --profile swarm:\n\n" +
		"\tbeacon bench --senders 1 --subscribers 100"
}

// Validate checks the flags, and fills in the defaults that depend on others.
func (c *benchCommand) Validate() error {
	if min(c.Senders, c.Batch, c.Size) < 1 {
		return errors.New("--senders, --batch and --size are at least 1")
	}
	switch {
	case c.Transport == load.HTTP && c.InFlight > c.Batch:
		return errors.New("over HTTP a sender has one request in flight, so raise --senders and not --in-flight")
	case c.Transport == load.HTTP:
		c.InFlight = cmp.Or(c.InFlight, c.Batch)
	default:
		c.InFlight = cmp.Or(c.InFlight, max(64, 4*c.Batch))
	}
	if c.Count == 0 {
		c.Duration = cmp.Or(c.Duration, 4*time.Second)
	}
	_, err := c.plan().Settled()
	return err
}

func (c *benchCommand) plan() load.Plan {
	return load.Plan{
		Senders: c.Senders, InFlight: c.InFlight, Batch: c.Batch, Size: c.Size, Subscribers: c.Subscribers,
		Duration: c.Duration, Count: c.Count, Rate: c.Rate,
	}
}

// benchReport is what --json prints. If LimitedBy names limits, it has no rates.
type benchReport struct {
	Load      string   `json:"load"`
	LimitedBy []string `json:"limited_by,omitempty"`
	load.Result
}

func (c *benchCommand) Run(ctx context.Context) error {
	node := c.loadNode(c.Invite)
	limits, err := limitsOf(ctx, node)
	if err != nil {
		return err
	}
	report := benchReport{LimitedBy: c.keepUnder(limits)}
	report.Load = c.describe()
	plan := c.plan()
	system, err := node.Cast(ctx, plan, load.Style{Transport: c.Transport, Receive: c.Receive, Signed: c.Sign, Keyed: c.Idempotent})
	if err != nil {
		return err
	}
	line := newProgress()
	if line.terminal {
		plan.Progress = func(r load.Result) {
			line.update("%.1f s: %d accepted, %d delivered", r.Seconds, r.Accepted, r.Delivered)
		}
	}
	report.Result, err = load.Run(ctx, system, plan)
	if line.clear(); report.Sent == 0 {
		return cmp.Or(err, errors.New("the time was too short to send anything"))
	}
	if len(report.LimitedBy) > 0 {
		report.Rate, report.DeliveryRate = 0, 0
	}
	return cmp.Or(c.print(report, report.say), err)
}

// limitsOf acquires a beacon only if the node shows its limits to nobody else.
func limitsOf(ctx context.Context, node load.Node) (map[string]int, error) {
	stranger, err := dial(node.URL)
	if err != nil {
		return nil, err
	}
	if limits, err := stranger.Limits(ctx); protocol.CodeOf(err) != protocol.Unauthorized {
		return limits, err
	}
	members, err := node.Acquire(ctx, 1, nil)
	if err != nil {
		return nil, err
	}
	return members[0].Limits(ctx)
}

// keepUnder shrinks the load to one that a node with rate limits will not refuse, and names those limits.
func (c *benchCommand) keepUnder(limits map[string]int) (named []string) {
	rate, count := min(cmp.Or(c.Rate, 10), 10), c.Count
	if n := limits[protocol.PulsesPerMinNew.String()]; n > 0 {
		named, count = append(named, fmt.Sprintf("%s=%d", protocol.PulsesPerMinNew, n)), min(cmp.Or(count, n), n)
	}
	if n := limits[protocol.WSMessagesPerS.String()]; n > 0 && c.Transport == load.WS {
		named, rate = append(named, fmt.Sprintf("%s=%d", protocol.WSMessagesPerS, n)), min(rate, float64(n)/2)
	}
	if named != nil {
		c.Senders, c.InFlight, c.Batch, c.Subscribers, c.Rate, c.Count = 1, 1, 1, min(c.Subscribers, 1), rate, count
		note("This node limits rates (%s), so a few pulses will measure only its latency.", strings.Join(named, ", "))
		note("To measure its speed, start it with --profile swarm.")
	}
	return named
}

func (c *benchCommand) describe() string {
	text := fmt.Sprintf("%s by %s, %d in flight each, %d-byte payloads", plural(c.Senders, "sender", "senders"), c.Transport, c.InFlight, c.Size)
	add := func(applies bool, clause string) {
		if applies {
			text += ", " + clause
		}
	}
	add(c.Batch > 1, fmt.Sprintf("batches of %d", c.Batch))
	add(c.Sign, "owner-signed beforehand")
	add(c.Idempotent, "idempotency keys")
	add(c.Rate > 0, fmt.Sprintf("scheduled at %g/s", c.Rate))
	add(c.Subscribers > 0, plural(c.Subscribers, "subscriber", "subscribers")+" by "+c.Receive)
	return text
}

func (r *benchReport) say() {
	say("%s", r.Load)
	rows := [][]string{{"", "count", "a second", "p50 ms", "p90", "p99", "p99.9", "max"}}
	add := func(name string, count int, rate float64, l load.Latency) {
		row := []string{name, fmt.Sprint(count)}
		for _, figure := range []float64{rate, l.P50, l.P90, l.P99, l.P999, l.Max} {
			row = append(row, load.Figure(figure))
		}
		if len(r.LimitedBy) > 0 {
			row[2] = "limited"
		}
		rows = append(rows, row)
	}
	if add("accepted", r.Accepted, r.Rate, r.Ack); r.Delivered+r.Lost > 0 {
		add("delivered", r.Delivered, r.DeliveryRate, r.Delivery)
	}
	sayTable(rows)
	say("In %.1f s: %d refused, %d unanswered, %d lost, %d out of order; %s verified", r.Seconds,
		r.Refused, r.Unanswered, r.Lost, r.Disordered, plural(r.Verified, "sampled receipt", "sampled receipts"))
}
