package main

import (
	"context"
	"errors"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
	"beacon/runtime/protocol"
)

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
		if p.Body, err = readText(ctx, c.File, 1<<20); err != nil {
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
