package core

import (
	"beacon/runtime/protocol"
)

// Need says whether a request may use the space that a full node keeps free.
type Need bool

// Logging in, operating the node and freeing space are essential.
const (
	Ordinary  Need = false
	Essential Need = true
)

// Floor is the free space below which nothing at all is written: Badger would die of a full disk.
const Floor = 2 << 20

var errFull = &protocol.Error{
	Code:    protocol.StorageFull,
	Message: "the node's disk is nearly full, so it takes no writes; reading goes on",
	Hint:    "It resumes by itself when there is more space than --min-free. The operator can free some with --retain-bytes.",
}

// Free returns the bytes left on the disk.
func (c *Core) Free() int64 { return c.free.Load() }

// Full reports whether the disk has too little space for an ordinary write.
func (c *Core) Full() bool { return c.Free()-2*c.cost(1, 0) < c.KeptFree() }

// KeptFree is the space that ordinary writes leave: MinFree, unless Badger is about to need more.
func (c *Core) KeptFree() int64 { return max(c.MinFree, Floor, c.compaction.Load()) }

// measure keeps the last figure if the file system gives none.
func (c *Core) measure() {
	const ample = 1 << 30 // for any compaction
	free, err := c.DiskFree()
	if err != nil {
		return
	}
	var needed int64
	if free < ample {
		needed = c.Store.CompactionRoom()
	}
	c.free.Store(free)
	c.compaction.Store(needed)
}
