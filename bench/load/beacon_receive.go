package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// Subscriber implements System.
func (b *Beacon) Subscriber(ctx context.Context, index int, replay bool) (Subscriber, error) {
	m := b.Subscribers[index%len(b.Subscribers)]
	if b.Receive != SSE && b.Receive != Poll {
		return subscribe(ctx, m, b.Channels, replay)
	}
	f := &fetcher{member: m, path: "/v1/beacons/" + m.Handle + "/inbox", since: "0"}
	if len(b.Channels) > 0 {
		f.path = "/v1/channels/" + b.Channels[0]
	}
	f.ctx, f.cancel = context.WithCancel(ctx)
	var err error
	if !replay {
		err = f.page("limit=1", func([]byte) {})
	}
	if err == nil && b.Receive == SSE {
		f.events, err = f.get("stream=1&since=" + f.since)
	}
	return f, err
}

// listener is a Subscriber on a WebSocket.
type listener struct {
	*Socket
	early []byte // deliveries that came among the confirmations
}

var deliveryStart = []byte(`{"type":"pulse"`)

func subscribe(ctx context.Context, m Member, channels []string, replay bool) (Subscriber, error) {
	socket, err := DialSocket(ctx, m.URL().String()+"/v1/ws", m.header(), nil)
	if err != nil {
		return nil, err
	}
	since := ""
	if replay {
		since = `,"since":0`
	}
	requests := []string{fmt.Sprintf(`"beacon":%q,"inbox":true`, m.Handle)}
	if len(channels) > 0 {
		requests = nil
	}
	for _, channel := range channels {
		requests = append(requests, fmt.Sprintf(`"channel":%q`, channel))
	}
	l := &listener{Socket: socket}
	for i := 0; i < len(requests) && err == nil; i++ {
		err = l.ask(`{"op":"subscribe",` + requests[i] + since + "}")
	}
	return l, socket.Ready(err)
}

func (l *listener) ask(request string) error {
	if err := l.Send(websocket.TextMessage, []byte(request)); err != nil {
		return err
	}
	for {
		switch reply, err := l.Next(); {
		case err != nil || bytes.HasPrefix(reply, []byte(`{"type":"subscribed"`)):
			return err
		case bytes.HasPrefix(reply, deliveryStart):
			l.early = append(l.early, reply...)
		default:
			return Refusal(reply)
		}
	}
}

func (l *listener) Receive(visit func([]byte)) error {
	for visit(l.early); ; {
		message, err := l.Next()
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(message, deliveryStart) {
			return fmt.Errorf("the node sent %.300s", message)
		}
		visit(message)
	}
}

// fetcher is a Subscriber over HTTP: to events if it has them, and else by polling.
type fetcher struct {
	member      Member
	path, since string
	ctx         context.Context
	cancel      context.CancelFunc
	events      io.ReadCloser
	body        bytes.Buffer
	more        bool
}

// pollPause is the wait after a page that says there is no more.
const pollPause = 2 * time.Millisecond

func (f *fetcher) get(query string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(f.ctx, http.MethodGet, f.member.URL().String()+f.path+"?"+query, nil)
	if err != nil {
		return nil, err
	}
	request.Header = f.member.header()
	response, err := f.member.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
		return nil, Refusal(text)
	}
	return response.Body, nil
}

func (f *fetcher) page(query string, visit func([]byte)) error {
	body, err := f.get(query)
	if err != nil {
		return err
	}
	defer body.Close()
	f.body.Reset()
	if _, err := f.body.ReadFrom(body); err != nil {
		return err
	}
	page := f.body.Bytes()
	_, end, found := bytes.Cut(page[max(0, len(page)-100):], []byte(`"next_since":`))
	if !found {
		return fmt.Errorf("a page has no next_since: %.300s", page)
	}
	since, rest, _ := bytes.Cut(end, []byte(","))
	f.since, f.more = string(since), bytes.Contains(rest, []byte(`"has_more":true`))
	visit(page)
	return nil
}

func (f *fetcher) Receive(visit func([]byte)) error {
	if f.events != nil {
		defer f.events.Close()
		lines := bufio.NewScanner(f.events)
		for lines.Buffer(make([]byte, BufferSize), 1<<30); lines.Scan(); {
			visit(lines.Bytes())
		}
		return cmp.Or(lines.Err(), io.EOF)
	}
	for {
		if err := f.page("limit=1000&since="+f.since, visit); err != nil {
			return err
		}
		if !f.more {
			time.Sleep(pollPause)
		}
	}
}

func (f *fetcher) Close() error {
	f.cancel()
	return nil
}
