package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// boardFields is a command as it is typed.
type boardFields struct {
	Operation string   `arg:"" help:"Such as room.create."`
	Fields    []string `arg:"" optional:"" sep:"none" help:"Each as NAME=VALUE. A list, a context or data is JSON."`
	Enrol     string   `placeholder:"NAME" help:"For a rotation or a grant: make this key the target, and add its proof."`
}

func (f *boardFields) seal(ctx context.Context, b *boardCommand) (*board.Command, error) {
	command := &board.Command{Operation: f.Operation}
	for _, field := range f.Fields {
		name, value, paired := strings.Cut(field, "=")
		if !paired {
			return nil, misuse{fmt.Errorf("%q is not NAME=VALUE", field)}
		}
		if err := command.Set(name, value); err != nil {
			return nil, misuse{err}
		}
	}
	return command, b.seal(ctx, command, f.Enrol)
}

type boardCallCommand struct{ boardFields }

func (*boardCallCommand) Help() string {
	return "It prints the board's JSON. Example:\n\n\tbeacon board --as alice call room.create room=team visibility=private"
}

func (c *boardCallCommand) Run(ctx context.Context, b *boardCommand) error {
	command, err := c.seal(ctx, b)
	if err != nil {
		return err
	}
	return sayAnswer(b.deliver(ctx, command))
}

type boardSignCommand struct{ boardFields }

func (*boardSignCommand) Help() string {
	return "The board takes it for five minutes. Examples:\n\n\tbeacon board --as alice sign post text=Hello > post.json\n\tbeacon board retry post.json"
}

func (c *boardSignCommand) Run(ctx context.Context, b *boardCommand) error {
	if b.As == "" {
		return errNoBoardKey
	}
	command, err := c.seal(ctx, b)
	if err != nil {
		return err
	}
	return sayJSON(command)
}

type boardRetryCommand struct {
	File string `arg:"" optional:"" help:"A saved command, which is kept. Default: all that are waiting for this board."`
}

func (*boardRetryCommand) Help() string {
	return "What the board has taken already gets its first answer again. Example:\n\n\tbeacon board retry"
}

func (c *boardRetryCommand) Run(ctx context.Context, b *boardCommand) error {
	if c.File != "" {
		envelope, err := os.ReadFile(c.File)
		if err = cmp.Or(err, new(board.Command).Decode(envelope)); err != nil {
			return fmt.Errorf("cannot use %s, which must be a command in UTF-8 JSON: %w", c.File, err)
		}
		return sayAnswer(b.exchange(ctx, "/v1/command", protocol.TrimBOM(envelope)))
	}
	waiting, err := b.waiting()
	if len(waiting) == 0 && err == nil {
		note("Nothing is waiting for %s", b.URL)
	}
	for _, file := range waiting {
		failure := sayAnswer(b.deliverSaved(ctx, file))
		if err = errors.Join(err, failure); failure != nil && !isFinal(failure) {
			break // a later command may rest on this one
		}
	}
	return err
}
