package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
)

// Stream is an open stream of Server-Sent Events. It reads only when asked, so leaving it alone stalls it.
type Stream struct {
	Header http.Header
	Ready  Event // the first event, if Client.Stream opened it
	Close  func()

	t     testing.TB
	lines *bufio.Reader
}

// Event is one event of a stream.
type Event struct {
	Name string
	ID   int64
	Data Value
}

// OpenStream asks for a stream at a path with its query. If the node refuses, the stream is nil.
func (c *Client) OpenStream(path string) (*Stream, Reply) {
	c.T.Helper()
	ctx, hangUp := context.WithCancel(context.Background())
	c.T.Cleanup(hangUp)
	defer time.AfterFunc(node.Patience, hangUp).Stop()
	response, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		c.T.Fatal(err)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		reply, _ := c.read(response)
		return nil, reply
	}
	stream := &Stream{Header: response.Header, Close: hangUp, t: c.T, lines: bufio.NewReader(response.Body)}
	return stream, Reply{Value: Value{t: c.T}, Status: response.StatusCode, Header: response.Header, request: "GET " + path}
}

// Stream opens a pulse list such as "/v1/firehose" or "/v1/firehose?since=0" as a stream, and waits for "ready".
func (c *Client) Stream(path string) *Stream {
	c.T.Helper()
	path, query, _ := strings.Cut(path, "?")
	s, reply := c.OpenStream(strings.TrimSuffix(path+"?stream=1&"+query, "&"))
	if s == nil {
		c.T.Fatalf("%s is not a stream: %d %.1000s", path, reply.Status, reply.Body)
	}
	var err error
	if s.Ready, err = s.Next(); err != nil || s.Ready.Name != "ready" {
		c.T.Fatalf("%s began with %v, %v", path, s.Ready, err)
	}
	return s
}

// Next returns the next event, or the error that ended the stream.
func (s *Stream) Next() (Event, error) {
	s.t.Helper()
	watchdog := time.AfterFunc(node.Patience, s.Close)
	defer watchdog.Stop()
	var event Event
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			if !watchdog.Stop() {
				s.t.Fatal("the stream is silent")
			}
			return Event{}, err
		}
		field, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		switch value = strings.TrimPrefix(value, " "); field {
		case "event":
			event.Name = value
		case "id":
			event.ID, _ = strconv.ParseInt(value, 10, 64)
		case "data":
			event.Data = Parse(s.t, value)
		case "":
			if event.Name != "" {
				return event, nil
			}
		}
	}
}

// Pulse returns the next pulse, and checks that the event's id is its seq.
func (s *Stream) Pulse() Value {
	s.t.Helper()
	for deadline := time.Now().Add(node.Patience); time.Now().Before(deadline); {
		event, err := s.Next()
		if err == nil && event.Name == "pulse" {
			return event.Data.Want("seq", event.ID)
		}
		if err != nil || event.Name != "heartbeat" {
			s.t.Fatalf("want a pulse, got %v, %v", event, err)
		}
	}
	s.t.Fatal("the stream has only heartbeats")
	return Value{}
}

// Rest waits for the node to end the stream. It returns the pulses until then, and whether the end was orderly.
func (s *Stream) Rest() (pulses []Value, orderly bool) {
	s.t.Helper()
	for deadline := time.Now().Add(node.Patience); time.Now().Before(deadline); {
		event, err := s.Next()
		if err != nil {
			return pulses, errors.Is(err, io.EOF)
		}
		if event.Name == "pulse" {
			pulses = append(pulses, event.Data)
		}
	}
	s.t.Fatal("the stream is still open")
	return nil, false
}
