package bee

import (
	"context"
	"fmt"
	"slices"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/canon"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

const (
	// maxAge is how old an intent may be when a bee comes back to it.
	maxAge = time.Hour
	// maxProtocols is how many go to the engine with one intent.
	maxProtocols = 8
	// maxQuote is how much of an intent its result repeats.
	maxQuote = 4 << 10
)

// hear answers the intents among some events, and moves the cursor past each that it has dealt with.
func (b *bee) hear(ctx context.Context, events []hive.Arrival) error {
	for _, arrival := range events {
		if intent := b.intent(arrival); intent != nil {
			if err := b.consider(ctx, intent); err != nil {
				return err
			}
		}
		b.memory.Cursor = arrival.Seq
	}
	return nil
}

// intent checks the signature and provenance for itself, as every consumer must.
func (b *bee) intent(arrival hive.Arrival) *hive.Message {
	e, err := nostr.ParseEvent(arrival.Event)
	if err != nil || b.blocked[e.Pubkey] || time.Since(time.Unix(e.CreatedAt, 0)) > maxAge {
		return nil
	}
	m, err := hive.Read(e)
	if err != nil || m == nil || m.Type != hive.TypeIntent || b.blocked[m.Fields.For] || e.Verify() != nil {
		return nil
	}
	return m
}

func (b *bee) consider(ctx context.Context, m *hive.Message) error {
	intent, beneficiary := m.Fields.Intent, m.Fields.For
	mark := canon.Hash([]byte(beneficiary + hive.Normal(intent)))
	mark = mark[len(mark)-20:]
	if slices.Contains(b.memory.Answered, mark) {
		return nil
	}
	if b.turns == 0 {
		return errLater
	}
	protocols, err := b.matching(ctx, intent)
	if err != nil {
		return err
	}
	rivals, err := b.rivals(ctx)
	if err != nil {
		return err
	}
	self := hive.Candidate{Key: b.relay.Key.Public, Owner: b.Owner, Relevant: b.Topics == "" || len(protocols) > 0 || hive.Mentions(intent, b.Topics)}
	if !self.Elected(m.ID, beneficiary, rivals, b.Elect) || !b.spend(hive.TypeResult) {
		return nil
	}
	answer, usable := b.think(ctx, intentPrompt(b.Name, intent, protocols))
	if !usable {
		return ctx.Err()
	}
	b.memory.remember(mark)
	p := hive.Payload{Type: hive.TypeNeed, Intent: clip(intent, maxQuote), For: beneficiary}
	if answer != "" {
		p.Type, p.IntentEvent, p.Result, p.Engine, p.Sources, p.ProtocolsUsed = hive.TypeResult, m.ID, answer, b.Engine.name(), []string{}, []string{}
		for _, protocol := range protocols {
			p.ProtocolsUsed = append(p.ProtocolsUsed, protocol.Name)
		}
	}
	return b.say(ctx, &p, &p.Result)
}

func (b *bee) matching(ctx context.Context, text string) ([]hive.Protocol, error) {
	all, err := hiveclient.All[hive.Protocol](ctx, b.relay, "/hive/protocols", nil)
	all = slices.DeleteFunc(all, func(p hive.Protocol) bool {
		return b.blocked[p.By] || !hive.Mentions(text, p.Match) || hive.CheckBody(p.Body) != nil
	})
	return all[:min(len(all), maxProtocols)], err
}

// rivals are the bees that could be elected. Every bee must see the same, so the blocklist plays no part.
func (b *bee) rivals(ctx context.Context) (keys []string, _ error) {
	members, err := hiveclient.All[hive.Profile](ctx, b.relay, "/hive/members", nil)
	for _, member := range members {
		if member.IsBee && !member.Paused {
			keys = append(keys, member.Pubkey)
		}
	}
	return keys, err
}

// spend counts a run of the engine against the day's cap for a type of message, and reports whether it fits.
func (b *bee) spend(kind string) bool {
	if today := hive.Day(time.Now().Unix()); today != b.memory.Day {
		b.memory.Day, b.memory.Spent = today, map[string]int{}
	}
	if b.memory.Spent[kind] >= b.PerDay {
		return false
	}
	if b.memory.Spent[kind]++; b.memory.Spent[kind] == b.PerDay {
		b.Warn(fmt.Errorf("this is the last %s until midnight UTC: the cap is %d a day", kind, b.PerDay))
	}
	return true
}
