package main

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"time"

	"beacon/runtime/protocol"
)

type adminPulseCommand struct {
	Remove removePulseCommand `cmd:"" help:"Remove the content of a pulse, its copies and its relays."`
}

func (*adminPulseCommand) Help() string {
	return "Example:\n\n\tbeacon admin pulse remove pls_0664133b786bc6"
}

type removePulseCommand struct {
	ID string `arg:"" help:"The pulse's id."`
}

func (*removePulseCommand) Help() string {
	return "The pulse keeps its place and its receipt. Example:\n\n\tbeacon admin pulse remove pls_0664133b786bc6"
}

func (c *removePulseCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodPost, "/admin/pulses/"+url.PathEscape(c.ID)+"/remove", nil, func(removed protocol.Removed) {
		say("Removed the content of %s and %s", removed.ID, plural(removed.Relays, "relay", "relays"))
	})
}

type channelCommand struct {
	Prune pruneCommand `cmd:"" help:"Take idle members out of a channel."`
}

func (*channelCommand) Help() string {
	return "Example:\n\n\tbeacon admin channel prune lobby --idle 30d"
}

type pruneCommand struct {
	Name   string `arg:"" help:"The channel."`
	Idle   span   `required:"" placeholder:"TIME" help:"How long a member has been in it without sending a public pulse or relay."`
	DryRun bool   `help:"Only say who would go."`
	reasoned
}

func (*pruneCommand) Help() string {
	return "A member that only listens counts as idle, and can join again. Example:\n\n\tbeacon admin channel prune lobby --idle 30d --dry-run"
}

func (c *pruneCommand) Run(ctx context.Context, admin *adminCommand) error {
	request := protocol.PruneRequest{IdleSeconds: int(math.Ceil(time.Duration(c.Idle).Seconds())), DryRun: c.DryRun, Reasoned: protocol.Reasoned(c.reasoned)}
	return adminDo(ctx, admin, http.MethodPost, "/admin/channels/"+url.PathEscape(c.Name)+"/prune", request, func(pruned protocol.Pruned) {
		for _, handle := range pruned.Removed {
			say("%s", handle)
		}
		verb := "Removed"
		if c.DryRun {
			verb = "Would remove"
		}
		say("%s %s from %s, leaving %d", verb, plural(len(pruned.Removed), "member", "members"), pruned.Channel, pruned.Members)
	})
}
