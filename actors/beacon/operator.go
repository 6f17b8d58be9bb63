package beacon

import (
	"slices"

	"beacon/actors/round"
	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

func (a *Actor) setStatus(c *round.Change, step SetStatus) error {
	next := a.profile.Snapshot
	if next.Status == step.Status {
		return nil
	}
	next.Status = step.Status
	return a.operate(c, next, lineage.StatusChange, step.Reason, map[string]string{"status": next.Status})
}

func (a *Actor) evict(c *round.Change, step Evict) error {
	next := a.profile.Snapshot
	i := slices.Index(next.Channels, step.Channel)
	if i < 0 {
		return nil
	}
	next.Channels = slices.Concat(next.Channels[:i], next.Channels[i+1:])
	return a.operate(c, next, lineage.Eviction, step.Reason, map[string][]string{"channels": next.Channels})
}

func (a *Actor) operate(c *round.Change, next protocol.Snapshot, kind string, reason *string, changes any) (err error) {
	cause := lineage.Cause{Actor: lineage.Operator, ChangeKind: kind, Reason: reason}
	if cause.Changes, err = canon.Of(changes); err == nil {
		_, err = a.revise(c, next, cause)
	}
	return err
}
