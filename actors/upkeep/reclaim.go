package upkeep

import (
	"fmt"
	"time"

	"beacon/persistence/store"
)

const (
	// Space is reclaimed once a quarter as much has been deleted as is kept, and at least reclaimBytes.
	reclaimBytes = 4 << 20
	// Less than that waits for reclaimAfter, unless the disk is full.
	reclaimAfter = time.Hour
	retryAfter   = 10 * time.Second
)

// reclaim frees the space of what was deleted or replaced, when that is worth a compaction. It also does so once after a start,
// since the last run may have ended between the two.
func (u *Upkeep) reclaim() error {
	full := u.core.Full()
	due := u.reclaimed.IsZero() || u.deleted >= max(reclaimBytes, u.kept()/4) || u.deleted > 0 && (full || time.Since(u.reclaimed) > reclaimAfter)
	if !due && !u.core.Store.Bloated() || time.Since(u.failed) < retryAfter {
		return nil
	}
	deleted := u.deleted
	if full {
		deleted = store.Everything
	}
	if err := u.core.Store.Reclaim(deleted); err != nil {
		u.failed = time.Now()
		return fmt.Errorf("cannot reclaim space: %w", err)
	}
	u.deleted, u.reclaimed = 0, time.Now()
	return nil
}
