package upkeep

import (
	"cmp"
	"context"
	"errors"

	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Remove takes the content out of a pulse and the relays that descend from it, and returns how many those are.
func (u *Upkeep) Remove(ctx context.Context, seq uint64) (removed int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for err = errOvertaken; errors.Is(err, errOvertaken) && ctx.Err() == nil; {
		_, err = u.erase(ctx, func(view *store.View) (writes []store.Write, err error) {
			target, err := pulselog.Find(view, seq)
			if target == nil {
				return nil, cmp.Or[error](err, protocol.NotFound.Errorf("there is no pulse %s", protocol.PulseID(seq)))
			}
			writes, removed, err = pulselog.Redact(view, target)
			return writes, err
		})
	}
	return removed, err
}
