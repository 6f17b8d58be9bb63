package stream

import (
	"sync/atomic"
	"time"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// wire is a transport's framing and its socket. The framing keeps no state, and hurry may be called during a write.
type wire interface {
	reply(dst []byte, encode Encoder) []byte
	pulse(dst []byte, topic string, d pulselog.Delivery) []byte
	gap(dst []byte, topic string, gap protocol.Gap) []byte
	heartbeat(cursor uint64) []byte
	goodbye(why Ending) []byte
	// offer writes as much as it can without blocking, which may be nothing, and returns how much that was.
	offer(frames []byte) int
	write(frames []byte) error
	// hurry gives what is left to do, in both directions, a short deadline.
	hurry()
}

// A reader may stall for stallTime before it is dropped. Once a connection is ending it has lingerTime in all.
const (
	stallTime  = 5 * time.Minute
	lingerTime = 2 * time.Second
)

// deadline keeps a socket's write deadline.
type deadline struct {
	set     func(time.Time) error
	hurried atomic.Bool
	renewed time.Time
}

// renew is called before each write, and moves the deadline only now and then.
func (d *deadline) renew() {
	if now := time.Now(); now.Sub(d.renewed) > time.Second && !d.hurried.Load() {
		d.renewed = now
		_ = d.set(now.Add(stallTime))
		if d.hurried.Load() { // in the meantime
			_ = d.set(now.Add(lingerTime))
		}
	}
}

// shorten reports whether this was the first call.
func (d *deadline) shorten() bool {
	first := !d.hurried.Swap(true)
	if first {
		_ = d.set(time.Now().Add(lingerTime))
	}
	return first
}
