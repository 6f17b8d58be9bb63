package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

type hiveCommand struct {
	URL string `env:"BEACON_HIVE_URL" default:"http://127.0.0.1:7447" help:"The relay: a node's --hive address."`
	As  string `env:"BEACON_HIVE_AS" default:"me" help:"Which of your keys to use. One is made when it is first named."`
	keysFlag
	jsonFlag

	Key      hiveKeyCommand      `cmd:"" help:"Print your public key."`
	Ask      hiveAskCommand      `cmd:"" help:"Put an intent to the bees."`
	Feed     hiveFeedCommand     `cmd:"" help:"Print what is addressed to you, newest first."`
	React    hiveReactCommand    `cmd:"" help:"Rate a result."`
	Session  hiveSessionCommand  `cmd:"" help:"Open a session, which bees make offers to and a resolver settles."`
	Protocol hiveProtocolCommand `cmd:"" help:"Publish or withdraw a protocol."`
	Report   hiveReportCommand   `cmd:"" help:"Report a key."`
	Propose  hiveProposeCommand  `cmd:"" help:"Put a question to a vote."`
	Vote     hiveVoteCommand     `cmd:"" help:"Vote on a proposal."`
	Show     hiveShowCommand     `cmd:"" help:"Print one of the relay's folds as JSON."`
	Bee      hiveBeeCommand      `cmd:"" help:"Run a bee."`
	Pause    hiveControlCommand  `cmd:"" help:"Stop your bees from answering."`
	Resume   hiveControlCommand  `cmd:"" help:"Let your bees answer again."`
	Block    hiveBlockCommand    `cmd:"" help:"Have the bees on this machine ignore a key."`
	Unblock  hiveBlockCommand    `cmd:"" help:"Have the bees on this machine heed a key again."`
}

func (*hiveCommand) Help() string {
	return "Example:\n\n\tbeacon hive --url http://127.0.0.1:7447 ask \"Where shall we eat?\""
}

// path names a file among the Hive keys. Those are not kept by relay: a Nostr key is the same person everywhere.
func (c *hiveCommand) path(file string) (string, error) {
	dir, err := c.keyFolder("hive")
	return filepath.Join(dir, file), err
}

// key loads the key of a name, and makes it first if need be.
func (c *hiveCommand) key(name string) (*nostr.Key, error) {
	name = protocol.Fold(name)
	if err := protocol.CheckHandle("a key's name", name); err != nil {
		return nil, misuse{err}
	}
	file, err := c.path(name + ".key")
	if err != nil {
		return nil, err
	}
	if made, err := createKey(file, []byte(nostr.NewKey().Secret()+"\n")); err != nil {
		return nil, err
	} else if made {
		note("Made a key for %s in %s", name, file)
	}
	return parseFile(file, func(text []byte) (*nostr.Key, error) {
		return nostr.ParseKey(strings.TrimSpace(string(protocol.TrimBOM(text))))
	})
}

func (c *hiveCommand) client(name string) (*hiveclient.Client, error) {
	base, err := hiveclient.ParseURL(c.URL)
	if err != nil {
		return nil, misuse{fmt.Errorf("--url: %w", err)}
	}
	key, err := c.key(name)
	return &hiveclient.Client{Key: key, Base: base}, err
}

// ProvideClient is how kong gives a command's Run the member's client.
func (c *hiveCommand) ProvideClient() (*hiveclient.Client, error) { return c.client(c.As) }

// hiveSent is what --json prints for a message.
type hiveSent struct {
	EventID string `json:"event_id"`
	hive.Payload
}

// send publishes a message, and says what was done.
func (c *hiveCommand) send(ctx context.Context, relay *hiveclient.Client, p hive.Payload, done string) error {
	_, err := c.sendAt(ctx, relay, time.Now().Unix(), p, done)
	return err
}

// sendAt holds the message to the relay's rules first, so a dangerous protocol never leaves this machine.
func (c *hiveCommand) sendAt(ctx context.Context, relay *hiveclient.Client, date int64, p hive.Payload, done string) (id string, _ error) {
	e, err := relay.Sign(date, p)
	if err == nil {
		_, err = hive.Read(e)
	}
	if refusal, refused := errors.AsType[*protocol.Error](err); refused {
		reason, _ := nostr.Explain(refusal)
		return "", errors.New(reason)
	}
	if err == nil {
		err = relay.Publish(ctx, e)
	}
	if err != nil {
		return "", err
	}
	p.By = e.Pubkey
	return e.ID, c.print(hiveSent{e.ID, p}, func() { say("%s (event %s)", done, e.ID) })
}

// hivePubkey is a public key as an argument.
type hivePubkey string

func (k *hivePubkey) UnmarshalText(text []byte) error {
	key, err := nostr.ParsePubkey(string(text))
	if *k = hivePubkey(key); err != nil {
		return errors.New("a public key is 64 hex digits")
	}
	return nil
}

type hiveKeyCommand struct{}

func (hiveKeyCommand) Help() string { return "Example:\n\n\tbeacon hive key --as bee" }

func (hiveKeyCommand) Run(c *hiveCommand) error {
	key, err := c.key(c.As)
	if err != nil {
		return err
	}
	return c.print(struct {
		Pubkey string `json:"pubkey"`
	}{key.Public}, func() { say("%s", key.Public) })
}
