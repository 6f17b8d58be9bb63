package edge

import (
	"cmp"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"beacon/gateway/auditor"
	"beacon/runtime/protocol"
)

// Door is one protocol's way in. Each has bounds of its own, so that one's strangers cannot shut out another's members.
type Door struct {
	*Edge
	name      string
	strangers Rates
	replies   *semaphore.Weighted // bytes of large replies being written
}

// Open returns the door of the protocol with a name.
func (e *Edge) Open(name string) *Door {
	return &Door{Edge: e, name: name, replies: semaphore.NewWeighted(replyBytes)}
}

// Neighbour is a protocol with a listener of its own.
type Neighbour interface {
	http.Handler
	// AdminRoutes go on the Beacon listener, behind the admin token.
	AdminRoutes() []AdminRoute
}

// AdminRoute is one of a neighbour's routes for the operator. The node is fresh when Handle runs, the request is
// audited after it, and an error that it returns is sent in the Beacon protocol's shape.
type AdminRoute struct {
	Method, Path string // under /admin/
	Handle       func(*Call) error
}

// InJSON returns the handler that replies with what answer finds.
func InJSON[T any](answer func(*Call) (T, error)) func(*Call) error {
	return func(c *Call) error {
		found, err := answer(c)
		if err != nil {
			return err
		}
		return c.Reply(http.StatusOK, found)
	}
}

// Stranger counts a request that has shown no right against its address, or returns its refusal.
func (d *Door) Stranger(from Address) error {
	return d.strangers.Take(from, d.Limits, protocol.RequestsPerMinPerAddress, time.Minute)
}

// Recognise undoes Stranger.
func (d *Door) Recognise(from Address) { d.strangers.GiveBack(from) }

// Outcome is how the audit log names the end of a request.
func Outcome(err error) string {
	if err == nil {
		return protocol.Accepted
	}
	return string(cmp.Or(protocol.CodeOf(err), protocol.Unavailable))
}

// Note audits and counts one of a neighbour's requests, which ended with err.
func (d *Door) Note(r auditor.Request, err error) {
	r.Action, r.Outcome = d.name+" "+r.Action, Outcome(err)
	d.Auditor.Note(r)
	d.Metrics.Request(d.name, r.Outcome)
}
