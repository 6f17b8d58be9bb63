package stream

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// ServeEvents answers a request with Server-Sent Events. It calls feed, which fills slots for as long as it likes, and
// returns when the stream has ended.
func (g *Gateway) ServeEvents(w http.ResponseWriter, r *http.Request, feed func(*Conn)) {
	g.serveEvents(&events{response: w}, r, "text/event-stream; charset=utf-8", feed)
}

// ServeBareEvents is for a protocol whose readers know no heartbeat event. They get Comment in its place, and the
// stream ends when feed returns.
func (g *Gateway) ServeBareEvents(w http.ResponseWriter, r *http.Request, feed func(*Conn)) {
	g.serveEvents(&events{response: w, bare: true}, r, "text/event-stream", func(conn *Conn) {
		feed(conn)
		conn.finish(closed)
	})
}

// Comment is the heartbeat of a bare stream.
const Comment = ": heartbeat\n\n"

func (g *Gateway) serveEvents(wire *events, r *http.Request, contentType string, feed func(*Conn)) {
	header := wire.response.Header()
	header.Set("Content-Type", contentType)
	header.Set("X-Accel-Buffering", "no")
	header.Set("Connection", "close") // its deadlines are the stream's, and would not suit another request
	if r.Method == http.MethodHead {
		return
	}
	wire.control = http.NewResponseController(wire.response)
	wire.deadline.set = wire.control.SetWriteDeadline
	conn := g.open(wire)
	defer g.leave()
	defer context.AfterFunc(r.Context(), func() { conn.End(gone) })()
	feed(conn)
	conn.busy.Wait()
}

// AppendEvent appends an event whose data is one line. An id is the cursor that the client sends back as Last-Event-ID.
func AppendEvent(dst []byte, name string, id *uint64, data Encoder) []byte {
	dst = append(append(dst, "event: "...), name...)
	if id != nil {
		dst = strconv.AppendUint(append(dst, "\nid: "...), *id, 10)
	}
	return append(data(append(dst, "\ndata: "...)), "\n\n"...)
}

type events struct {
	response http.ResponseWriter
	control  *http.ResponseController
	deadline deadline
	bare     bool
}

func (*events) reply(dst []byte, encode Encoder) []byte { return encode(dst) }

// pulse needs no escaping: canonical JSON has no line break.
func (*events) pulse(dst []byte, _ string, d pulselog.Delivery) []byte {
	dst = strconv.AppendUint(append(dst, "event: pulse\nid: "...), d.Seq, 10)
	return append(d.AppendJSON(append(dst, "\ndata: "...)), "\n\n"...)
}

func (*events) gap(dst []byte, _ string, gap protocol.Gap) []byte {
	return AppendEvent(dst, "gap", nil, func(dst []byte) []byte { return fmt.Appendf(dst, `{"from":%d,"to":%d}`, gap.From, gap.To) })
}

func (e *events) heartbeat(cursor uint64) []byte {
	if e.bare {
		return []byte(Comment)
	}
	id := &cursor
	if cursor == 0 { // a stream with no topic, such as the clock's
		id = nil
	}
	return AppendEvent(nil, "heartbeat", id, func(dst []byte) []byte {
		return append(protocol.At(time.Now()).AppendTo(append(dst, `{"ts":"`...)), `"}`...)
	})
}

func (*events) goodbye(Ending) []byte { return nil }

func (*events) offer([]byte) int { return 0 }

func (e *events) write(frames []byte) error {
	e.deadline.renew()
	if _, err := e.response.Write(frames); err != nil {
		return err
	}
	return e.control.Flush()
}

func (e *events) hurry() { e.deadline.shorten() }
