package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/client"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type pulseCommand struct {
	Beacon  string `arg:"" help:"Your beacon."`
	Payload string `arg:"" optional:"" help:"The payload, as JSON; or - to read pulses from standard input, one to a line."`

	To             string   `placeholder:"ADDRESS" help:"A beacon's handle, or channel:NAME. Default: a public emission."`
	Kind           string   `placeholder:"KIND" help:"What kind of pulse it is."`
	Phase          *float64 `placeholder:"0..1" help:"Its phase."`
	Tag            []string `placeholder:"TAG" help:"A tag."`
	Private        bool     `help:"Hide a direct call from all but its two parties."`
	IdempotencyKey string   `placeholder:"KEY" help:"Makes running the command again safe, for 24 hours."`
	nodeFlags
}

func (*pulseCommand) Help() string {
	return "A line of input is a whole pulse, and the flags fill in what it leaves out. " +
		"Input is also read when there is neither a payload nor --kind. Examples:\n\n" +
		"\tbeacon pulse alice --to bob --kind hello '{\"text\":\"hi\"}'\n\tbeacon pulse alice --to channel:lobby - < pulses.jsonl"
}

func (c *pulseCommand) Validate() error {
	if c.Kind == "" && c.Payload != "" && c.Payload != "-" {
		return errors.New("a pulse needs --kind")
	}
	return nil
}

func (c *pulseCommand) Run(ctx context.Context) error {
	node, err := c.as(c.Beacon)
	if err != nil {
		return err
	}
	pulse := client.Pulse{To: client.Address(c.To), Kind: c.Kind, Phase: c.Phase, Tags: c.Tag, Private: c.Private, IdempotencyKey: c.IdempotencyKey}
	if c.Payload == "-" || c.Payload == "" && c.Kind == "" {
		return c.sendLines(ctx, node, pulse, os.Stdin)
	}
	if c.Payload != "" {
		payload, err := canon.Append(nil, []byte(c.Payload))
		if err != nil {
			return fmt.Errorf(`the payload is not JSON: %w; keys and texts need double quotes, as in '{"text":"hi"}' or '"hi"'`, err)
		}
		pulse.Payload = jsontext.Value(payload)
	}
	ack, err := node.Send(ctx, c.Beacon, pulse)
	switch {
	case protocol.CodeOf(err) == protocol.NotFound:
		return fmt.Errorf("%w; a beacon must be acquired first, and a channel is written channel:NAME", err)
	case err != nil:
		return err
	case c.JSON:
		return sayJSON(ack)
	case ack.Dropped:
		say("Dropped by the outbound steps of %s", c.Beacon)
	default:
		say("Sent %s to %s%s", ack.Pulse.ID, ack.Pulse.To, describeSpread(ack.Spread))
	}
	return nil
}

func describeSpread(s protocol.Spread) string {
	text := "; delivered to " + plural(s.Delivered, "inbox", "inboxes")
	if s.Relayed > 0 {
		text += fmt.Sprintf(", and by %s to %d more", plural(s.Relayed, "relay", "relays"), s.RelayDeliveries)
	}
	if len(s.Limits) > 0 {
		text += "; cut short by " + strings.Join(s.Limits, " and ")
	}
	if s.Duplicate {
		text += " (the first time that this key was used)"
	}
	return text
}

const (
	linesInFlight = 512
	maxLine       = 16 << 20
)

// sendLines sends every line that it can, in order, and names each one that it cannot.
func (c *pulseCommand) sendLines(ctx context.Context, node *client.Client, flags client.Pulse, input io.Reader) error {
	if c.IdempotencyKey != "" {
		return errors.New("--idempotency-key is for one pulse; give each line an idempotency_key of its own")
	}
	defaults, err := canon.Of(flags)
	if err != nil {
		return err
	}
	sender, err := node.NewSender(ctx, c.Beacon, linesInFlight)
	if err != nil {
		return err
	}
	results := &lineResults{json: c.JSON}
	lines := bufio.NewScanner(interruptible(ctx, input))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for n := 1; lines.Scan() && !sender.Stopped(); n++ {
		if len(bytes.TrimSpace(protocol.TrimBOM(lines.Bytes()))) == 0 {
			continue
		}
		pulse, err := withDefaults(lines.Bytes(), defaults)
		if err == nil {
			err = sender.Send(pulse, func(reply client.Reply, err error) { results.add(n, reply, err) })
		}
		if protocol.CodeOf(err) == protocol.BadRequest {
			err = fmt.Errorf(`%w (each line is one whole pulse, such as {"kind":"reading","payload":{…}})`, err)
		}
		if err != nil {
			results.add(n, nil, err)
		}
	}
	return cmp.Or(sender.Close(), lines.Err(), results.summary())
}

// interruptible returns a reader that ends with ctx, even while input is waiting for a person to type.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(errors.New("interrupted")) })
	go func() {
		_, err := io.Copy(w, input)
		w.CloseWithError(err)
	}()
	return r
}

// withDefaults adds to a line's pulse the members of defaults that it lacks.
func withDefaults(line, defaults []byte) (jsontext.Value, error) {
	pulse, err := protocol.Canonical(line)
	if err != nil {
		return nil, err
	}
	var added []byte
	for name, value := range canon.Members(defaults) {
		if canon.Member(pulse, string(name)) == nil {
			added = fmt.Appendf(added, `,"%s":%s`, name, value)
		}
	}
	if len(pulse) == len("{}") {
		added = bytes.TrimPrefix(added, []byte(","))
	}
	return append(append(pulse[:len(pulse)-1], added...), '}'), nil
}

type lineResults struct {
	json          bool
	mu            sync.Mutex
	sent, refused int
}

func (r *lineResults) add(line int, reply client.Reply, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.refused++
		report(fmt.Errorf("line %d: %w", line, err))
		return
	}
	if r.sent++; r.json {
		_, _ = os.Stdout.Write(append(appendInert(nil, reply), '\n'))
	}
}

func (r *lineResults) summary() error {
	if !r.json {
		say("Sent %s", plural(r.sent, "pulse", "pulses"))
	}
	if r.refused > 0 {
		return fmt.Errorf("%s not sent", plural(r.refused, "line was", "lines were"))
	}
	return nil
}
