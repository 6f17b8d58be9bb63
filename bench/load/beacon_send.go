package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"

	"github.com/gorilla/websocket"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Kind is the kind of every pulse in a load.
const Kind = "reading"

// carrier takes requests to a node, and brings back its replies in order.
type carrier interface {
	queue(request []byte)
	Flush() error
	Next() ([]byte, error)
	Close() error
}

// pulser is a Sender for Beacon.
type pulser struct {
	carrier
	receipts
	keyed       bool
	pulses      [][]byte // each without its closing brace
	open, close string   // around the pulses of a request
	request     []byte
}

// Sender implements System.
func (b *Beacon) Sender(ctx context.Context, lane Lane) (Sender, error) {
	from := b.Senders[lane.Index%len(b.Senders)]
	p := &pulser{keyed: b.Keyed, receipts: receipts{lane: lane, beaconID: from.ID, signed: b.Signed}}
	var err error
	if p.key, err = from.ServerKey(ctx); err != nil {
		return nil, err
	}
	if p.pulses, err = b.prepare(ctx, from, lane); err != nil {
		return nil, err
	}
	op := "pulse"
	if lane.Batched {
		op, p.open, p.close = "pulses", "[", "]"
	}
	if b.Transport == HTTP {
		if lane.Batched {
			p.open, p.close = `{"pulses":[`, "]}"
		}
		p.carrier, err = dialPoster(ctx, from, op, lane.Drained)
		return p, err
	}
	p.open, p.close = fmt.Sprintf(`{"op":%q,"beacon":%q,%[1]q:%[3]s`, op, from.Handle, p.open), p.close+"}"
	socket, err := DialSocket(ctx, from.URL().String()+"/v1/ws", from.header(), lane.Drained)
	if err != nil {
		return nil, err
	}
	p.carrier = framer{socket}
	return p, socket.Ready(nil)
}

func (b *Beacon) prepare(ctx context.Context, from Member, lane Lane) ([][]byte, error) {
	node, err := from.Discovery(ctx)
	if err != nil {
		return nil, err
	}
	domain := cmp.Or(from.Domain, signing.Domain(node.Domain)) // which the client accepted when it acquired
	pulses := make([][]byte, len(lane.Payloads))
	for i, payload := range lane.Payloads {
		pulses[i] = fmt.Appendf(nil, `{"to":%q,"kind":%q,"payload":%s`, b.To[(lane.Index*len(pulses)+i)%len(b.To)], Kind, payload)
		if !b.Signed {
			continue
		}
		var draft protocol.Draft
		object, err := protocol.Canonical(append(pulses[i], '}'))
		if err = cmp.Or(err, draft.Parse(object, new(protocol.Limits))); err != nil {
			return nil, err
		}
		pulses[i] = fmt.Appendf(pulses[i], `,"sig":%q`, from.Key.Sign(domain.Pulse(from.ID, &draft)))
	}
	return pulses, nil
}

func (p *pulser) Queue(first, n int) {
	request := append(p.request[:0], p.open...)
	for i := range n {
		if request = append(request, p.pulses[(first+i)%len(p.pulses)]...); p.keyed {
			var key [16]byte // random, as a client's is: a counter would be kinder to the store
			binary.LittleEndian.PutUint64(key[:], rand.Uint64())
			binary.LittleEndian.PutUint64(key[8:], rand.Uint64())
			request = append(hex.AppendEncode(append(request, `,"idempotency_key":"`...), key[:13]), '"')
		}
		request = append(request, "},"...)
	}
	p.request = append(request[:len(request)-1], p.close...)
	p.queue(p.request)
}

func (p *pulser) Await(first, n int) (int, error) {
	reply, err := p.Next()
	if err != nil {
		return 0, err
	}
	return p.judge(reply, first, n)
}

type framer struct{ *Socket }

func (f framer) queue(request []byte) { f.Queue(websocket.TextMessage, request) }

// poster is a carrier over HTTP/1.1. An http.Client would cost more than the node's handler does.
type poster struct {
	*link
	head    string
	replies *bufio.Reader
	body    bytes.Buffer
}

func dialPoster(ctx context.Context, from Member, op string, drained func()) (*poster, error) {
	url := from.URL()
	l, err := dial(ctx, net.JoinHostPort(url.Hostname(), cmp.Or(url.Port(), url.Scheme)), url.Scheme == "https", drained)
	head := fmt.Sprintf("POST %s/v1/beacons/%s/%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n",
		url.EscapedPath(), from.Handle, op, url.Host, from.APIKey())
	return &poster{link: l, head: head, replies: bufio.NewReaderSize(l, BufferSize)}, err
}

func (p *poster) queue(request []byte) {
	p.held = append(fmt.Appendf(append(p.held, p.head...), "Content-Length: %d\r\n\r\n", len(request)), request...)
}

func (p *poster) Next() ([]byte, error) {
	response, err := http.ReadResponse(p.replies, nil)
	if p.body.Reset(); err == nil {
		_, err = p.body.ReadFrom(response.Body)
	}
	return p.body.Bytes(), err
}
