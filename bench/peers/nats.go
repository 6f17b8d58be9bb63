package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"

	"github.com/gorilla/websocket"

	"beacon/bench/load"
)

// natsConn speaks the NATS client protocol over a WebSocket, as one stream of bytes.
type natsConn struct {
	*load.Socket
	in    *bufio.Reader
	inbox string // the subject of its acknowledgements or deliveries
	line  []byte
}

func dialNATS(ctx context.Context, url, inbox string, drained func()) (*natsConn, error) {
	socket, err := load.DialSocket(ctx, url, nil, drained)
	if err != nil {
		return nil, err
	}
	c := &natsConn{Socket: socket, in: bufio.NewReaderSize(socket, load.BufferSize), inbox: inbox}
	const hello = `CONNECT {"verbose":false,"pedantic":false,"protocol":1,"headers":true,"no_responders":true}` + "\r\n"
	return c, c.say(hello+"SUB %s 1\r\n", inbox)
}

func (c *natsConn) say(format string, args ...any) error {
	return c.Send(websocket.BinaryMessage, fmt.Appendf(nil, format, args...))
}

// call makes a request of the JetStream API. Its reply has a subject of its own, since deliveries may overtake it.
func (c *natsConn) call(subject, request string, delivered func([]byte)) error {
	err := c.say("SUB api.%s 2\r\nUNSUB 2 1\r\nPUB $JS.API.%s api.%[1]s %[3]d\r\n%[4]s\r\n", c.inbox, subject, len(request), request)
	for err == nil {
		var body []byte
		switch body, err = c.next(); {
		case err != nil:
		case !bytes.HasPrefix(body, []byte(`{"type":"io.nats.`)):
			delivered(body)
		case bytes.Contains(body, []byte(`"error"`)):
			return load.Refusal(body)
		default:
			return nil
		}
	}
	return err
}

// next returns a message, which is good until the next call. It answers pings and flow control itself.
func (c *natsConn) next() ([]byte, error) {
	for {
		line, err := c.in.ReadSlice('\n')
		switch {
		case err != nil:
		case line[0] == 'M':
			return c.body(line)
		case line[0] == 'H':
			c.line = append(c.line[:0], line...) // reading on may overwrite it
			var body []byte
			if body, err = c.body(line); err != nil || !bytes.HasPrefix(body, []byte("NATS/1.0 ")) {
				return body, err
			}
			err = c.status(body)
		case bytes.HasPrefix(line, []byte("PING")):
			err = c.say("PONG\r\n")
		case line[0] == '-':
			err = fmt.Errorf("the server said %s", bytes.TrimSpace(line))
		}
		if err != nil {
			return nil, err
		}
	}
}

// body reads what follows a line that ends with its size.
func (c *natsConn) body(line []byte) ([]byte, error) {
	size := 0
	for _, digit := range line[bytes.LastIndexByte(line, ' ')+1 : len(line)-2] {
		size = size*10 + int(digit-'0')
	}
	body, err := c.in.Peek(size + 2)
	if err != nil {
		return nil, err
	}
	_, err = c.in.Discard(size + 2)
	return body[:size], err
}

// status handles a message from the server itself, whose line is HMSG <subject> <sid> [reply] <header bytes> <bytes>.
func (c *natsConn) status(headers []byte) error {
	switch {
	case bytes.HasPrefix(headers, []byte("NATS/1.0 100 Flow")):
		return c.say("PUB %s 0\r\n\r\n", bytes.Fields(c.line)[3])
	case bytes.HasPrefix(headers, []byte("NATS/1.0 100")): // a heartbeat
		return nil
	}
	return fmt.Errorf("the server said %q", headers)
}
