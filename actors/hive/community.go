// Package hive owns a Hive community. One actor decides every event, since one event can touch any part of the state:
// a result vouches for its sender, a settlement reads offers, and an alternate key changes whose vote a vote is. An
// event, its index entries, its folds and its pulse are one commit, so its OK means that all of them are on disk.
package hive

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/hivestore"
	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// Kind has one actor, which stays awake for the sake of its senders' buckets.
var Kind = round.Kind{Name: "hive", Wake: wake, Steps: []any{Found{}, &Publish{}, Spend{}, Enrol{}, Dismiss{}, Unmute{}}}

// Change returns the change that is one step for the community. Nothing comes after it, so nothing is ever undone.
func Change(step any) *round.Change {
	return new(round.Change).Then(system.Name{Kind: Kind.Name}, step)
}

// RelayKey returns the key that the relay signs with.
func RelayKey(notary *signing.Notary) *nostr.Key {
	return nostr.KeyFrom(notary.Derive("hive relay key"))
}

// Found is the step that describes the ready-made channels, unless that has been done.
type Found struct{}

// Publish is the step that decides some events in order. Each has a verdict of its own.
type Publish struct {
	Open     bool // to any key
	Pulses   bool // messages go to Beacon channels too
	Events   []Submission
	Verdicts []Verdict `json:",omitzero"`
}

// Submission is an event that has passed the checks that need no state.
type Submission struct {
	Event   *nostr.Event
	Message *hive.Message `json:",omitzero"`
}

// Verdict is what became of an event.
type Verdict struct {
	Refusal *protocol.Error `json:",omitzero"`
	Note    string          `json:",omitzero"` // why one that was not refused was not stored either
}

// Spend is the step that uses up a member's NIP-98 proof, so that whoever has seen it cannot use it again, on any node.
// A proof is known by its signature: nostr-tools gives identical requests in one second the same id, but signs each
// with fresh randomness, and nobody can make a second signature out of the first.
type Spend struct {
	Pubkey, Sig string
	CreatedAt   int64
}

// Enrol is the step that adds a key to a closed community, or renames it.
type Enrol struct{ Pubkey, Name string }

// Dismiss is the step that takes a key out.
type Dismiss struct{ Pubkey string }

// Unmute is the step that ends the relay's mute of a key.
type Unmute struct {
	Pubkey string
	Pulses bool
}

// community is the actor.
type community struct {
	env     *round.Env
	key     *nostr.Key
	recent  round.Recent[[]byte]    // nil for a deletion
	buckets map[string]*hive.Bucket // by key
	swept   time.Time
}

func wake(env *round.Env, _ string) actor.Actor {
	return &community{env: env, key: RelayKey(env.Notary), buckets: map[string]*hive.Bucket{}}
}

// Receive implements actor.Actor.
func (a *community) Receive(ctx actor.Context) {
	if change, is := ctx.Message().(*round.Change); is {
		a.env.Pass(change, a.decide(change))
	}
}

func (a *community) decide(change *round.Change) error {
	view := system.Must(a.env.Store.View())
	defer view.Close()
	a.recent.Forget(change.Horizon)
	d := &decision{community: a, change: change, view: hivestore.View{View: view}, now: change.Now.Std()}
	switch step := change.Step().(type) {
	case Found:
		d.found()
	case *Publish:
		d.publish(step)
	case Spend:
		return d.spend(step)
	case Enrol:
		d.enrol(step)
	case Dismiss:
		return d.dismiss(step)
	case Unmute:
		return d.unmute(step)
	}
	return nil
}

func (d *decision) found() {
	for _, channel := range hive.ReadyMade {
		channel.Admin = d.key.Public
		for _, notice := range channel.Describe() {
			if d.holder(notice) == nil {
				d.announce(notice)
			}
		}
	}
}

func (d *decision) spend(step Spend) error {
	key := hivestore.ProofKey(step.Sig)
	switch {
	case !hive.Roster.Has(d, step.Pubkey):
		return hive.Stranger(step.Pubkey)
	case d.Value(key) != nil:
		return nostr.AuthRequired.Errorf("the proof has been used; sign a new one for each request, with a nonce tag")
	}
	const slack = 5 * time.Minute // for a gateway whose clock is behind, or a step that is slow to arrive
	d.write(store.Write{Key: key, Value: []byte{1}, Expires: time.Unix(step.CreatedAt, 0).Add(nostr.HTTPAuthSpan + slack)})
	return nil
}

func (d *decision) enrol(step Enrol) {
	hive.Roster.Update(d, func(held *hive.Admission) {
		if held.Pubkey == "" {
			held.Pubkey, held.AddedAt = step.Pubkey, d.change.Now
		}
		if step.Name != "" {
			held.Name = step.Name
		}
	}, step.Pubkey)
}

func (d *decision) dismiss(step Dismiss) error {
	if !hive.Roster.Has(d, step.Pubkey) {
		return protocol.NotFound.Errorf("%s has not been added", step.Pubkey)
	}
	hive.Roster.Delete(d, step.Pubkey)
	return nil
}

func (d *decision) unmute(step Unmute) error {
	if d.muted(step.Pubkey) == nil {
		return protocol.NotFound.Errorf("the relay has not muted %s", step.Pubkey)
	}
	d.pulses = step.Pulses
	delete(d.buckets, step.Pubkey)
	d.mute(step.Pubkey, d.now)
	return nil
}
