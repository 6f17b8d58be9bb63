package main

import (
	"context"
	"net/http"
	"net/url"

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
	return "The node must run with --board. Example:\n\n\tbeacon admin board reports"
}

type boardReportsCommand struct{ pageFlags }

func (*boardReportsCommand) Help() string { return "Example:\n\n\tbeacon admin board reports -n 20" }

func (c *boardReportsCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodGet, "/admin/board/reports"+c.page().Query(), nil, func(page board.Reports) {
		rows := [][]string{{"MESSAGE", "ROOM", "REPORTED", "BY", "REASON", "TEXT"}}
		for _, r := range page.Reports {
			rows = append(rows, []string{
				r.MessageID, r.Message.Room, unixTime(r.CreatedAt), clip(r.Reporter, 13), clip(r.Reason, 40), clip(r.Message.Text, 60),
			})
		}
		sayList(rows)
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
	return adminDo(ctx, admin, http.MethodGet, c.path(), nil, sayMessage)
}

type boardVerdictCommand struct {
	boardMessage
	Reason string `required:"" placeholder:"TEXT" help:"Why. A tombstone shows it to everyone who could read the message."`
}

func (*boardVerdictCommand) Help() string {
	return "Hiding also empties the message's pulse, for good. Examples:\n\n\tbeacon admin board hide ID --reason spam\n\tbeacon admin board restore ID --reason 'not spam'"
}

func (c *boardVerdictCommand) Run(ctx context.Context, k *kong.Context, admin *adminCommand) error {
	verdict, did := board.Moderation{MessageID: c.ID, Reason: c.Reason, Hide: k.Selected().Name == "hide"}, "Restored"
	if verdict.Hide {
		did = "Hid"
	}
	return adminDo(ctx, admin, http.MethodPost, "/admin/board/moderate", verdict, func(board.Result) { say("%s %s", did, c.ID) })
}

type boardDismissCommand struct{ boardMessage }

func (*boardDismissCommand) Help() string { return "Example:\n\n\tbeacon admin board dismiss ID" }

func (c *boardDismissCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodPost, c.path()+"/dismiss", nil, func(board.Result) {
		say("Closed the reports about %s", c.ID)
	})
}
