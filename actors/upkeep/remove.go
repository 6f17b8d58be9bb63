package upkeep

import (
	"cmp"
	"context"

	"beacon/actors/core"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Remove takes the content out of a pulse and the relays that descend from it, and returns how many those are.
func (u *Upkeep) Remove(ctx context.Context, seq uint64) (removed int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	writes, err := store.Read(u.core.Store, func(view *store.View) (writes []store.Write, err error) {
		target, err := pulselog.Find(view, seq)
		if target == nil {
			return nil, cmp.Or[error](err, protocol.NotFound.Errorf("there is no pulse %s", protocol.PulseID(seq)))
		}
		writes, removed, err = pulselog.Redact(view, target)
		return writes, err
	})
	if err != nil {
		return 0, err
	}
	u.recount()
	return removed, u.core.Write(ctx, writes, core.Essential)
}
