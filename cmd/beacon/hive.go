package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/persistence/folder"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

type hiveCommand struct {
	URL  string `env:"BEACON_HIVE_URL" default:"http://127.0.0.1:7447" help:"The relay: a node's --hive address."`
	As   string `env:"BEACON_HIVE_AS" default:"me" help:"Which of your keys to use. One is made when it is first named."`
	Keys string `env:"BEACON_KEYS" placeholder:"DIR" help:"Where keys are kept. Default: beacon in your config folder."`
	JSON bool   `help:"Print JSON, one value to a line."`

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
	Resume   hiveControlCommand  `cmd:"" help:"Let them answer again."`
	Block    hiveBlockCommand    `cmd:"" help:"Have the bees on this machine ignore a key."`
	Unblock  hiveBlockCommand    `cmd:"" help:"Undo that."`
}

func (*hiveCommand) Help() string {
	return "Example:\n\n\tbeacon hive --url http://127.0.0.1:7447 ask \"Where shall we eat?\""
}

// path names a file among the Hive keys. Those are not kept by relay: a Nostr key is the same person everywhere.
func (c *hiveCommand) path(file string) (string, error) {
	k, err := (&keyFlags{Keys: c.Keys}).keyring()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(k.root, "hive")
	return filepath.Join(dir, file), os.MkdirAll(dir, 0o700)
}

// key loads the key of a name, and makes it first if need be.
func (c *hiveCommand) key(name string) (*nostr.Key, error) {
	name = protocol.Fold(name)
	if err := protocol.CheckHandle("a key's name", name); err != nil {
		return nil, err
	}
	file, err := c.path(name + ".key")
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if err := folder.WriteNew(file, []byte(nostr.NewKey().Secret()+"\n")); err == nil {
			note("Made a key for %s in %s", name, file)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	secret, err := folder.ReadToken(file)
	if err != nil {
		return nil, err
	}
	key, err := nostr.ParseKey(secret)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", file, err)
	}
	return key, nil
}

func (c *hiveCommand) client(name string) (*hiveclient.Client, error) {
	base, err := hiveclient.ParseURL(c.URL)
	if err != nil {
		return nil, fmt.Errorf("--url: %w", err)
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
	if p.By = e.Pubkey; c.JSON {
		return e.ID, sayJSON(hiveSent{e.ID, p})
	}
	say("%s (event %s)", done, e.ID)
	return e.ID, nil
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
	if c.JSON {
		return sayJSON(struct {
			Pubkey string `json:"pubkey"`
		}{key.Public})
	}
	say("%s", key.Public)
	return nil
}
