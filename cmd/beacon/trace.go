package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"beacon/runtime/protocol"
)

type traceCommand struct {
	ID string `arg:"" help:"A pulse's id."`

	pageFlags
	readerFlags
}

func (*traceCommand) Help() string {
	return "A private pulse needs --as with one of its two parties. Example:\n\n\tbeacon trace pls_066532a1b2c3d4"
}

func (c *traceCommand) Run(ctx context.Context) error {
	node, err := c.as(ctx, c.As)
	if err != nil {
		return err
	}
	trace, err := node.Trace(ctx, c.ID, c.page())
	if err != nil {
		return err
	}
	return c.printPage(trace, trace.Paging, func() {
		if sayTable(summarise(trace)); trace.FamilyTotal == 1 {
			return
		}
		say("")
		rows := [][]string{{"FAMILY", "HOPS", "FROM", "TO", "KIND", "PARENT"}}
		for _, p := range trace.Family {
			rows = append(rows, []string{p.ID, strconv.Itoa(p.Hops), p.FromHandle, p.To, clip(p.Kind, 32), p.ParentID})
		}
		sayTable(rows)
	})
}

func summarise(t *protocol.Trace) [][]string {
	to, signature := t.Pulse.To, t.Signature.Status
	if t.Pulse.Private {
		to += " (private)"
	}
	if t.Signature.Verified && t.Pulse.Transformed {
		signature += ", and then changed by the sender's steps"
	}
	var reached []string
	for _, recipient := range t.Deliveries {
		reached = append(reached, recipient.Handle)
	}
	if t.DeliveriesHidden > 0 {
		reached = append(reached, fmt.Sprintf("%d unlisted", t.DeliveriesHidden))
	}
	delivered := plural(t.DeliveriesTotal, "beacon", "beacons")
	if len(reached) > 0 {
		delivered += ": " + strings.Join(reached, ", ")
	}
	return [][]string{
		{"Pulse", t.Pulse.ID + " at " + t.Pulse.TS.String()},
		{"Origin", fmt.Sprintf("%s, of entity %s with key %s", t.Origin.Beacon.Handle, t.Origin.Entity.Handle, t.Origin.Entity.Pubkey)},
		{"Path", strings.Join(t.Path, " -> ")},
		{"To", to},
		{"Kind", t.Pulse.Kind},
		{"Payload", clip(string(t.Pulse.Payload), 200)},
		{"Signature", signature},
		{"Relays", strconv.Itoa(t.FamilyTotal - 1)},
		{"Delivered", delivered},
	}
}
