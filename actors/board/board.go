// Package board owns all that changes on the board. There is an actor for each account, one for each room, and one for
// the commons: what belongs to the board as a whole.
//
// A command becomes a turn, which visits the owner of each record that it needs: the account of the key that signed,
// then whoever the operation concerns, then the commons to pay, and the account again to remember the result. A
// refusal anywhere undoes every visit, so allowance, content and the answer to a retry commit together or not at all.
package board

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

const accountKind, roomKind, commonsKind = "board-account", "board-room", "board-commons"

var commonsName = system.Name{Kind: commonsKind}

// Kinds describes the board's actors.
func Kinds() []round.Kind {
	return []round.Kind{
		{Name: accountKind, Idle: 10 * time.Second, Steps: []any{new(Decide)}, Wake: func(env *round.Env, id string) actor.Actor {
			return &account{shelf{env: env}, id}
		}},
		{Name: roomKind, Idle: 10 * time.Second, Steps: []any{new(Moderate)}, Wake: func(env *round.Env, name string) actor.Actor {
			return &room{shelf{env: env}, name}
		}},
		{Name: commonsKind, Steps: []any{new(Fix), new(Count)}, Wake: func(env *round.Env, _ string) actor.Actor {
			return &commons{shelf: shelf{env: env}}
		}},
	}
}

// Decide is the step for a command that writes.
type Decide struct {
	board.Envelope `json:"envelope"` // settled, so its Canonical may differ from it
	Values         board.Values
	// Invalid is what was wrong with its values. The protocol has that wait until the caller has been checked.
	Invalid  *protocol.Error `json:",omitzero"`
	Service  string
	Source   string // the signer's fingerprint, or the account of an address
	Operator bool   `json:",omitzero"` // it comes from whoever runs the node

	// A post gets a stub, of which the gateway makes its receipt. Any other command gets its whole result.
	Result    []byte `json:",omitzero"`
	Duplicate bool   `json:",omitzero"`
}

// Change returns the change that takes the step.
func (d *Decide) Change() *round.Change {
	return new(round.Change).Then(system.Name{Kind: accountKind, Key: d.Source}, d)
}

// Moderate is the step that hides or restores a post.
type Moderate struct {
	board.Moderation
	Place board.Place
}

// Change returns the change that takes the step, given the post's room.
func (m *Moderate) Change(room string) *round.Change {
	return new(round.Change).Then(system.Name{Kind: roomKind, Key: room}, m)
}

// Fix is the step that gives the board its service id, unless it has one.
type Fix struct{ Service string }

// Change returns the change that takes the step.
func (f *Fix) Change() *round.Change { return new(round.Change).Then(commonsName, f) }

// Count is the step that adds to a day's visits.
type Count struct {
	Day    int64
	Visits map[string]board.Visits
}

// Change returns the change that takes the step.
func (c *Count) Change() *round.Change { return new(round.Change).Then(commonsName, c) }
