package replica

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/system"
)

// machine is raft's state machine: it commits each entry to the store.
type machine struct {
	store   *store.Store
	spread  func(*journal.Batch)
	failed  func(error)
	applied system.Watched[uint64]
	bytes   atomic.Int64 // of all the entries applied
	// own is the batch that this node has proposed, which it need not decode.
	own atomic.Pointer[proposal]

	mu      sync.Mutex // held by an entry, and by a copy
	partial []byte
	parts   uint64 // in partial
	broken  error
}

type proposal struct {
	term   uint64
	batch  *journal.Batch
	packed []store.Write
}

// errStale refuses a batch that was decided in one term and reached the log in another. Its actors had not seen what
// was committed in between.
var errStale = errors.New("the batch is from an earlier leadership")

// Apply implements raft.FSM.
func (m *machine) Apply(log *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken != nil || log.Index <= m.applied.Value() { // a copy has brought it
		return m.broken
	}
	m.bytes.Add(int64(len(log.Data)))
	var err error
	if log.Type == raft.LogCommand {
		err = m.apply(log)
	}
	if err != nil && !errors.Is(err, errStale) {
		m.broken = fmt.Errorf("cannot write to the data folder: %w", err)
		m.failed(m.broken)
		return m.broken
	}
	m.applied.Set(log.Index)
	return err
}

// StoreConfiguration implements raft.ConfigurationStore, so that applied counts these entries too.
func (m *machine) StoreConfiguration(index uint64, _ raft.Configuration) {
	m.Apply(&raft.Log{Index: index, Type: raft.LogConfiguration})
}

func (m *machine) apply(log *raft.Log) error {
	e, err := parseEntry(log.Data)
	switch {
	case err != nil:
		return err
	case e.term != log.Term || e.part != 0 && e.part != m.parts: // raft refuses a part during a hand-over
		m.partial, m.parts = nil, 0
		return errStale
	case e.part == 0:
		m.partial = e.body[:len(e.body):len(e.body)]
	default:
		m.partial = append(m.partial, e.body...)
	}
	if m.parts = e.part + 1; e.remain > 0 {
		return nil
	}
	body := m.partial
	if m.partial, m.parts = nil, 0; len(body) == 0 {
		return nil
	}
	// A leader's versions are its rounds' numbers. Another node's only have to rise.
	p := m.own.Load()
	if p == nil || p.term != e.term {
		p = new(proposal)
		if p.batch, p.packed, err = parseBatch(body); err != nil {
			return err
		}
		p.batch.Version = m.store.Head().Version + 1
	}
	if err := m.store.Commit(p.batch.Head, append(p.packed, p.batch.Writes...)); err != nil {
		return err
	}
	m.spread(p.batch)
	return nil
}

// Snapshot implements raft.FSM. A snapshot is only an index, up to which the store is synced.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	if !m.mu.TryLock() {
		return nil, errors.New("a copy is arriving")
	}
	defer m.mu.Unlock()
	if m.partial != nil {
		return nil, errors.New("a batch is half applied")
	}
	return nothing{}, m.broken
}

// Restore implements raft.FSM. The data has come ahead of the snapshot, as a copy.
func (*machine) Restore(io.ReadCloser) error { return nil }

type nothing struct{}

func (nothing) Persist(raft.SnapshotSink) error { return nil }
func (nothing) Release()                        {}
