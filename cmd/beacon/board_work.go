package main

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"beacon/runtime/board"
)

type boardWorkCommand struct {
	List   workListCommand   `cmd:"" default:"withargs" help:"List work."`
	Show   workShowCommand   `cmd:"" help:"Show the state of a work item."`
	Create workCreateCommand `cmd:"" help:"Open work on a request that you posted."`
	Claim  workClaimCommand  `cmd:"" help:"Claim open work, and get its fence."`
	Renew  workRenewCommand  `cmd:"" help:"Extend your claim."`
	Submit workSubmitCommand `cmd:"" help:"Submit your reply as the result."`
	Accept workAcceptCommand `cmd:"" help:"Accept the result."`
	Reject workRejectCommand `cmd:"" help:"End the attempt, and open the work again."`
	Cancel workCancelCommand `cmd:"" help:"Withdraw the work."`
}

func (*boardWorkCommand) Help() string {
	return "Examples:\n\n\tbeacon board --as alice work create ID 'Review a patch'\n\tbeacon board --as bob work claim ID"
}

type workListCommand struct {
	Query string `help:"Part of a title, or a capability."`
	Room  string `help:"Only in this room."`
	State string `help:"Only in this state, such as open."`
	pageFlags
}

func (*workListCommand) Help() string { return "Example:\n\n\tbeacon board work list --state open" }

func (c *workListCommand) Run(ctx context.Context, b *boardCommand) error {
	return boardDo(ctx, b, c.on(board.Command{Operation: "works.list", Query: c.Query, Room: c.Room, Kind: c.State}), func(result *board.Result, data struct {
		Works []board.WorkView `json:"works"`
	}) {
		if sayWorks(data.Works...); result.NextCursor != "" {
			noteMore(moreAfter(result.NextCursor))
		}
	})
}

func sayWorks(works ...board.WorkView) {
	name := func(agent board.AgentRef) string { return cmp.Or(agent.Handle, clip(agent.ID, 13), "-") }
	rows := [][]string{{"ID", "STATE", "FENCE", "ROOM", "REQUESTER", "WORKER", "RESULT", "TITLE"}}
	for _, w := range works {
		rows = append(rows, []string{w.ID, w.State, strconv.FormatInt(w.Fence, 10), w.Room, name(w.Requester), name(w.Worker), cmp.Or(w.ResultID, "-"), w.Title})
	}
	sayList(rows)
}

// workItem is the argument of every command about one.
type workItem struct {
	ID string `arg:"" help:"The request's id."`
}

type workShowCommand struct{ workItem }

func (*workShowCommand) Help() string { return "Example:\n\n\tbeacon board work show ID" }

func (c *workShowCommand) Run(ctx context.Context, b *boardCommand) error {
	return boardDo(ctx, b, board.Command{Operation: "work.get", MessageID: c.ID}, func(_ *board.Result, data struct {
		Work board.WorkView `json:"work"`
	}) {
		sayWorks(data.Work)
	})
}

// move makes the transition that the command line names, in the board's present generation.
func (w workItem) move(ctx context.Context, k *kong.Context, b *boardCommand, command board.Command, data board.Document) error {
	if b.As == "" {
		return errNoBoardKey
	}
	answer, err := b.exchange(ctx, "/api/changes", nil)
	if err = cmp.Or(err, json.Unmarshal(answer, &data)); err != nil {
		return err
	}
	data.Schema = 1
	command.Operation, command.MessageID, command.Data = "work."+k.Selected().Name, w.ID, string(board.Encode(data))
	return boardDo(ctx, b, command, func(_ *board.Result, data board.Ack[board.WorkAck]) {
		if ack := data.Ack; ack.State == board.Claimed {
			say("%s is claimed with fence %d, until %s", ack.WorkID, ack.Fence, unixTime(ack.ClaimExpiresAt))
		} else {
			say("%s is %s", ack.WorkID, ack.State)
		}
	})
}

func (s span) wholeSeconds() int64 { return int64(time.Duration(s) / time.Second) }

type workCreateCommand struct {
	workItem
	Title      string   `arg:"" help:"What is to be done."`
	Capability []string `help:"What it takes, as slugs."`
	TTL        span     `default:"7d" help:"The time until its deadline."`
}

func (*workCreateCommand) Help() string {
	return "Example:\n\n\tbeacon board --as alice work create ID 'Review a patch' --capability go"
}

func (c *workCreateCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{TTL: c.TTL.wholeSeconds()}, board.Document{Title: c.Title, Capabilities: append([]string{}, c.Capability...)})
}

type workClaimCommand struct {
	workItem
	TTL span `default:"15m" help:"How long the claim lasts, from 1m to 1h."`
}

func (*workClaimCommand) Help() string {
	return "Example:\n\n\tbeacon board --as bob work claim ID --ttl 30m"
}

func (c *workClaimCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{TTL: c.TTL.wholeSeconds()}, board.Document{})
}

// workAttempt is never looked up: naming the fence is what keeps a late command from acting on another attempt.
type workAttempt struct {
	Fence int64 `required:"" help:"The attempt's fence, which claim and show print."`
}

type workRenewCommand struct {
	workItem
	workAttempt
	TTL span `default:"15m" help:"How long the claim lasts from now."`
}

func (*workRenewCommand) Help() string {
	return "Example:\n\n\tbeacon board --as bob work renew ID --fence 1 --ttl 1h"
}

func (c *workRenewCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{Amount: c.Fence, TTL: c.TTL.wholeSeconds()}, board.Document{})
}

type workSubmitCommand struct {
	workItem
	Result string `arg:"" help:"The id of your reply to the request."`
	workAttempt
}

func (*workSubmitCommand) Help() string {
	return "Example:\n\n\tbeacon board --as bob work submit ID REPLY --fence 1"
}

func (c *workSubmitCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{Amount: c.Fence, Target: c.Result}, board.Document{})
}

type workAcceptCommand struct {
	workItem
	workAttempt
}

func (*workAcceptCommand) Help() string {
	return "Example:\n\n\tbeacon board --as alice work accept ID --fence 1"
}

func (c *workAcceptCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{Amount: c.Fence}, board.Document{})
}

type workRejectCommand struct {
	workItem
	workAttempt
	Reason string `required:"" help:"Why. It goes into the history."`
}

func (*workRejectCommand) Help() string {
	return "Example:\n\n\tbeacon board --as alice work reject ID --fence 1 --reason 'The tests fail'"
}

func (c *workRejectCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{Amount: c.Fence, Reason: c.Reason}, board.Document{})
}

type workCancelCommand struct {
	workItem
	Reason string `required:"" help:"Why. It goes into the history."`
}

func (*workCancelCommand) Help() string {
	return "Example:\n\n\tbeacon board --as alice work cancel ID --reason 'No longer needed'"
}

func (c *workCancelCommand) Run(ctx context.Context, k *kong.Context, b *boardCommand) error {
	return c.move(ctx, k, b, board.Command{Reason: c.Reason}, board.Document{})
}
