package lab

import (
	"bytes"
	"fmt"
	"time"

	"github.com/gorilla/websocket"

	"beacon/bench/load"
	"beacon/runtime/protocol"
)

// numberTag and a pulse's number mark the pulses of a sender that has outbound steps. Those can relay a pulse and then
// drop it, and the answer to a dropped pulse has no id to know its relays by.
const numberTag = "lab:"

// A listener reads the inboxes of one entity's beacons.
type listener struct {
	*load.Socket
	arrivals []arrival
	tagged   map[uint64]int // pulses' numbers, by the seq of their root
}

// An arrival is one pulse or relay in one inbox.
type arrival struct {
	root               uint64
	at                 time.Duration
	beacon, from, hops int32
}

func (d *driver) listen(entity int) (*listener, error) {
	socket, err := d.dial(d.ctx, entity, d.stir)
	if err != nil {
		return nil, err
	}
	first, end := entity*d.share, min((entity+1)*d.share, len(d.Names))
	for beacon := first; beacon < end; beacon++ {
		socket.Queue(websocket.TextMessage, fmt.Appendf(nil, `{"op":"subscribe","beacon":%q,"inbox":true}`, d.name(beacon)))
	}
	err = socket.Flush()
	for beacon := first; beacon < end && err == nil; beacon++ {
		var reply []byte
		if reply, err = socket.Next(); err == nil && !bytes.HasPrefix(reply, []byte(`{"type":"subscribed"`)) {
			err = load.Refusal(reply)
		}
	}
	return &listener{Socket: socket, tagged: map[uint64]int{}}, socket.Ready(err)
}

// receive reads until a pong. It shares cores with the node, so it scans each delivery's head and decodes nothing.
// The names that it looks for cannot occur inside a string, where their quotes would be escaped.
func (l *listener) receive(d *driver) error {
	inbox, from := []byte(`{"type":"pulse","topic":"inbox:`+d.prefix), []byte(`,"from_handle":"`+d.prefix)
	seq, hops, tag, root := []byte(`,"seq":`), []byte(`,"hops":`), []byte(`,"tags":["`+numberTag), []byte(`,"root_id":"`)
	for {
		message, err := l.Next()
		if err != nil || bytes.HasPrefix(message, []byte(`{"type":"pong"`)) {
			return err
		}
		a := arrival{at: time.Since(d.start)}
		beacon, rest := numberAfter(message, inbox)
		original, rest := numberAfter(rest, seq)
		sender, head := numberAfter(rest, from)
		count, rest := numberAfter(head, hops)
		if rest == nil || max(beacon, sender) >= uint64(len(d.Names)) {
			return fmt.Errorf("the node sent what is no part of the run: %.300s", message)
		}
		a.root, a.beacon, a.from, a.hops = original, int32(beacon), int32(sender), int32(count)
		if id, relay := bytes.CutPrefix(rest, root); relay {
			id, _, _ = bytes.Cut(id, []byte(`"`))
			a.root, _ = protocol.PulseSeq(string(id))
		}
		if number, found := numberAfter(head[:len(head)-len(rest)], tag); found != nil {
			l.tagged[a.root] = int(number)
		}
		if l.arrivals = append(l.arrivals, a); d.received.Add(1) > MaxDeliveries {
			return errDeliveries
		}
	}
}

// numberAfter returns the digits that follow a mark, and the text after them, which is nil if there is no such mark.
func numberAfter(text, mark []byte) (number uint64, rest []byte) {
	_, rest, _ = bytes.Cut(text, mark)
	for ; len(rest) > 0 && rest[0] >= '0' && rest[0] <= '9'; rest = rest[1:] {
		number = 10*number + uint64(rest[0]-'0')
	}
	return number, rest
}
