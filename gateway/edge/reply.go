package edge

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Media is a Content-Type, in the form that replies can share.
type Media []string

// The usual ones.
var (
	JSON = Media{"application/json; charset=utf-8"}
	Text = Media{"text/plain; charset=utf-8"}
)

var noSniff, noStore = []string{"nosniff"}, []string{"no-store"}

// SetDefaults gives a reply the headers that every listener's begin with.
func SetDefaults(header http.Header) {
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
}

// A large reply is held until a slow reader has taken it, so all of a door's together have a bound.
const (
	LargeReply = 256 << 10
	replyBytes = 128 << 20
)

// Send answers. A caller that has gone is not the node's failure.
func (c *Call) Send(status int, media Media, body []byte) {
	header := c.W.Header()
	header["Content-Type"], header["Content-Length"] = media, []string{strconv.Itoa(len(body))}
	c.W.WriteHeader(status)
	_, _ = c.W.Write(body)
}

// Offer is Send for a reply that can be asked for again, and so refused while too many large ones are in progress.
func (c *Call) Offer(status int, media Media, body []byte) error {
	if cost := int64(min(len(body), replyBytes)); cost > LargeReply {
		if !c.door.replies.TryAcquire(cost) {
			busy := protocol.Retry("the node has too many large replies in progress")
			busy.Hint = "Retry, or ask for a smaller limit."
			return busy
		}
		defer c.door.replies.Release(cost)
	}
	c.Send(status, media, body)
	return nil
}

// Answer offers the reply to a GET. Whatever another request did has been done, so its reply is sent.
func (c *Call) Answer(status int, media Media, body []byte) error {
	if c.Method == http.MethodGet {
		return c.Offer(status, media, body)
	}
	c.Send(status, media, body)
	return nil
}

// Reply answers with a line of JSON. It fails only before it has written.
func (c *Call) Reply(status int, body any) error {
	encoded, err := Encode(body)
	if err != nil {
		return err
	}
	return c.Answer(status, JSON, append(encoded, '\n'))
}

// Encode lets a message quote a caller's bytes, which need not be UTF-8.
func Encode(body any) ([]byte, error) {
	return json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// Refusal returns what a caller is told of an error. One that is not a refusal is the node's own fault, and is logged.
func Refusal(err error) *protocol.Error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal
	}
	if !errors.Is(err, store.ErrClosed) && !errors.Is(err, context.Canceled) {
		slog.Error("a request failed", "cause", err)
	}
	return protocol.Retry("the node could not read its data")
}

// RetryAfter says how many seconds to wait, unless that is none.
func (c *Call) RetryAfter(seconds int) {
	if seconds > 0 {
		c.W.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
}
