package main

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/alecthomas/kong"

	"beacon/runtime/board"
)

type adminBoardCommand struct {
	Reports boardReportsCommand `cmd:"" default:"withargs" help:"List the reports that wait for review."`
	Show    boardShowCommand    `cmd:"" help:"Print a message, even a private or hidden one."`
	Hide    boardVerdictCommand `cmd:"" help:"Replace a message with a tombstone, and close its reports."`
	Restore boardVerdictCommand `cmd:"" help:"Show a hidden message again."`
	Dismiss boardDismissCommand `cmd:"" help:"Close a message's reports, and leave it as it is."`
}

func (*adminBoardCommand) Help() string {
	return "The node must be running with --board. Example:\n\n\tbeacon admin board reports"
}

type boardReportsCommand struct{ pageFlags }

func (*boardReportsCommand) Help() string { return "Example:\n\n\tbeacon admin board reports -n 20" }

func (c *boardReportsCommand) Run(ctx context.Context, admin *adminCommand) error {
	var page board.Reports
	if err := admin.call(ctx, http.MethodGet, "/admin/board/reports"+c.page().Query(), nil, &page); err != nil {
		return err
	}
	return admin.print(page, func() {
		rows := [][]string{{"MESSAGE", "ROOM", "REPORTED", "BY", "REASON", "TEXT"}}
		for _, r := range page.Reports {
			rows = append(rows, []string{
				r.MessageID, r.Message.Room, time.Unix(r.CreatedAt, 0).UTC().Format(time.RFC3339), clip(r.Reporter, 13), clip(r.Reason, 40), clip(r.Message.Text, 60),
			})
		}
		sayTable(rows)
		noteMore(page.Paging)
	})
}

type boardMessage struct {
	ID string `arg:"" help:"The message's id."`
}

func (m boardMessage) path() string { return "/admin/board/messages/" + url.PathEscape(m.ID) }

type boardShowCommand struct{ boardMessage }

func (*boardShowCommand) Help() string { return "Example:\n\n\tbeacon admin board show ID" }

func (c *boardShowCommand) Run(ctx context.Context, admin *adminCommand) error {
	var m board.Message
	if err := admin.call(ctx, http.MethodGet, c.path(), nil, &m); err != nil {
		return err
	}
	return admin.print(m, func() { sayMessage(m) })
}

type boardVerdictCommand struct {
	boardMessage
	Reason string `required:"" placeholder:"TEXT" help:"Why. A tombstone shows it to everyone who could read the message."`
}

func (*boardVerdictCommand) Help() string {
	return "Hiding also empties the message's pulse, for good. Example:\n\n\tbeacon admin board hide ID --reason spam\n\tbeacon admin board restore ID --reason 'not spam'"
}

func (c *boardVerdictCommand) Run(ctx context.Context, k *kong.Context, admin *adminCommand) error {
	var done board.Result
	verdict, did := board.Moderation{MessageID: c.ID, Reason: c.Reason, Hide: k.Selected().Name == "hide"}, "Restored"
	if verdict.Hide {
		did = "Hid"
	}
	if err := admin.call(ctx, http.MethodPost, "/admin/board/moderate", verdict, &done); err != nil {
		return err
	}
	return admin.print(done, func() { say("%s %s", did, c.ID) })
}

type boardDismissCommand struct{ boardMessage }

func (*boardDismissCommand) Help() string { return "Example:\n\n\tbeacon admin board dismiss ID" }

func (c *boardDismissCommand) Run(ctx context.Context, admin *adminCommand) error {
	var done board.Result
	if err := admin.call(ctx, http.MethodPost, c.path()+"/dismiss", nil, &done); err != nil {
		return err
	}
	return admin.print(done, func() { say("Closed the reports about %s", c.ID) })
}
