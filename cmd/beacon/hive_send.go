package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
	"beacon/runtime/protocol"
)

type hiveSessionCommand struct {
	Prompt   []string   `arg:"" help:"What the session is about."`
	Resolver hivePubkey `placeholder:"PUBKEY" help:"The bee that settles it. Default: yours."`
	Deadline span       `default:"2m" help:"How long bees have to make offers."`
	Quorum   int        `default:"1" help:"The fewest offers that will do."`
	Kind     string     `default:"general" help:"A word for the kind of session."`
	Pool     float64    `placeholder:"JELLY" help:"What the settlement may propose to pay out. Nothing here pays it."`
	Payout   string     `default:"split" enum:"split,winner" aliases:"payout-mode" help:"split among all who offer, or to one winner."`
}

func (*hiveSessionCommand) Help() string {
	return "Example:\n\n\tbeacon hive session \"Name our club\" --deadline 30s --quorum 2 --pool 10 --payout winner"
}

func (c *hiveSessionCommand) Validate() error {
	if c.Quorum < 1 || !(c.Pool >= 0 && c.Pool < 1e30) {
		return errors.New("--quorum is 1 or more, and --pool a number, 0 or more")
	}
	return nil
}

func (c *hiveSessionCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	if c.Resolver == "" {
		bees, err := ownBees(ctx, relay)
		if err != nil {
			return fmt.Errorf("%w, or name a --resolver", err)
		}
		c.Resolver = hivePubkey(bees[0].Pubkey)
	}
	p := hive.Payload{
		Type: hive.TypeSession, SessionID: hive.UUID(rand.Text()), Kind: c.Kind, Prompt: strings.Join(c.Prompt, " "), Deadline: hiveDeadline(c.Deadline),
		Quorum: c.Quorum, Resolver: string(c.Resolver), Pool: hive.AmountOf(c.Pool), PayoutMode: c.Payout,
	}
	return h.send(ctx, relay, p, "Opened session "+p.SessionID)
}

func hiveDeadline(in span) float64 { return float64(time.Now().Add(time.Duration(in)).Unix()) }

// ownBees returns at least one, with those that are not paused first.
func ownBees(ctx context.Context, relay *hiveclient.Client) ([]hive.Profile, error) {
	members, err := hiveclient.All[hive.Profile](ctx, relay, "/hive/members", nil)
	var working, paused []hive.Profile
	for _, member := range members {
		switch {
		case !member.IsBee || member.OwnerPubkey != relay.Key.Public:
		case member.Paused:
			paused = append(paused, member)
		default:
			working = append(working, member)
		}
	}
	if err == nil && len(working)+len(paused) == 0 {
		err = errors.New("no bee has named you as its owner; start one with: beacon hive bee --engine CMD")
	}
	return append(working, paused...), err
}

type hiveControlCommand struct {
	Bee string `arg:"" optional:"" help:"Its name or public key. Default: all of yours."`
}

func (*hiveControlCommand) Help() string {
	return "Example:\n\n\tbeacon hive pause\n\tbeacon hive resume"
}

func (c *hiveControlCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client, invoked *kong.Context) error {
	bees, err := ownBees(ctx, relay)
	if err != nil {
		return err
	}
	action, err := invoked.Selected().Name, fmt.Errorf("you own no bee %.80q", c.Bee)
	for _, bee := range bees {
		if c.Bee == "" || strings.EqualFold(c.Bee, bee.Name) || strings.EqualFold(c.Bee, bee.Pubkey) {
			// The last order may have come from a machine whose clock is ahead.
			p := hive.Payload{Type: hive.TypeControl, Action: action, Bee: bee.Pubkey}
			if _, err = h.sendAt(ctx, relay, max(time.Now().Unix(), bee.ControlAt), p, "Told "+bee.Name+" to "+action); err != nil {
				return err
			}
		}
	}
	return err
}

type hiveProtocolCommand struct {
	Name      string `arg:"" help:"Its name, which stays with the first key to use it."`
	File      string `arg:"" optional:"" help:"Its body in Markdown, or - for standard input."`
	Body      string `placeholder:"TEXT" help:"Its body, if there is no file."`
	Match     string `placeholder:"WORDS" help:"The keywords of the intents that it is for, with commas between."`
	Tombstone bool   `help:"Withdraw it."`
}

func (*hiveProtocolCommand) Help() string {
	return "Example:\n\n\tbeacon hive protocol dinner --match eat,dinner --body \"Suggest one place, and say why.\""
}

func (c *hiveProtocolCommand) Validate() error {
	if c.Tombstone && c.File+c.Body+c.Match != "" || !c.Tombstone && (c.Match == "" || (c.File == "") == (c.Body == "")) {
		return errors.New("give --match with either a file or --body, or else only --tombstone")
	}
	return nil
}

func (c *hiveProtocolCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) (err error) {
	p := hive.Payload{Type: hive.TypeProtocol, Name: protocol.Fold(c.Name), Match: c.Match, Body: c.Body, Tombstone: c.Tombstone}
	if c.File != "" {
		if p.Body, err = readProtocol(ctx, c.File); err != nil {
			return err
		}
	}
	// Two versions of one second are ordered by their ids, so this one is dated after the last.
	last, err := hiveclient.Get[hive.Protocol](ctx, relay, hiveclient.Path("/hive/protocols", p.Name))
	done := "Published " + p.Name
	if c.Tombstone {
		if done = "Withdrew " + p.Name; err != nil {
			return err
		}
	}
	date := time.Now().Unix()
	if last.By == relay.Key.Public {
		date = max(date, last.CreatedAt+1)
	}
	_, err = h.sendAt(ctx, relay, date, p, done)
	return err
}

func readProtocol(ctx context.Context, file string) (_ string, err error) {
	input := os.Stdin
	if file != "-" {
		if input, err = os.Open(file); err != nil {
			return "", err
		}
		defer input.Close()
	}
	const most = 1 << 20
	text, err := io.ReadAll(io.LimitReader(interruptible(ctx, input), most))
	if err == nil && len(text) == most {
		err = fmt.Errorf("%s is too long for a protocol's body", file)
	} else if err == nil && (!utf8.Valid(text) || strings.Contains(string(text), "\x00")) {
		err = fmt.Errorf("%s is not UTF-8; save it as that", file)
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(protocol.TrimBOM(text)))), err
}

type hiveReportCommand struct {
	Subject hivePubkey `arg:"" help:"The public key."`
	Reason  string     `placeholder:"TEXT" help:"Why."`
}

func (*hiveReportCommand) Help() string {
	return "Three reports a day count.\n\nExample:\n\n\tbeacon hive report 9a1b…07 --reason spam"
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

func (*hiveVoteCommand) Help() string { return "Example:\n\n\tbeacon hive vote 0c9d…4f yes" }

func (c *hiveVoteCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	return h.send(ctx, relay, hive.Payload{Type: hive.TypeVote, ProposalID: c.Proposal, Choice: c.Choice}, "Voted")
}
