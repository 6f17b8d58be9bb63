package main

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/client"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type reshapeCommand struct {
	Beacon  string `arg:"" help:"Your beacon."`
	Changes string `arg:"" help:"The keys to replace, as JSON, with null to clear one; or - to read them from standard input."`

	Reason string `placeholder:"TEXT" help:"Why. It goes into the lineage."`
	nodeFlags
}

func (*reshapeCommand) Help() string {
	return "Example:\n\n\tbeacon reshape alice '{\"channels\":[\"lobby\"]}' --reason 'joined the lobby'"
}

func (c *reshapeCommand) Run(ctx context.Context) error {
	text, err := argumentOrInput(ctx, c.Changes)
	if err != nil {
		return err
	}
	object, err := protocol.Canonical(text)
	if err != nil {
		if err = fmt.Errorf("the changes (JSON, or - with < FILE): %w", err); c.Changes != "-" {
			return misuse{err}
		}
		return err
	}
	changes := client.Declaration{}
	for key, value := range canon.Members(object) {
		changes[string(key)] = jsontext.Value(value)
	}
	node, err := c.as(ctx, c.Beacon)
	if err != nil {
		return err
	}
	reshaped, err := node.Reshape(ctx, c.Beacon, changes, c.Reason)
	if err != nil {
		return err
	}
	return c.print(reshaped, func() { sayRevision(reshaped.Revision) })
}
