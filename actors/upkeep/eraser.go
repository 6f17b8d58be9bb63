package upkeep

import (
	"context"
	"encoding/binary"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/core"
	"beacon/actors/round"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// An erasure is worked out from a view, on any node. It commits only if no other has since that view, so that a block
// is never written back after it was deleted, and two removals from one block both hold.

// Erase is the step that lets an erasure commit.
type Erase struct{ Seen uint64 }

var (
	eraserName = system.Name{Kind: "eraser"}
	eraserKind = round.Kind{Name: eraserName.Kind, Steps: []any{Erase{}}, Wake: func(env *round.Env, _ string) actor.Actor { return &eraser{env: env} }}

	errOvertaken = protocol.Retry("another erasure came first")
)

// eraser is the actor that counts erasures.
type eraser struct {
	env   *round.Env
	count uint64
}

func (e *eraser) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		e.count = system.Must(store.Read(e.env.Store, erasures))
	case *round.Change:
		e.env.Pass(m, e.erase(m))
	}
}

func (e *eraser) erase(c *round.Change) error {
	if c.Step().(Erase).Seen != e.count {
		return errOvertaken
	}
	e.count++
	c.Write(store.Write{Key: store.NewKey(store.Erasures), Value: binary.AppendUvarint(nil, e.count)})
	return nil
}

func erasures(view *store.View) (count uint64, err error) {
	_, err = view.Get(store.NewKey(store.Erasures), func(value []byte) error {
		f := store.Fields{Rest: value}
		count = f.Number()
		return f.Err
	})
	return count, err
}

// erase commits the writes that plan makes from a view, and returns how many erasures there had been before.
func (u *Upkeep) erase(ctx context.Context, plan func(*store.View) ([]store.Write, error)) (seen uint64, err error) {
	writes, err := store.Read(u.core.Store, func(view *store.View) (_ []store.Write, err error) {
		if seen, err = erasures(view); err != nil {
			return nil, err
		}
		return plan(view)
	})
	if err != nil {
		return 0, err
	}
	change := new(round.Change).Then(eraserName, Erase{seen})
	change.Write(writes...)
	return seen, u.core.Change(ctx, change, 0, core.Essential)
}
