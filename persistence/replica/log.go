package replica

import (
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftbolt "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const logFile = "log.db"

// logStore is what raft keeps on disk.
type logStore struct {
	*raft.LogCache
	raft.StableStore
	Close     func() error
	snapshots snapshots
}

func openLog(dir string, m *machine) (*logStore, error) {
	files, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	taken, err := files.List()
	if err != nil {
		return nil, err
	}
	if len(taken) > 0 {
		m.applied.Set(taken[0].Index)
	}
	db, err := raftbolt.New(raftbolt.Options{
		Path: filepath.Join(dir, logFile), BoltOptions: &bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},
	})
	if err != nil {
		return nil, err
	}
	cache, err := raft.NewLogCache(128, db)
	return &logStore{cache, db, db.Close, snapshots{files, m}}, err
}

// IsMonotonic has raft drop the whole log when a snapshot arrives, where it would keep stale entries before a hole.
func (*logStore) IsMonotonic() bool { return true }

// found starts a cluster from a snapshot, so that the others get the founder's data as any new node would.
func (l *logStore) found(members []raft.Server, link raft.Transport) error {
	l.snapshots.machine.applied.Set(1)
	sink, err := l.snapshots.Create(raft.SnapshotVersionMax, 1, 1, raft.Configuration{Servers: members}, 1, link)
	if err != nil {
		return err
	}
	return errors.Join(l.SetUint64([]byte("CurrentTerm"), 1), sink.Close())
}

type snapshots struct {
	raft.SnapshotStore
	machine *machine
}

// Create lets a snapshot exist, this node's or the leader's, only once the store durably has what it stands for.
func (s snapshots) Create(version raft.SnapshotVersion, index, term uint64, members raft.Configuration, since uint64, link raft.Transport) (raft.SnapshotSink, error) {
	if s.machine.applied.Value() < index {
		return nil, errors.New("the snapshot's data has not arrived")
	}
	if err := s.machine.store.Sync(); err != nil {
		s.machine.failed(err) // a second try could succeed without having written anything
		return nil, err
	}
	return s.SnapshotStore.Create(version, index, term, members, since, link)
}

const (
	// A snapshot is taken after this much, or this long, which bounds what a start applies again.
	snapshotBytes = 64 << 20
	snapshotEvery = time.Minute
	// logAge is how long an entry is kept, within LogBytes. What was removed from the data lasts this long in the log.
	logAge = time.Hour
)

// mark is how far the log had got at some time.
type mark struct {
	index uint64
	bytes int64
	at    time.Time
}

// compact takes snapshots, and cuts the log to LogBytes and logAge.
func (r *Replica) compact(node *raft.Raft) {
	here := func() mark { return mark{r.Applied(), r.machine.bytes.Load(), time.Now()} }
	marks := []mark{here()}
	taken, cut := marks[0], marks[0].index
	for r.pause(250 * time.Millisecond) {
		now := here()
		if now.index > marks[len(marks)-1].index {
			marks = append(marks, now)
		}
		for len(marks) > 1 && (now.bytes-marks[0].bytes > r.LogBytes || now.at.Sub(marks[1].at) > logAge) {
			marks = marks[1:]
		}
		stale := now.at.Sub(taken.at) > snapshotEvery && (now.index > taken.index || marks[0].index > cut)
		if !stale && now.bytes-taken.bytes < min(snapshotBytes, r.LogBytes/4) {
			continue
		}
		config, keep := node.ReloadableConfig(), marks[0].index
		if r.pinned.Load() > 0 {
			keep = cut
		}
		config.TrailingLogs = max(node.LastIndex(), keep) - keep + trailingSlack
		if err := errors.Join(node.ReloadConfig(config), node.Snapshot().Error()); err != nil {
			slog.Debug("no snapshot was taken", "cause", err)
			continue
		}
		taken, cut = now, keep
	}
}

// trailingSlack keeps the entries that a follower in good health may still need.
const trailingSlack = 16
