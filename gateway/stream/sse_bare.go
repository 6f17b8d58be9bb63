package stream

import (
	"context"
	"net/http"
)

// ServeBareEvents is ServeEvents for a protocol whose readers know no heartbeat event. They get a comment in its place.
func (g *Gateway) ServeBareEvents(w http.ResponseWriter, r *http.Request, feed func(*Conn)) {
	header := w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("X-Accel-Buffering", "no")
	header.Set("Connection", "close")
	if r.Method == http.MethodHead {
		return
	}
	wire := &events{response: w, control: http.NewResponseController(w)}
	wire.deadline.set = wire.control.SetWriteDeadline
	conn := g.open(bareEvents{wire})
	defer context.AfterFunc(r.Context(), func() { conn.End(gone) })()
	feed(conn)
	conn.finish(closed)
}

// Comment is the heartbeat of such a stream.
const Comment = ": heartbeat\n\n"

type bareEvents struct{ *events }

func (bareEvents) heartbeat(uint64) []byte { return []byte(Comment) }
