package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// A snapshot is taken after this much, or this long, which bounds what a start applies again.
	snapshotBytes = 64 << 20
	snapshotEvery = time.Minute
	// logAge is how long an entry is kept, within LogBytes.
	logAge = time.Hour
)

// mark is how far the log had got at some time. Its bytes count from this start.
type mark struct {
	index uint64
	bytes int64
	at    time.Time
}

// compact takes snapshots, and cuts the log to LogBytes and logAge.
func (r *Replica) compact(node *raft.Raft, taken mark) {
	marks := r.survey(taken)
	for cut := marks[0].index; r.pause(250 * time.Millisecond); {
		now := mark{r.Applied(), r.machine.bytes.Load(), time.Now()}
		if now.index > marks[len(marks)-1].index {
			marks = append(marks, now)
		}
		// The newest stretch stays whatever its size, for a follower that is only a moment behind.
		for len(marks) > 2 && now.bytes-marks[0].bytes > r.LogBytes || len(marks) > 1 && now.at.Sub(marks[1].at) > logAge {
			marks = marks[1:]
		}
		keep := marks[0].index
		if r.pinned.Load() > 0 {
			keep = cut
		}
		stale := now.at.Sub(taken.at) > snapshotEvery && (now.index > taken.index || keep > cut)
		if !stale && now.bytes-taken.bytes <= min(snapshotBytes, r.LogBytes/4) {
			continue
		}
		config := node.ReloadableConfig()
		config.TrailingLogs = max(node.LastIndex(), keep) - keep
		if errors.Join(node.ReloadConfig(config), node.Snapshot().Error()) == nil { // else in the middle of a batch or a copy
			taken, cut = now, keep
		}
	}
}

// survey returns marks for the entries that were in the log before this start.
func (r *Replica) survey(start mark) []mark {
	marks := []mark{start}
	for at, entry := start, new(raft.Log); -at.bytes <= r.LogBytes && r.ctx.Err() == nil && r.log.Log.GetLog(at.index, entry) == nil; {
		if at = (mark{at.index - 1, at.bytes - int64(len(entry.Data)), entry.AppendedAt}); len(marks) == 1 || at.index%64 == 0 {
			marks = append(marks, at)
		} else {
			marks[len(marks)-1] = at
		}
	}
	slices.Reverse(marks)
	return marks
}
