package client

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Reply is a node's acknowledgement of one pulse, as it came. It is good only during the call that it is given to.
type Reply jsontext.Value

// Ack decodes the reply.
func (r Reply) Ack() (*protocol.Ack, error) {
	var ack protocol.Ack
	return &ack, json.Unmarshal(r, &ack)
}

// Sender pipelines one beacon's pulses over a WebSocket. If the socket drops it reconnects, and resends what was not
// acknowledged, in order and with the same idempotency keys: so each pulse is stored once, in the order of Send.
type Sender struct {
	client     *Client
	sealer     sealer
	prefix     []byte
	maxMessage int

	window  chan struct{} // holds a token for each pulse that is not yet answered
	queue   chan *outgoing
	stopped chan struct{}
	err     error // why it stopped early
}

type outgoing struct {
	message []byte
	done    func(Reply, error)
}

// NewSender connects a sender that keeps up to window pulses in flight. On a node with rate limits the window is
// one, since a pulse that is refused for its rate would be overtaken by those behind it.
func (c *Client) NewSender(ctx context.Context, beacon string, window int) (*Sender, error) {
	limits, err := c.Limits(ctx)
	if err != nil {
		return nil, err
	}
	for _, limit := range []protocol.Limit{protocol.WSMessagesPerS, protocol.PulsesPerMinNew, protocol.PulsesPerMinEstablished, protocol.PulsesPerMinTrusted} {
		if limits[limit.String()] > 0 || window < 1 {
			window = 1
		}
	}
	s := &Sender{client: c, window: make(chan struct{}, window), queue: make(chan *outgoing, window), stopped: make(chan struct{})}
	s.prefix = append(canon.AppendString([]byte(`{"op":"pulse","beacon":`), beacon), `,"pulse":`...)
	s.maxMessage = limits[protocol.MessageBytes.String()]
	if s.sealer, err = c.sealer(ctx, beacon); err != nil {
		return nil, err
	}
	ws, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	go s.run(ctx, ws)
	return s, nil
}

// Send queues a Pulse or a jsontext.Value, and waits only for room in the window. Unless it returns an error, done is
// called once, in order, with the acknowledgement or the refusal. One goroutine at a time may call Send or Close.
func (s *Sender) Send(pulse any, done func(Reply, error)) error {
	sealed, err := s.sealer.seal(pulse)
	if err != nil {
		return err
	}
	message := append(append(append(make([]byte, 0, len(s.prefix)+len(sealed)+1), s.prefix...), sealed...), '}')
	if s.maxMessage > 0 && len(message) > s.maxMessage { // the node would close the socket
		return protocol.TooLarge.Errorf("the pulse takes %d bytes, and the node's %s is %d", len(message), protocol.MessageBytes, s.maxMessage)
	}
	select {
	case s.window <- struct{}{}:
		s.queue <- &outgoing{message, done}
		return nil
	case <-s.stopped:
		return s.err
	}
}

// Stopped reports whether the sender has given up. Close says why.
func (s *Sender) Stopped() bool {
	select {
	case <-s.stopped:
		return true
	default:
		return false
	}
}

// Close waits until every pulse has been answered, and returns why the sender gave up, if it did.
func (s *Sender) Close() error {
	for range cap(s.window) {
		select {
		case s.window <- struct{}{}:
		case <-s.stopped:
		}
	}
	close(s.queue)
	<-s.stopped
	for p := range s.queue {
		p.done(nil, s.err)
	}
	return s.err
}

func (s *Sender) run(ctx context.Context, ws socket) {
	defer close(s.stopped)
	var owed []*outgoing
	var cause error
	for attempt := 0; ; attempt++ {
		if cause == nil {
			var progressed bool
			if owed, progressed, cause = s.converse(ctx, ws, owed); cause == nil {
				return
			} else if progressed {
				attempt = 0
			}
			cause = s.client.blame(ctx, ws.at, cause)
		}
		if len(owed) == 0 { // there is nothing to reconnect for until the next pulse
			select {
			case p, open := <-s.queue:
				if !open {
					return
				}
				owed, attempt = append(owed, p), 0
			case <-ctx.Done():
			}
		}
		if s.err = s.client.pause(ctx, cause, attempt); s.err != nil {
			break
		}
		cause = ws.dial(ctx, s.client)
	}
	for _, p := range owed {
		p.done(nil, s.err)
	}
}

// converse uses one socket until the queue is closed and answered, or the socket fails. It returns what is still owed.
func (s *Sender) converse(ctx context.Context, ws socket, resend []*outgoing) (owed []*outgoing, progressed bool, err error) {
	ctx, unwatch := s.client.watch(ctx, ws.at)
	defer unwatch()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = ws.Close() })
	sent := make(chan *outgoing, cap(s.window))
	for _, p := range resend {
		sent <- p
	}
	go s.write(ctx, ws.Conn, resend, sent)
	pong := ws.PingHandler()
	ws.SetPingHandler(func(data string) error {
		if len(sent) == 0 { // nothing is late
			_ = ws.SetReadDeadline(time.Now().Add(replyTime))
		}
		return pong(data)
	})
	// It reads while nothing is owed too, to answer pings and a close. A socket that ends then waits for the next pulse.
	for reply := new(bytes.Buffer); err == nil; {
		err = ws.read(reply)
		p, open := <-sent
		if !open {
			err = nil
			break
		}
		if err == nil {
			err = s.answer(p, reply)
		}
		if progressed = progressed || err == nil; err != nil {
			owed = append(owed, p)
			hangUp()
		}
	}
	for p := range sent {
		owed = append(owed, p)
	}
	if err == nil && ctx.Err() != nil {
		err = ws.dropped(context.Cause(ctx))
	}
	return owed, progressed, err
}

// write sends the queue, and notes each pulse in sent first. A failed write needs no report: the read fails too.
func (s *Sender) write(ctx context.Context, ws *websocket.Conn, resend []*outgoing, sent chan<- *outgoing) {
	defer close(sent)
	for _, p := range resend {
		_ = ws.WriteMessage(websocket.TextMessage, p.message)
	}
	for {
		select {
		case p, open := <-s.queue:
			if !open {
				sayGoodbye(ws)
				return
			}
			sent <- p
			_ = ws.WriteMessage(websocket.TextMessage, p.message)
		case <-ctx.Done():
			return
		}
	}
}

// answer takes the reply to a pulse: a node replies in the order of its requests. An error means "send it again".
func (s *Sender) answer(p *outgoing, reply *bytes.Buffer) error {
	if bytes.HasPrefix(reply.Bytes(), []byte(`{"type":"ack"`)) {
		p.done(reply.Bytes(), nil)
		<-s.window
		return nil
	}
	var other struct {
		Error *protocol.Error `json:"error"`
	}
	switch err := json.Unmarshal(reply.Bytes(), &other); {
	case err != nil:
		return err
	case other.Error == nil:
		p.done(reply.Bytes(), nil)
	case other.Error.Detail.RetryAfter > 0:
		return other.Error
	case other.Error.Code == protocol.Unauthorized:
		return errors.New("the API key was replaced") // the next Dial renews it, or is refused for good
	default:
		p.done(nil, other.Error)
	}
	<-s.window
	return nil
}
