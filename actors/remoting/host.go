package remoting

import (
	"cmp"

	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/replica"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Host is one epoch of the leader, as its followers may use it. Its functions answer each request exactly once.
type Host struct {
	Term        *replica.Term
	Limits      map[string]int
	Submit      func(s *wave.Submit, bytes int)
	Change      func(c *round.Change, bytes int)
	RateLimited func(entityID string)
}

// Serve ends every session, and takes new ones for an epoch unless that is nil.
func (n *Node) Serve(host *Host) { n.root.Send(n.desk, host) }

// horizon returns the index that a follower must wait for before it answers, and sees that it need not wait long.
func (h *Host) horizon() uint64 {
	h.Term.Announce()
	return h.Term.Applied()
}

func (h *Host) appendSettled(dst []byte, s *wave.Submit, err error) []byte {
	switch {
	case err != nil:
		return append(dst, 0)
	case hasRepeat(s):
		return appendResults(store.AppendNumbers(dst, h.horizon()), s)
	}
	return appendResults(append(dst, 0), s)
}

// conclude answers a change. After an epoch's end an actor may still be writing to its steps, so those stay here.
func (h *Host) conclude(route []round.Stop, verdict error, answer func(error, func([]byte) []byte)) {
	if protocol.CodeOf(verdict) == protocol.Unavailable {
		route = nil
	}
	go func() {
		steps, err := encodeSteps(route)
		index := h.horizon()
		answer(cmp.Or(err, verdict), func(dst []byte) []byte { return append(store.AppendNumbers(dst, index), steps...) })
	}()
}
