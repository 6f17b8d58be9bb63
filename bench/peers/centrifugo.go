package main

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"github.com/gorilla/websocket"

	"beacon/bench/host"
	"beacon/bench/load"
)

// Usage statistics are the only request that Centrifugo makes unasked. The limits are raised so that it drops nobody.
const centrifugoSettings = `{
	"http_server": {"address": "127.0.0.1", "port": %d},
	"usage_stats": {"disabled": true},
	"http_api": {"disabled": true},
	"engine": {"type": "memory"},
	"client": {"insecure": true, "queue_max_size": 268435456, "history_max_publication_limit": %d},
	"websocket": {"message_size_limit": 16777216, "write_timeout": "60s", %s},
	"channel": {"without_namespace": {"history_size": %d, "history_ttl": "1h", "force_recovery": true}}
}`

var centrifugoListening = regexp.MustCompile(`endpoints on (127\.0\.0\.1:\d+)`)

// A replay keeps a few pages of history asked for.
const (
	historyPage  = 1000
	historyAhead = 4
)

// hub is one Centrifugo channel, through its JSON protocol.
type hub struct {
	url    string
	stored int
}

func startCentrifugo(path string) starter {
	return func(ctx context.Context, t *trial) error {
		port, err := host.FreePort()
		if err != nil {
			return err
		}
		buffers := `"read_buffer_size": 65536, "write_buffer_size": 65536` // large for speed, and small for memory
		if t.idle > 0 {
			buffers = `"read_buffer_size": 512, "use_write_buffer_pool": true`
		}
		file, err := configure(t.Server, "centrifugo.json", centrifugoSettings, port, historyPage, buffers, max(t.stored, 1000))
		if err == nil {
			err = t.Start(ctx, centrifugoListening, path, "--config", file)
		}
		t.system = &hub{t.URL() + "/connection/websocket", t.stored}
		return err
	}
}

// hubConn has many commands or replies in a frame, one to a line.
type hubConn struct {
	*load.Socket
	unread []byte

	payloads [][]byte
	frame    []byte

	asked, stored int // of a replay
}

func (h *hub) dial(ctx context.Context, drained func(), commands ...string) (*hubConn, error) {
	socket, err := load.DialSocket(ctx, h.url, nil, drained)
	if err != nil {
		return nil, err
	}
	c := &hubConn{Socket: socket}
	for _, command := range append([]string{`"connect":{}`}, commands...) {
		var reply []byte
		if err = c.Send(websocket.TextMessage, []byte(`{"id":1,`+command+"}")); err == nil {
			reply, err = c.next()
		}
		if err == nil && bytes.Contains(reply, []byte(`"error"`)) {
			err = load.Refusal(reply)
		}
		if err != nil {
			break
		}
	}
	return c, c.Ready(err)
}

// next returns a reply or a push, which is good until the next call. It answers pings itself.
func (c *hubConn) next() (line []byte, err error) {
	for len(line) == 0 && err == nil {
		if len(c.unread) == 0 {
			c.unread, err = c.Next()
		} else if line, c.unread, _ = bytes.Cut(c.unread, []byte("\n")); string(line) == "{}" {
			line, err = nil, c.Send(websocket.TextMessage, line)
		}
	}
	return line, err
}

func (h *hub) Sender(ctx context.Context, lane load.Lane) (load.Sender, error) {
	c, err := h.dial(ctx, lane.Drained)
	if err != nil {
		return nil, err
	}
	c.payloads = lane.Payloads
	return c, nil
}

func (c *hubConn) Queue(first, n int) {
	for i := first; i < first+n; i++ {
		c.frame = append(appendNumber(c.frame, `{"id":`, i+1), `,"publish":{"channel":"s","data":`...)
		c.frame = append(append(c.frame, c.payloads[i%len(c.payloads)]...), "}}\n"...)
	}
}

func (c *hubConn) Flush() error {
	frame := c.frame
	c.frame = frame[:0]
	return c.Send(websocket.TextMessage, frame[:len(frame)-1])
}

func (c *hubConn) Await(_, n int) (accepted int, refusal error) {
	for range n {
		switch reply, err := c.next(); {
		case err != nil:
			return 0, err
		case bytes.HasSuffix(reply, []byte(`"publish":{}}`)):
			accepted++
		default:
			refusal = load.Refusal(reply)
		}
	}
	return accepted, refusal
}

// Subscriber replays by pages of history. Recovery would put all of it in one reply, built before any is sent.
func (h *hub) Subscriber(ctx context.Context, _ int, replay bool) (load.Subscriber, error) {
	if !replay {
		return h.dial(ctx, nil, `"subscribe":{"channel":"s"}`)
	}
	c, err := h.dial(ctx, nil)
	for i := 0; i < historyAhead && err == nil; i++ {
		c.stored = h.stored
		err = c.askHistory()
	}
	return c, err
}

func (c *hubConn) askHistory() error {
	if c.asked >= c.stored {
		return nil
	}
	const command = `{"id":%d,"history":{"channel":"s","limit":%d,"since":{"offset":%d}}}`
	c.asked += historyPage
	return c.Send(websocket.TextMessage, fmt.Appendf(nil, command, c.asked, historyPage, c.asked-historyPage))
}

func (c *hubConn) Receive(visit func([]byte)) error {
	for {
		line, err := c.next()
		switch {
		case err != nil:
		case bytes.HasPrefix(line, []byte(`{"push":{"channel":"s","pub"`)):
		case bytes.Contains(line[:min(len(line), 40)], []byte(`"history"`)):
			err = c.askHistory()
		default:
			err = fmt.Errorf("the server sent %.300s", line)
		}
		if err != nil {
			return err
		}
		visit(line)
	}
}
