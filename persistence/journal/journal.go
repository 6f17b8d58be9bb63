// Package journal owns the order of commits. It takes batches without blocking, and lets all that are waiting share
// one sync: there is no timer, so a lone batch goes at once and a busy node batches by itself.
package journal

import (
	"sync"
	"time"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
)

// Storage is the boundary that durability rests on. *store.Store is the real one.
type Storage interface {
	// Commit returns nil only once all the writes are synced.
	Commit(head store.Head, writes []store.Write) error
}

// Batch is what one round decided, all or nothing. Several batches joined are again a Batch.
type Batch struct {
	store.Head
	Records []*pulselog.Record // in seq order
	Writes  []store.Write

	// Entities and Beacons are the snapshots among Writes, for those who follow the journal.
	Entities []*catalog.Entity
	Beacons  []*protocol.Beacon
	Traffic  metrics.Traffic

	// Jump is on a batch with nothing but a Head, and says that the data is being replaced by another node's. Whoever
	// follows the journal has missed batches.
	Jump bool
}

// Empty reports whether there is nothing to store, as when a round only refused things.
func (b *Batch) Empty() bool { return len(b.Records)+len(b.Writes) == 0 }

// Join appends a later batch.
func (b *Batch) Join(next *Batch) {
	b.Head = next.Head
	b.Records = append(b.Records, next.Records...)
	b.Writes = append(b.Writes, next.Writes...)
	b.Entities = append(b.Entities, next.Entities...)
	b.Beacons = append(b.Beacons, next.Beacons...)
	b.Traffic.Add(next.Traffic)
}

// Commit stores a batch.
func (b *Batch) Commit(to Storage) error {
	return to.Commit(b.Head, append(pulselog.Pack(b.Records), b.Writes...))
}

// Journal commits for one epoch. After a failure or Close it takes nothing more.
type Journal struct {
	commit    func(*Batch) error
	committed func(*Batch, time.Duration)
	failed    func(error)
	wake      chan struct{}
	done      chan struct{}

	mu      sync.Mutex
	waiting *Batch
	closed  bool
}

// Start begins a journal. It calls commit with each group, even an empty one, and then committed with how long that took.
func Start(commit func(*Batch) error, committed func(*Batch, time.Duration), failed func(error)) *Journal {
	j := &Journal{commit: commit, committed: committed, failed: failed, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go j.run()
	return j
}

// Append takes over a batch, and returns at once.
func (j *Journal) Append(b *Batch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.closed:
	case j.waiting != nil:
		j.waiting.Join(b)
	default:
		j.waiting = b
		j.wake <- struct{}{}
	}
}

// Close drops what is waiting, and returns when the commit in progress has ended.
func (j *Journal) Close() {
	j.mu.Lock()
	if !j.closed {
		j.closed, j.waiting = true, nil
		close(j.wake)
	}
	j.mu.Unlock()
	<-j.done
}

func (j *Journal) run() {
	defer close(j.done)
	for range j.wake {
		j.mu.Lock()
		group := j.waiting
		j.waiting = nil
		j.mu.Unlock()
		if group == nil {
			return
		}
		start := time.Now()
		if err := j.commit(group); err != nil {
			j.failed(err)
			return
		}
		j.committed(group, time.Since(start))
	}
}
