// Package raftlog owns the files of a cluster's log, as a raft.LogStore. An append is one write and one sync, into
// blocks that the file has already, so the file system has nothing of its own to sync.
package raftlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"beacon/persistence/folder"
)

// Log is a run of entries with no hole. Its start is cut by whole files, so Open may find some of the deleted again.
type Log struct {
	dir       string
	fileBytes int64

	writing sync.Mutex // held by whatever changes the files, which readers need not wait for
	buffer  []byte
	broken  error
	ahead   atomic.Bool // the last append is not yet synced

	mu       sync.RWMutex
	segments []*segment // oldest first, and none empty
	first    uint64
}

// Open reads the log in dir, less an append that a crash cut short. A file is full at about fileBytes.
func Open(dir string, fileBytes int64) (*Log, error) {
	l := &Log{dir: dir, fileBytes: fileBytes}
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) != extension })
	for i := 0; i < len(entries) && err == nil; i++ {
		var s *segment
		switch s, err = readSegment(filepath.Join(dir, entries[i].Name())); {
		case err != nil:
		case i > 0 && (len(l.segments) < i || s.base != l.last()+1):
			err = errors.Join(fmt.Errorf("the file before %s is damaged", entries[i].Name()), s.file.Close())
		case len(s.ends) == 0 && i == len(entries)-1:
			err = l.remove(s)
		default:
			l.segments = append(l.segments, s)
		}
	}
	if err == nil && len(l.segments) > 0 {
		l.first = l.segments[0].base
		err = l.tail().cut(len(l.tail().ends)) // so that no part of a torn append comes back to life
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close closes the files.
func (l *Log) Close() error {
	err := l.Sync()
	for _, s := range l.segments {
		err = errors.Join(err, s.file.Close())
	}
	return err
}

func (l *Log) tail() *segment { return l.segments[len(l.segments)-1] }

func (l *Log) last() uint64 {
	if len(l.segments) == 0 {
		return 0
	}
	return l.tail().next() - 1
}

// FirstIndex implements raft.LogStore.
func (l *Log) FirstIndex() (uint64, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.first, nil
}

// LastIndex implements raft.LogStore.
func (l *Log) LastIndex() (uint64, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.last(), nil
}

// GetLog implements raft.LogStore.
func (l *Log) GetLog(index uint64, entry *raft.Log) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if index == 0 || index < l.first || index > l.last() {
		return raft.ErrLogNotFound
	}
	return l.segments[sort.Search(len(l.segments), func(i int) bool { return l.segments[i].next() > index })].read(index, entry)
}

// StoreLog implements raft.LogStore.
func (l *Log) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

// StoreLogs implements raft.LogStore: the entries are synced when it returns.
func (l *Log) StoreLogs(entries []*raft.Log) error { return l.append(entries, true) }

// StoreAhead is StoreLogs without the sync. Nobody may rely on the entries until Sync has returned.
func (l *Log) StoreAhead(entries []*raft.Log) error { return l.append(entries, false) }

// Sync finishes a StoreAhead, and costs nothing if there was none.
func (l *Log) Sync() error {
	if !l.ahead.Load() {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.catchUp()
}

// catchUp remembers a failure for good, since a later sync could succeed without having written what this one did not.
func (l *Log) catchUp() error {
	if l.broken == nil && l.ahead.Load() {
		l.broken = syncData(l.tail().file)
		l.ahead.Store(l.broken != nil)
	}
	return l.broken
}

func (l *Log) append(entries []*raft.Log, synced bool) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.catchUp(); err != nil {
		return err
	}
	if last := l.last(); last != 0 && entries[0].Index != last+1 {
		return fmt.Errorf("entry %d does not follow %d", entries[0].Index, last)
	}
	l.ahead.Store(!synced)
	if l.broken = l.store(entries); l.broken == nil && synced {
		l.broken = syncData(l.tail().file)
	}
	return l.broken
}

func (l *Log) store(entries []*raft.Log) (err error) {
	var s *segment
	fresh := len(l.segments) == 0 || l.tail().end() >= l.fileBytes
	if !fresh {
		s = l.tail()
	} else if s, err = createSegment(l.dir, entries[0].Index); err != nil {
		return err
	}
	ends := s.ends
	l.buffer = l.buffer[:0]
	for _, entry := range entries {
		l.buffer = appendRecord(l.buffer, entry)
		ends = append(ends, s.end()+int64(len(l.buffer)))
	}
	if err := s.write(l.buffer); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.ends = ends; fresh {
		l.segments = append(l.segments, s)
	}
	if l.first == 0 {
		l.first = s.base
	}
	return nil
}

// DeleteRange implements raft.LogStore, for a range that reaches one end of the log.
func (l *Log) DeleteRange(from, to uint64) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.catchUp(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// Files go one at a time and from the outside in, so a crash leaves no hole.
	for from <= l.first && len(l.segments) > 0 && l.segments[0].next() <= to+1 {
		if err := l.remove(l.segments[0]); err != nil {
			return err
		}
		l.segments = l.segments[1:]
	}
	switch {
	case len(l.segments) == 0:
		l.first = 0
	case from <= l.first:
		l.first = max(l.first, to+1)
	case to < l.last():
		return fmt.Errorf("entries %d to %d are in the middle of the log", from, to)
	case from <= l.last():
		for ; l.tail().base >= from; l.segments = l.segments[:len(l.segments)-1] {
			if err := l.remove(l.tail()); err != nil {
				return err
			}
		}
		return l.tail().cut(int(from - l.tail().base))
	}
	return nil
}

func (l *Log) remove(s *segment) error {
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()), folder.SyncNames(l.dir))
}
