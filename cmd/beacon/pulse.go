package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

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
	node, err := c.as(ctx, c.Beacon)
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
			return misuse{fmt.Errorf(`the payload is not JSON: %w; keys and texts need double quotes, as in '{"text":"hi"}' or '"hi"'`, err)}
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
