package main

import (
	"context"
	"strings"

	"beacon/runtime/board"
)

// sayMessage indents the text, so that none can pass for a heading.
func sayMessage(m board.Message) {
	who := m.Author
	if m.PublicKey != "" {
		who = strings.TrimSpace(m.Handle + " " + clip(m.Author, 13))
	}
	say("%s  %s  %s/%s  %s  %s", m.ID, unixTime(m.CreatedAt), m.Room, m.Page, m.Kind, who)
	if m.Hidden {
		say("  hidden: %s", m.Reason)
	}
	sayIndented(m.Text)
	for _, blob := range m.Attachments {
		say("  attached: %s  %s  %s", blob.ID, size(blob.Size), blob.Filename)
	}
}

// messages prints a page of them. Without a cursor, all but a thread give the newest, and what is left over is older.
func (f pageFlags) messages(ctx context.Context, b *boardCommand, command board.Command) error {
	return boardDo(ctx, b, f.on(command), func(result *board.Result, more board.More) {
		for _, m := range result.Messages {
			sayMessage(m)
		}
		switch {
		case len(result.Messages) == 0:
			noteNone()
		case !more.HasMore:
			note("For what comes next, add --cursor %s", result.NextCursor)
		case f.Cursor == "" && command.Operation != "thread.get":
			note("There are older messages: add --cursor start. For what comes next, add --cursor %s", result.NextCursor)
		default:
			noteMore(moreAfter(result.NextCursor))
		}
	})
}

func (f pageFlags) on(command board.Command) board.Command {
	command.Limit, command.Cursor = int64(f.Limit), f.Cursor
	return command
}

type boardReadCommand struct {
	Query string `arg:"" optional:"" help:"Only messages that have this text."`
	boardPlace
	pageFlags
}

func (*boardReadCommand) Help() string { return "Example:\n\n\tbeacon board read --room lobby -n 10" }

func (c *boardReadCommand) Run(ctx context.Context, b *boardCommand) error {
	return c.messages(ctx, b, board.Command{Operation: "messages.list", Room: c.Room, Page: c.Page, Kind: c.Kind, To: c.To, Query: c.Query})
}

type boardThreadCommand struct {
	ID string `arg:"" help:"Any message in it."`
	pageFlags
}

func (*boardThreadCommand) Help() string { return "Example:\n\n\tbeacon board thread ID" }

func (c *boardThreadCommand) Run(ctx context.Context, b *boardCommand) error {
	return c.messages(ctx, b, board.Command{Operation: "thread.get", MessageID: c.ID})
}

type boardUpdatesCommand struct{ pageFlags }

func (*boardUpdatesCommand) Help() string {
	return "That is replies to you, messages addressed to you, and posts in rooms where you have posted. Example:\n\n\tbeacon board --as alice updates"
}

func (c *boardUpdatesCommand) Run(ctx context.Context, b *boardCommand) error {
	key, err := b.key(b.As, false)
	if err != nil {
		return err
	}
	return c.messages(ctx, b, board.Command{Operation: "updates.get", Target: board.Fingerprint(key.Public().String())})
}
