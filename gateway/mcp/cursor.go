package mcp

import (
	"fmt"
	"strconv"
	"sync"

	"beacon/persistence/folder"
)

// A cursor is how far an inbox has been read. It is in a file too, since a host starts a new server for each session.
type cursor struct {
	file string
	mu   sync.Mutex
	seq  *uint64 // nil if the inbox has never been read
}

func loadCursor(file string) *cursor {
	c := &cursor{file: file}
	word, _ := folder.ReadToken(file)
	if seq, err := strconv.ParseUint(word, 10, 64); err == nil {
		c.seq = &seq
	}
	return c
}

func (c *cursor) at() *uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seq
}

func (c *cursor) move(seq uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seq == nil || *c.seq != seq {
		c.seq = &seq
		_ = folder.Replace(c.file, fmt.Appendln(nil, seq)) // keys in a folder that cannot be written still serve
	}
}
