package edge

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"beacon/gateway/intake"
	"beacon/runtime/protocol"
)

// Call is one HTTP request, to any protocol.
type Call struct {
	*http.Request
	W    http.ResponseWriter
	From Address

	door  *Door
	query url.Values
	held  Held
}

// Held is what a caller counts against until it has gone.
type Held []func()

// Release gives it all back.
func (h Held) Release() {
	for _, release := range h {
		release()
	}
}

// Begin returns a call, whose End must follow.
func (d *Door) Begin(w http.ResponseWriter, r *http.Request) Call {
	return Call{Request: r, W: w, From: d.Proxies.Origin(r), door: d}
}

// Hold has End release something.
func (c *Call) Hold(release func()) { c.held = append(c.held, release) }

// HandOver passes what the call holds to a socket, which outlives it.
func (c *Call) HandOver() (held Held) {
	held, c.held = c.held, nil
	return held
}

// End releases what the call holds.
func (c *Call) End() { c.HandOver().Release() }

// Origin is the listener's address, as the caller knows it.
func (c *Call) Origin() string {
	if c.From.Secure {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

// ReadBody returns the body, which counts against the node's memory until the call ends. Its refusals are too_large
// beyond the limit, unavailable and bad_request.
func (c *Call) ReadBody(limit protocol.Limit) ([]byte, error) {
	limits := c.door.Limits
	if err := limits.Check(limit, "the body", int(c.ContentLength)); err != nil {
		return nil, err
	}
	size := limits.Max(limit)
	if c.ContentLength >= 0 {
		size = int(c.ContentLength)
	}
	body, err := c.door.intake.Read(c.Body, size, func(acquire func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		return acquire(ctx)
	})
	switch {
	case errors.Is(err, intake.ErrTooLarge):
		return nil, limits.Refuse(protocol.TooLarge, limit)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, protocol.Retry("the node is overloaded")
	case err != nil:
		return nil, protocol.BadRequest.Errorf("the body was cut short")
	}
	c.Hold(body.Release)
	return body.Bytes(), nil
}

// Decode reads the body as JSON, whatever its Content-Type says.
func (c *Call) Decode(into any) error {
	body, err := c.ReadBody(protocol.BodyBytes)
	if err == nil {
		body, err = protocol.Canonical(body)
	}
	if err != nil {
		return err
	}
	return protocol.Decode("", body, into)
}

// Params returns the query, which is parsed once.
func (c *Call) Params() url.Values {
	if c.query == nil && c.URL.RawQuery != "" {
		c.query = c.URL.Query()
	}
	return c.query
}

// Param returns a field of the query, or "".
func (c *Call) Param(name string) string { return c.Params().Get(name) }

// Number reads a whole number from the query. An empty value counts as absent.
func (c *Call) Number(name string, absent uint64) (uint64, error) {
	if text := c.Param(name); text != "" {
		return ParseNumber(name, text)
	}
	return absent, nil
}

// ParseNumber takes a whole number that JSON can hold exactly.
func ParseNumber(name, text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		return 0, protocol.Invalid(name, "must be a whole number from 0 to 2^53, not %.32q", text)
	}
	return n, nil
}

// Flag reads a yes or no from the query.
func (c *Call) Flag(name string) (bool, error) {
	text := c.Param(name)
	set, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, protocol.Invalid(name, "must be 1 or 0, not %.32q", text)
	}
	return set, nil
}

// PageSize reads `limit`. More than the most is no error, and gives a page that says has_more.
func (c *Call) PageSize(absent uint64, most int) (int, error) {
	n, err := c.Number("limit", absent)
	if err == nil && n == 0 {
		err = protocol.Invalid("limit", "must be 1 or more")
	}
	return int(min(n, uint64(most))), err
}
