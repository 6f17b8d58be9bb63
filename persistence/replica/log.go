package replica

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"beacon/persistence/raftlog"
	"beacon/persistence/store"
	"beacon/runtime/system"
)

// The keys of the stable store: raft's own, and the id of the cluster that the node is in.
var termKey, clusterKey = []byte("CurrentTerm"), []byte("Cluster")

// logStore is what raft keeps on disk: its entries, its votes and its snapshot.
type logStore struct {
	*raftlog.Log
	raftlog.Votes
	raft.SnapshotStore

	machine  *machine
	leading  func() bool
	newest   [64]atomic.Pointer[raft.Log] // by index, since raft reads each entry back to send or apply it
	snapshot atomic.Pointer[raft.Log]     // stands for the entry that the snapshot ends at
}

const logFileBytes = 16 << 20

func openLog(dir string, m *machine, leading func() bool) (*logStore, error) {
	files, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	l := &logStore{Votes: raftlog.Votes(dir), SnapshotStore: files, machine: m, leading: leading}
	if l.Log, err = raftlog.Open(dir, logFileBytes); err != nil {
		return nil, err
	}
	taken, unlisted := files.List()
	position, unread := store.Read(m.store, (*store.View).Position)
	if err = cmp.Or(unlisted, unread); err != nil || len(taken) == 0 {
		return l, err
	}
	if position < taken[0].Index {
		return nil, fmt.Errorf("the data beside it has got to entry %d, and the log goes on from %d; "+
			"empty the whole data folder, and the node will get a copy from the others", position, taken[0].Index)
	}
	m.applied.Set(taken[0].Index)
	return l, l.settle(taken[0].Index, taken[0].Term)
}

// StoreLogs lets a leader sync its entries while its followers do. Raft counts the leader's copy from this call on, so
// the transport holds back every answer, given or got, until that copy is real.
func (l *logStore) StoreLogs(entries []*raft.Log) (err error) {
	if l.leading() {
		err = l.StoreAhead(entries)
		system.Go(func() { _ = l.sync() })
	} else {
		err = l.Log.StoreLogs(entries)
	}
	if err != nil {
		return l.fail(err)
	}
	for _, entry := range entries {
		l.newest[entry.Index%uint64(len(l.newest))].Store(entry)
	}
	return nil
}

func (l *logStore) sync() error { return l.fail(l.Sync()) }

func (l *logStore) fail(err error) error {
	if err != nil {
		l.machine.failed(fmt.Errorf("cannot write the cluster's log: %w", err))
	}
	return err
}

// DeleteRange implements raft.LogStore.
func (l *logStore) DeleteRange(from, to uint64) error {
	for i := range l.newest {
		if cached := l.newest[i].Load(); cached != nil && from <= cached.Index && cached.Index <= to {
			l.newest[i].CompareAndSwap(cached, nil)
		}
	}
	return l.fail(l.Log.DeleteRange(from, to))
}

// GetLog also answers for the snapshot's last entry. Raft matches that only while it is the last of all, and would
// otherwise refuse a repeated append for ever. The stand-in is never sent, since the entry before it is missing.
func (l *logStore) GetLog(index uint64, log *raft.Log) error {
	if cached := l.newest[index%uint64(len(l.newest))].Load(); cached != nil && cached.Index == index {
		*log = *cached
		return nil
	}
	err := l.Log.GetLog(index, log)
	if last := l.snapshot.Load(); errors.Is(err, raft.ErrLogNotFound) && last != nil && last.Index == index {
		*log, err = *last, nil
	}
	return err
}

// settle drops the entries up to a snapshot if they do not lead to it. Raft would keep some, which may never have been
// committed, and send them to others.
func (l *logStore) settle(index, term uint64) error {
	l.snapshot.Store(&raft.Log{Index: index, Term: term, Type: raft.LogNoop})
	var last raft.Log
	if l.Log.GetLog(index, &last) == nil && last.Term == term {
		return nil
	}
	return l.DeleteRange(0, index)
}

// found starts a cluster from a snapshot, so that the others get the founder's data as any new node would.
func (l *logStore) found(members []raft.Server, link raft.Transport) error {
	const index, term = 2, 1 // so that an entry is missing before it
	l.machine.applied.Set(index)
	sink, err := l.Create(raft.SnapshotVersionMax, index, term, raft.Configuration{Servers: members}, index, link)
	if err != nil {
		return err
	}
	return cmp.Or(sink.Close(), l.SetUint64(termKey, term))
}

// Create lets a snapshot exist, this node's or the leader's, only once the store durably has what it stands for.
func (l *logStore) Create(version raft.SnapshotVersion, index, term uint64, members raft.Configuration, since uint64, link raft.Transport) (raft.SnapshotSink, error) {
	applied := l.machine.applied.Value()
	if applied < index {
		return nil, errors.New("the snapshot's data has not arrived")
	}
	if err := cmp.Or(l.machine.store.SetPosition(applied), l.machine.store.Sync()); err != nil {
		l.machine.failed(err) // a second try could succeed without having written anything
		return nil, err
	}
	sink, err := l.SnapshotStore.Create(version, index, term, members, since, link)
	return settling{sink, func() error { return l.settle(index, term) }}, err
}

type settling struct {
	raft.SnapshotSink
	settle func() error
}

func (s settling) Close() error {
	if err := s.SnapshotSink.Close(); err != nil {
		return err
	}
	return s.settle()
}
