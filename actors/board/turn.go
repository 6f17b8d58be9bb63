package board

import (
	"slices"

	"beacon/actors/round"
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/system"
)

// turn is a change on its way among the board's actors. One holds it at a time.
type turn struct {
	*Decide // nil unless it is for a command
	change  *round.Change
	at      board.Moment

	// caller.Account is a copy that the visits change, and that its actor stores at the end.
	caller  board.Caller
	before  board.Account
	retries []boardstore.Slot[[]byte]
	cost    int64
	post    *board.Post // that the commons is to number and publish
	files   []board.Blob
	data    any // of the result

	plan  []visit // the next is last
	added int     // of those, by the visit in progress
}

type visit struct {
	at system.Name
	do func(owner any) error
}

// then adds a visit after those that the present one has added, and before any that were waiting.
func then[A any](t *turn, at system.Name, do func(*A, *turn) error) {
	t.plan = slices.Insert(t.plan, len(t.plan)-t.added, visit{at, func(owner any) error { return do(owner.(*A), t) }})
	t.added++
}

func (t *turn) toAccount(id string, do func(*account, *turn) error) {
	then(t, system.Name{Kind: accountKind, Key: id}, do)
}

func (t *turn) toRoom(name string, do func(*room, *turn) error) {
	then(t, system.Name{Kind: roomKind, Key: name}, do)
}

func (t *turn) toCommons(do func(*commons, *turn) error) { then(t, commonsName, do) }

// advance makes the visits that are due at one actor, and routes the change to the next.
func (t *turn) advance(here system.Name, owner any) error {
	for len(t.plan) > 0 {
		next := t.plan[len(t.plan)-1]
		if next.at != here {
			t.change.Then(next.at, t)
			return nil
		}
		t.plan, t.added = t.plan[:len(t.plan)-1], 0
		if err := next.do(owner); err != nil {
			return err
		}
	}
	return nil
}

// signedCost is what a command costs that is stored whole.
func (t *turn) signedCost() int64 { return int64(len(t.Canonical)) + board.BaseCost }
