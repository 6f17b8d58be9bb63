package overload

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/tests/wire"
)

var small, large = pulse(30), pulse(36_000)

// pulse has a random payload, so that storage cannot compress it away.
func pulse(bytes int) string {
	noise := make([]byte, bytes)
	_, _ = rand.Read(noise)
	return fmt.Sprintf(`{"to":"channel:flood","kind":"flood","payload":%q}`, base64.RawURLEncoding.EncodeToString(noise))
}

func list(pulse string, n int) string { return "[" + strings.Repeat(pulse+",", n-1) + pulse + "]" }

func socketBatch(from *wire.Beacon, pulse string, n int) string {
	return fmt.Sprintf(`{"op":"pulses","beacon":%q,"pulses":%s}`, from.Handle, list(pulse, n))
}

// flood is one entity's callers, sockets and stalled readers. None of them ever backs off.
type flood struct {
	sync.WaitGroup
	t    *testing.T
	from *wire.Beacon
	ctx  context.Context
	stop func()
	http *http.Client

	accepted, shed, cut                   atomic.Int64
	acceptedBytes, shedBytes, socketBytes atomic.Int64
}

func startFlood(t *testing.T, from *wire.Beacon, size scale) *flood {
	ctx, cancel := context.WithCancel(t.Context())
	f := &flood{t: t, from: from, ctx: ctx, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: size.callers + size.batches}}}
	f.stop = func() {
		cancel()
		f.Wait()
		f.http.CloseIdleConnections()
	}
	t.Cleanup(f.stop)
	for i := range size.callers {
		f.Go(func() { f.call("/pulse", []string{small, large, large, large}[i%4]) })
	}
	heavy, many := `{"pulses":`+list(large, 80)+`}`, `{"pulses":`+list(small, 1000)+`}`
	for i := range size.batches {
		f.Go(func() { f.call("/pulses", []string{many, heavy, heavy, heavy, heavy}[i%5]) })
	}
	for _, message := range []string{socketBatch(from, small, 1), socketBatch(from, small, 1000), socketBatch(from, large, 20),
		fmt.Sprintf(`{"op":"pulse","beacon":%q,"pulse":%s}`, from.Handle, large)} {
		bytes := []byte(message)
		for i := range size.sockets {
			f.Go(func() { f.write(bytes, i%2 == 0) })
		}
	}
	f.Go(func() {
		pace := time.Tick(size.lasts * 2 / 3 / time.Duration(size.readers))
		for i := 0; i < size.readers && ctx.Err() == nil; i++ {
			<-pace
			f.Go(func() { f.stall(i) })
		}
	})
	return f
}

func (f *flood) call(path, body string) {
	for f.ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(f.ctx, http.MethodPost, f.from.URL+f.from.Path(path), strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+f.from.APIKey)
		response, err := f.http.Do(request)
		if err != nil { // a refusal that comes before the body is sent can be lost to the reset
			if f.ctx.Err() == nil {
				f.cut.Add(1)
			}
			continue
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
		switch {
		case response.StatusCode == http.StatusOK:
			f.accepted.Add(1)
			f.acceptedBytes.Add(int64(len(body)))
		case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
			f.shed.Add(1)
			f.shedBytes.Add(int64(len(body)))
		default:
			f.t.Errorf("%s got %s", path, response.Status)
			return
		}
	}
}

// dial returns a connection that lasts as long as the flood. Its small buffer makes a reader stall early.
func (f *flood) dial(network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(f.ctx, network, address)
	if err == nil {
		_ = conn.(*net.TCPConn).SetReadBuffer(16 << 10)
		context.AfterFunc(f.ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

func (f *flood) failed(err error) bool {
	if err != nil && f.ctx.Err() == nil {
		f.t.Errorf("a connection failed: %v", err)
	}
	return err != nil
}

func (f *flood) socket() (*websocket.Conn, error) {
	dialer := websocket.Dialer{NetDial: f.dial, WriteBufferSize: 64 << 10}
	ws, response, err := dialer.Dial("ws"+strings.TrimPrefix(f.from.URL, "http")+"/v1/ws", http.Header{"Authorization": {"Bearer " + f.from.APIKey}})
	if response != nil {
		_ = response.Body.Close()
	}
	return ws, err
}

func (f *flood) write(message []byte, readsReplies bool) {
	ws, err := f.socket()
	if f.failed(err) {
		return
	}
	if readsReplies {
		f.Go(func() { _, _ = io.Copy(io.Discard, ws.NetConn()) })
	}
	for !f.failed(ws.WriteMessage(websocket.TextMessage, message)) {
		f.socketBytes.Add(int64(len(message)))
	}
}

// stall subscribes, by WebSocket or SSE and from now or from the start, and reads nothing.
func (f *flood) stall(i int) {
	if i%2 == 0 {
		if ws, err := f.socket(); !f.failed(err) {
			since := []string{"", `,"since":0`}[i/2%2]
			f.failed(ws.WriteMessage(websocket.TextMessage, []byte(`{"op":"subscribe","channel":"flood"`+since+`}`)))
		}
		return
	}
	host := strings.TrimPrefix(f.from.URL, "http://")
	if conn, err := f.dial("tcp", host); !f.failed(err) {
		_, err = fmt.Fprintf(conn, "GET /v1/firehose?stream=1%s HTTP/1.1\r\nHost: %s\r\n\r\n", []string{"", "&since=0"}[i/2%2], host)
		f.failed(err)
	}
}
