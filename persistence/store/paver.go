package store

import (
	"os"
	"path/filepath"
	"sync"
)

// Badger appends to sparse files through memory maps, which makes a sync do work that could have been done before it.
// The paver goes ahead of Badger and does that work beside the commits. It stores nothing into the files, so it cannot
// harm them: if any of its calls fails, commits are only slower.
//
// In the write-ahead log, Linux would read ahead in pages of half a megabyte or more, and write a whole one for each
// sync: a thousand times what a small commit holds. So that file gets small pages, with their disk blocks. The value log
// takes large writes, and only needs its pages made in advance.

const (
	// stretch is how much of the write-ahead log is paved at a time, and about how far ahead.
	stretch = 512 << 10
	// lead is how far ahead of the value log pages are made.
	lead = 3 << 20
)

// paver counts what commits add to the two logs. Its busy lock is held by the goroutine that does the work.
type paver struct {
	small, large int

	busy  sync.Mutex
	file  string
	paved int64
}

func (p *paver) note(s *Store, writes []Write) {
	const entryOverhead = 48
	small := 0
	for _, w := range writes {
		if small += len(w.Key) + entryOverhead; len(w.Value) < LargeValue {
			small += len(w.Value)
		} else {
			p.large += len(w.Value)
		}
	}
	if small < LargeValue/4 { // for a larger commit, paving would only double the work
		p.small += small
	}
	pave, warm := p.small >= stretch/8, p.large >= lead/3
	if !pave && !warm || s.room() < largestCompaction || !p.busy.TryLock() {
		return
	}
	if pave {
		p.small = 0
	}
	if warm {
		p.large = 0
	}
	go func() {
		defer p.busy.Unlock()
		if warm {
			warmValueLog(newest(s.dir, ".vlog"))
		}
		if pave {
			p.pave(newest(s.dir, ".mem"))
		}
	}()
}

// newest returns the file with the highest number, which is the one that Badger appends to.
func newest(dir, extension string) string {
	entries, _ := os.ReadDir(dir)
	last := ""
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == extension && len(name) >= len(last) {
			last = name
		}
	}
	return filepath.Join(dir, last)
}
