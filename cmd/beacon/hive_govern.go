package main

import (
	"context"
	"crypto/rand"
	"strings"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
)

type hiveReportCommand struct {
	Subject hivePubkey `arg:"" help:"The public key."`
	Reason  string     `placeholder:"TEXT" help:"Why."`
}

func (*hiveReportCommand) Help() string {
	return "Three reports a day count. Example:\n\n\tbeacon hive report PUBKEY --reason spam"
}

func (c *hiveReportCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	return h.send(ctx, relay, hive.Payload{Type: hive.TypeReport, Subject: string(c.Subject), Reason: c.Reason, At: hiveNow()}, "Reported")
}

type hiveProposeCommand struct {
	Text     []string `arg:"" help:"The question."`
	Deadline span     `default:"7d" help:"How long members have to vote."`
}

func (*hiveProposeCommand) Help() string {
	return "Example:\n\n\tbeacon hive propose \"Meet on Fridays\" --deadline 2d"
}

func (c *hiveProposeCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	p := hive.Payload{Type: hive.TypeProposal, ProposalID: hive.UUID(rand.Text()), Text: strings.Join(c.Text, " "), Deadline: hiveDeadline(c.Deadline)}
	return h.send(ctx, relay, p, "Made proposal "+p.ProposalID)
}

type hiveVoteCommand struct {
	Proposal string `arg:"" help:"Its id."`
	Choice   string `arg:"" help:"Such as yes or no. A later vote replaces this one."`
}

func (*hiveVoteCommand) Help() string { return "Example:\n\n\tbeacon hive vote ID yes" }

func (c *hiveVoteCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	return h.send(ctx, relay, hive.Payload{Type: hive.TypeVote, ProposalID: c.Proposal, Choice: c.Choice}, "Voted")
}
