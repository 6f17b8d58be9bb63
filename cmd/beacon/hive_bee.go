package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gofrs/flock"

	"beacon/gateway/bee"
	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

type hiveBeeCommand struct {
	Engine  string       `required:"" placeholder:"CMD" help:"A program that reads a prompt on standard input and prints an answer. No shell runs it."`
	Name    string       `default:"bee" help:"The bee's name, and its key's."`
	Owner   hivePubkey   `placeholder:"PUBKEY" help:"Who may pause it, and whose intents it always answers. Default: you."`
	Topics  string       `placeholder:"WORDS" help:"Answer others only if the intent has one of these keywords, or a protocol matches it."`
	Block   []hivePubkey `placeholder:"PUBKEY" help:"Ignore this key, as well as those given to the block command."`
	Elect   int          `default:"3" help:"How many bees answer an intent, besides its asker's own."`
	PerTick int          `default:"3" help:"The most runs of the engine in a tick. The rest wait."`
	PerDay  int          `default:"200" help:"The most answers in a day; and as many offers, and settlements."`
	Tick    span         `default:"1s" help:"How often to look for work."`
	Timeout span         `default:"2m" help:"How long the engine may take."`
}

func (*hiveBeeCommand) Help() string {
	return "Example:\n\n\tbeacon hive bee --engine \"python3 answer.py\""
}

func (c *hiveBeeCommand) Validate() error {
	if c.Name = protocol.Fold(c.Name); c.Elect < 0 || c.PerTick < 1 || c.PerDay < 1 || c.Tick == 0 || c.Timeout == 0 {
		return errors.New("--per-tick, --per-day, --tick and --timeout must be above 0, and --elect 0 or more")
	}
	return nil
}

func (c *hiveBeeCommand) Run(ctx context.Context, h *hiveCommand) error {
	config, err := c.config(h)
	if err != nil {
		return err
	}
	relay, err := h.client(c.Name)
	if err != nil {
		return err
	}
	if config.Owner == relay.Key.Public {
		return misuse{errors.New("a bee needs a key other than its owner's; give it another --name")}
	}
	// The memory is for one community, which its relay's key names at any address.
	about, err := hiveclient.Get[hive.Information](ctx, relay, "/")
	if err == nil && !nostr.IsKey(about.Self) {
		err = fmt.Errorf("%s is not a Hive relay; use the node's --hive address", relay.Base)
	}
	if err != nil {
		return err
	}
	if config.Memory, err = h.path(c.Name + "." + about.Self[:16] + ".json"); err != nil {
		return err
	}
	lock := flock.New(config.Memory+".lock", flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(err, fmt.Errorf("a bee named %q is running already; give this one another --name", c.Name))
	}
	defer lock.Close()
	note("Starting %q, whose key is %s and whose owner is %s", c.Name, relay.Key.Public, config.Owner)
	return bee.Run(ctx, relay, config)
}

func (c *hiveBeeCommand) config(h *hiveCommand) (config bee.Config, err error) {
	config = bee.Config{
		Name: c.Name, Owner: string(c.Owner), Topics: c.Topics, Elect: c.Elect, PerTick: c.PerTick, PerDay: c.PerDay, Tick: time.Duration(c.Tick),
		Engine: bee.Engine{Timeout: time.Duration(c.Timeout), Stderr: inertLines{}},
		Warn:   func(err error) { note("beacon: %v", err) },
		Report: func(deed bee.Deed) {
			if !h.JSON || sayJSON(deed) != nil {
				say("Sent a %s (event %s)", deed.Type, deed.Event)
			}
		},
		Blocked: func() (map[string]bool, error) {
			blocked, _, err := h.blocklist()
			for _, key := range c.Block {
				blocked[string(key)] = true
			}
			return blocked, err
		},
	}
	if config.Engine.Command, err = bee.ParseCommand(c.Engine); err != nil {
		return config, misuse{fmt.Errorf("--engine: %w", err)}
	}
	if c.Owner == "" {
		owner, err := h.key(h.As)
		if err != nil {
			return config, err
		}
		config.Owner, config.OwnerName = owner.Public, h.As
	}
	_, err = config.Blocked()
	return config, err
}

// inertLines passes on an engine's standard error, which may repeat others' text.
type inertLines struct{}

func (inertLines) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		note("engine: %s", strings.TrimRight(line, "\r\n"))
	}
	return len(p), nil
}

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
	return "Examples:\n\n\tbeacon hive pause\n\tbeacon hive resume"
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
