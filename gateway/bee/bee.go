// Package bee owns an agent on a member's own machine. It polls a relay, decides by the agent-side rules what to
// answer, and has an engine write the answers. What it has done is on disk before the relay hears of it, so a restart
// repeats no answer, and sends those that were waiting.
package bee

import (
	"context"
	"errors"
	"fmt"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
)

// Config is what its owner chose.
type Config struct {
	Name, Owner, OwnerName string
	Engine                 Engine
	Topics                 string // keywords; with none, every intent is relevant
	Elect                  int    // how many bees answer an intent, besides its beneficiary's own
	PerTick, PerDay        int
	Tick                   time.Duration
	Memory                 string                          // a file
	Blocked                func() (map[string]bool, error) // asked at each tick
	Report                 func(Deed)
	Warn                   func(error)
}

// Deed is a message that the relay has taken.
type Deed struct {
	Type  string `json:"type"`
	Event string `json:"event"`
}

type bee struct {
	Config
	relay  *hiveclient.Client
	memory *memory
	retry  map[string]time.Time // when a settlement may be tried again, by session
	gap    bool                 // it has said that it missed events

	// Of the current tick.
	blocked map[string]bool
	turns   int  // of the engine, that are left
	busy    bool // something is left for a later tick, whether or not there is news
}

// errLater ends a tick, and leaves the rest for the next.
var errLater = errors.New("later")

// Run works until ctx ends. Once it has joined, it outlasts any failure of the relay or the engine.
func Run(ctx context.Context, relay *hiveclient.Client, config Config) error {
	memory, err := recall(config.Memory)
	if err != nil {
		return err
	}
	b := &bee{Config: config, relay: relay, memory: memory, retry: map[string]time.Time{}, busy: true}
	if err := b.join(ctx); err != nil {
		return err
	}
	ticks := time.NewTicker(b.Tick)
	defer ticks.Stop()
	for said := ""; ; {
		err := b.tick(ctx)
		b.busy = b.busy || err != nil
		switch {
		case err == nil || errors.Is(err, errLater) || ctx.Err() != nil:
			said = ""
		case err.Error() != said:
			said = err.Error()
			b.Warn(fmt.Errorf("%w; trying again", err))
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (b *bee) self(ctx context.Context) (hive.Profile, error) {
	return hiveclient.Get[hive.Profile](ctx, b.relay, "/hive/members/"+b.relay.Key.Public)
}

func (b *bee) join(ctx context.Context) error {
	self, err := b.self(ctx)
	if err != nil || self.IsBee && self.OwnerPubkey == b.Owner {
		return err
	}
	e, err := b.relay.Sign(time.Now().Unix(), hive.Payload{Type: hive.TypeJoin, Name: b.Name, OwnerPubkey: b.Owner, OwnerName: b.OwnerName, IsBee: true})
	if err == nil {
		err = b.relay.Publish(ctx, e)
	}
	if err == nil {
		b.Report(Deed{hive.TypeJoin, e.ID})
	}
	return err
}

func (b *bee) tick(ctx context.Context) (err error) {
	if b.blocked, err = b.Blocked(); err != nil {
		return err
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	news, err := hiveclient.Get[hive.Bus](ctx, b.relay, fmt.Sprintf("/hive/bus?after=%d", b.memory.Cursor))
	if err != nil {
		return err
	}
	if news.Gap && !b.gap {
		b.Warn(errors.New("the relay's retention deleted events before this bee had read them"))
	}
	if b.gap = news.Gap; len(news.Events) == 0 && !b.busy {
		b.memory.Cursor = max(b.memory.Cursor, news.Next)
		return nil
	}
	// After the news, so that no intent is passed over for a pause that had ended before it came.
	self, err := b.self(ctx)
	if err != nil {
		return err
	}
	if b.turns, b.busy = b.PerTick, false; !self.Paused {
		if err := b.attend(ctx); err != nil {
			return err
		}
		if err := b.hear(ctx, news.Events); err != nil {
			return err
		}
	}
	if b.memory.Cursor = news.Next; len(news.Events) == 0 {
		return nil
	}
	return b.memory.save()
}

// think runs the engine. Its answer is "" if it had none, and is dropped if the bee was paused meanwhile.
func (b *bee) think(ctx context.Context, p *prompt) (answer string, usable bool) {
	b.turns--
	answer, err := b.Engine.run(ctx, p.String())
	if err != nil {
		if ctx.Err() == nil {
			b.Warn(err)
		}
		return "", false
	}
	self, _ := b.self(ctx) // if the relay is away, the answer waits in the outbox
	return answer, !self.Paused
}

// maxEvent leaves room under a relay's usual limit of 64 KiB.
const maxEvent = 60 << 10

// say sends a message by way of the outbox. It shortens the text, which is one of the payload's, until the event fits.
func (b *bee) say(ctx context.Context, p *hive.Payload, text *string) error {
	for {
		e, err := b.relay.Sign(time.Now().Unix(), *p)
		if err != nil {
			return err
		}
		if len(e.AppendJSON(nil)) <= maxEvent || len(*text) < 100 {
			b.memory.Outbox = append(b.memory.Outbox, letter{p.Type, e})
			break
		}
		*text = clip(*text, len(*text)*3/4)
	}
	if err := b.memory.save(); err != nil {
		return err
	}
	return b.flush(ctx)
}

func (b *bee) flush(ctx context.Context) error {
	for len(b.memory.Outbox) > 0 {
		next := b.memory.Outbox[0]
		err := b.relay.Publish(ctx, next.Event)
		switch refusal, refused := errors.AsType[*hiveclient.Refusal](err); {
		case err == nil:
			b.Report(Deed{next.Type, next.Event.ID})
		case refused && refusal.Final():
			b.Warn(fmt.Errorf("the relay refused a %s: %w", next.Type, err))
		default:
			return err
		}
		b.memory.Outbox = b.memory.Outbox[1:]
		if err := b.memory.save(); err != nil {
			return err
		}
	}
	return nil
}
