package wave

import (
	"slices"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

const (
	maxSlab   = 100
	usualHead = 256
)

// slabs let the pulses of a wave share allocations, which in a batch cost more than the rules do.
type slabs struct {
	expected int // pulses to a slab
	records  []pulselog.Record
	outcomes []pulselog.Outcome
	heads    []byte
}

func take[T any](slab *[]T, size int) *T {
	if len(*slab) == 0 {
		*slab = make([]T, size)
	}
	taken := &(*slab)[0]
	*slab = (*slab)[1:]
	return taken
}

func (s *slabs) head(l *leg, signal *protocol.Signal) []byte {
	if cap(s.heads) < usualHead {
		s.heads = make([]byte, 0, usualHead*s.expected)
	}
	head := l.AppendHead(s.heads, signal)
	s.heads = head[len(head):]
	return slices.Clip(head)
}
