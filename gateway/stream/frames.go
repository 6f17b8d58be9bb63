package stream

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// appendHeader begins a final, unmasked frame (RFC 6455, section 5.2).
func appendHeader(dst []byte, opcode byte, length int) []byte {
	const final = 0x80
	switch {
	case length < 126:
		return append(dst, final|opcode, byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, final|opcode, 126), uint16(length))
	}
	return binary.BigEndian.AppendUint64(append(dst, final|opcode, 127), uint64(length))
}

func (*socket) reply(dst []byte, encode Encoder) []byte {
	const usual = 4 // the header's size for most replies; others are moved to fit
	start := len(dst)
	dst = encode(append(dst, make([]byte, usual)...))
	var room [10]byte
	return slices.Replace(dst, start, start+usual, appendHeader(room[:0], websocket.TextMessage, len(dst)-start-usual)...)
}

func (*socket) pulse(dst []byte, topic string, d pulselog.Delivery) []byte {
	const before, between = `{"type":"pulse","topic":"`, `","pulse":`
	dst = appendHeader(dst, websocket.TextMessage, len(before)+len(topic)+len(between)+d.Size()+1)
	dst = append(append(append(dst, before...), topic...), between...)
	return append(d.AppendJSON(dst), '}')
}

func (s *socket) gap(dst []byte, topic string, gap protocol.Gap) []byte {
	return s.reply(dst, func(dst []byte) []byte {
		return fmt.Appendf(dst, `{"type":"gap","topic":"%s","from":%d,"to":%d}`, topic, gap.From, gap.To)
	})
}

// heartbeat is a ping, which keeps proxies from dropping a quiet socket.
func (*socket) heartbeat(uint64) []byte { return appendHeader(nil, websocket.PingMessage, 0) }

func (*socket) goodbye(why Ending) []byte {
	if why == gone {
		return nil
	}
	reason := websocket.FormatCloseMessage(why.Code, why.Text)
	return append(appendHeader(nil, websocket.CloseMessage, len(reason)), reason...)
}

func (s *socket) offer(frames []byte) int {
	if s.direct == nil {
		return 0
	}
	s.deadline.renew()
	return writeNow(s.direct, frames)
}

func (s *socket) write(frames []byte) error {
	s.deadline.renew()
	_, err := s.raw.Write(frames)
	return err
}

func (s *socket) hurry() {
	if s.deadline.shorten() {
		_ = s.raw.SetReadDeadline(time.Now().Add(lingerTime))
	}
}
