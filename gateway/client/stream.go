package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/protocol"
)

func topicPath(topic protocol.Topic) string {
	switch topic.Kind {
	case protocol.Inbox:
		return beaconPath(topic.Name) + "/inbox"
	case protocol.Emissions:
		return beaconPath(topic.Name) + "/emissions"
	case protocol.Channel:
		return "/v1/channels/" + url.PathEscape(topic.Name)
	}
	return "/v1/firehose"
}

// Poll returns up to limit of a topic's pulses after since, or the newest if since is nil.
func (c *Client) Poll(ctx context.Context, topic protocol.Topic, since *uint64, limit int) (*protocol.Page, error) {
	path := fmt.Sprintf("%s?limit=%d", topicPath(topic), limit)
	if since != nil {
		path += fmt.Sprintf("&since=%d", *since)
	}
	return Get[protocol.Page](ctx, c, path)
}

// Event is one event of a stream: "ready" on each connection, "pulse", "heartbeat", or "gap" where retention or a
// restore has removed pulses that the stream would have had.
type Event struct {
	Name   string
	Cursor uint64 // a stream started from here misses nothing and repeats nothing
	Data   []byte // JSON, good only during the call
	// More says that further events have arrived already, so a caller that buffers need not flush yet.
	More bool
}

// Pulse decodes a pulse event.
func (e *Event) Pulse() (*protocol.Pulse, error) {
	var pulse protocol.Pulse
	return &pulse, json.Unmarshal(e.Data, &pulse)
}

// Gap decodes a gap event.
func (e *Event) Gap() (gap protocol.Gap, err error) {
	err = json.Unmarshal(e.Data, &gap)
	return gap, err
}

// silence is how long a stream may go without even a heartbeat.
const silence = 65 * time.Second

// Stream gives handle each event of a topic after since, or from now if since is nil. Once it has connected it
// reconnects for as long as it takes, and resumes. It returns handle's error, a final refusal, or ctx's error.
func (c *Client) Stream(ctx context.Context, topic protocol.Topic, since *uint64, handle func(*Event) error) error {
	var stop error
	connected := false
	for attempt := 0; ; attempt = min(attempt+1, maxAttempts-1) {
		path := topicPath(topic) + "?stream=1"
		if since != nil {
			path += fmt.Sprintf("&since=%d", *since)
		}
		var cursor uint64
		err := c.events(ctx, path, func(e *Event) bool {
			connected, attempt, cursor, since = true, 0, e.Cursor, &cursor
			stop = handle(e)
			return stop == nil
		})
		if stop != nil || !connected && (!c.canMove() || !IsAway(err) || attempt == maxAttempts-1) {
			return cmp.Or(stop, err)
		}
		if err := c.pause(ctx, err, attempt); err != nil {
			return err
		}
	}
}

// events reads one connection until it ends or visit returns false.
func (c *Client) events(ctx context.Context, path string, visit func(*Event) bool) error {
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var from *address
	var response *http.Response
	err := c.authorized(ctx, func(a *address, key string) (err error) {
		from = a
		response, err = c.request(open, a, http.MethodGet, path, nil, key)
		return err
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	watchdog := time.AfterFunc(silence, hangUp)
	defer watchdog.Stop()
	lines := bufio.NewReaderSize(&lineFeeds{Reader: watched{response.Body, watchdog}}, 64<<10)
	skipByteOrderMark(lines)
	var e Event
	for line := []byte(nil); ; {
		if line, err = appendLine(line[:0], lines); err != nil {
			return c.blame(ctx, from, awayError{error: fmt.Errorf("the stream from %s ended: %w", from, err)})
		}
		field, value, colon := bytes.Cut(line[:len(line)-1], []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "event":
			e.Name = string(value)
		case "id":
			e.Cursor, _ = strconv.ParseUint(string(value), 10, 64)
		case "data":
			e.Data = append(append(e.Data, value...), '\n')
		case "":
			if colon { // a comment, which a proxy may add
				continue
			}
			if e.Name != "" && len(e.Data) > 0 {
				if e.Data, e.More = e.Data[:len(e.Data)-1], holdsEvent(lines); !visit(&e) {
					return nil
				}
			}
			e.Name, e.Data = "", e.Data[:0]
		}
	}
}

func skipByteOrderMark(lines *bufio.Reader) {
	if r, _, _ := lines.ReadRune(); r != '\uFEFF' {
		_ = lines.UnreadRune()
	}
}

// holdsEvent reports whether a whole event is next, and can be read without waiting.
func holdsEvent(lines *bufio.Reader) bool {
	arrived, _ := lines.Peek(lines.Buffered())
	return bytes.HasPrefix(arrived, []byte("event:")) && bytes.Contains(arrived, []byte("\n\n"))
}

func appendLine(dst []byte, lines *bufio.Reader) ([]byte, error) {
	for {
		part, err := lines.ReadSlice('\n')
		if dst = append(dst, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return dst, err
		}
	}
}

// lineFeeds turns SSE's other line ends, CRLF and CR, into LF.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}

// watched runs its timer only while it waits for the node, so a slow caller does not look like a dead link.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(silence)
	defer w.timer.Stop()
	return w.Reader.Read(p)
}
