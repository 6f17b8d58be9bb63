package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
)

type hiveSessionCommand struct {
	Prompt   []string   `arg:"" help:"What the session is about."`
	Resolver hivePubkey `placeholder:"PUBKEY" help:"The bee that settles it. Default: yours."`
	Deadline span       `default:"2m" help:"How long bees have to make offers."`
	Quorum   int        `default:"1" help:"The fewest offers that will do."`
	Kind     string     `default:"general" help:"A word for the kind of session."`
	Pool     float64    `placeholder:"JELLY" help:"What the settlement may propose to pay out. Nothing here pays it."`
	Payout   string     `default:"split" enum:"split,winner" help:"split among all who offer, or to one winner."`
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
