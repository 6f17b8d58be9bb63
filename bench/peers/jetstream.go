package main

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/gorilla/websocket"

	"beacon/bench/host"
	"beacon/bench/load"
)

const natsSettings = `
listen: "127.0.0.1:-1"
max_pending: 256MB
write_deadline: "60s"
jetstream { store_dir: %q, %s }
websocket { listen: "127.0.0.1:-1", no_tls: true }
`

var natsListening = regexp.MustCompile(`(?s)websocket clients on ws://(\S+).*Server is ready`)

// batching is one of JetStream's ways to take many messages at once.
type batching int

const (
	pipelined batching = iota // each is acknowledged
	atomic                    // one acknowledgement, and one sync
	fast                      // acknowledgements thin out as the batch goes on
)

// jetStream is one stream on file storage, with one subject.
type jetStream struct {
	urls     []string // a replica on each
	batching batching
}

// startJetStream fills a stream for a replay without syncing, which would take minutes, and syncs from the restart on.
func startJetStream(path string, sync bool, batches batching) starter {
	return func(ctx context.Context, t *trial) error {
		j := new(jetStream)
		if t.plan.Batch > 1 && t.stored == 0 {
			j.batching = batches
		}
		start := func(sync bool) error {
			err := startNATS(ctx, t.Server, path, sync, "")
			j.urls = []string{t.URL()}
			return err
		}
		t.system, t.restart = j, func() error { return start(sync) }
		if err := start(sync && t.stored == 0); err != nil {
			return err
		}
		return j.create(ctx)
	}
}

func startNATS(ctx context.Context, server *host.Server, path string, sync bool, more string) error {
	durability := ""
	if sync {
		durability = "sync_interval: always"
	}
	file, err := configure(server, "nats.conf", natsSettings+"%s", server.Data(), durability, more)
	if err != nil {
		return err
	}
	return server.Start(ctx, natsListening, path, "--config", file)
}

func (j *jetStream) create(ctx context.Context) error {
	c, err := dialNATS(ctx, j.urls[0], "setup", nil)
	if err != nil {
		return err
	}
	defer c.Close()
	if len(j.urls) > 1 { // a cluster with no leader yet drops the request
		defer time.AfterFunc(2*time.Second, func() { _ = c.Close() }).Stop()
	}
	const stream = `{"name":"S","subjects":["s"],"storage":"file","num_replicas":%d,"max_consumers":1000000,"allow_atomic":%t,"allow_batched":%t}`
	return c.call("STREAM.CREATE.S", fmt.Sprintf(stream, len(j.urls), j.batching == atomic, j.batching == fast), func([]byte) {})
}

// publisher puts all that is queued into one frame.
type publisher struct {
	*natsConn
	batching batching
	payloads [][]byte
	frame    []byte
	headers  []byte
}

func (j *jetStream) Sender(ctx context.Context, lane load.Lane) (load.Sender, error) {
	c, err := dialNATS(ctx, j.urls[lane.Index%len(j.urls)], "r"+strconv.Itoa(lane.Index), lane.Drained)
	if err == nil && j.batching == fast {
		err = c.say("SUB %s.> 3\r\n", c.inbox)
	}
	if err != nil {
		return nil, err
	}
	return &publisher{natsConn: c, batching: j.batching, payloads: lane.Payloads}, c.Ready(nil)
}

func appendNumber(dst []byte, before string, n int) []byte {
	return strconv.AppendInt(append(dst, before...), int64(n), 10)
}

func (p *publisher) Queue(first, n int) {
	for i := range n {
		payload := p.payloads[(first+i)%len(p.payloads)]
		switch p.headers = p.headers[:0]; p.batching {
		case atomic:
			p.openAtomic(first, i+1, i+1 == n)
		case fast:
			p.openFast(first, i+1, i+1 == n)
		default:
			p.frame = append(append(p.frame, "PUB s "...), p.inbox...)
		}
		p.frame = append(appendNumber(p.frame, " ", len(p.headers)+len(payload)), "\r\n"...)
		p.frame = append(append(append(p.frame, p.headers...), payload...), "\r\n"...)
	}
}

func (p *publisher) openAtomic(batch, position int, last bool) {
	p.headers = appendNumber(append(append(p.headers, "NATS/1.0\r\nNats-Batch-Id: "...), p.inbox...), "-", batch)
	p.headers = appendNumber(p.headers, "\r\nNats-Batch-Sequence: ", position)
	if p.frame = append(p.frame, "HPUB s"...); last {
		p.headers = append(p.headers, "\r\nNats-Batch-Commit: 1"...)
		p.frame = append(append(p.frame, ' '), p.inbox...)
	}
	p.headers = append(p.headers, "\r\n\r\n"...)
	p.frame = appendNumber(p.frame, " ", len(p.headers))
}

// openFast writes the reply subject <inbox>.<batch>.<flow>.<gap mode>.<position>.<start, append or commit>.$FI.
func (p *publisher) openFast(batch, position int, last bool) {
	op := min(position-1, 1)
	if last {
		op = 2
	}
	p.frame = append(append(append(append(p.frame, "PUB s "...), p.inbox...), '.'), p.inbox...)
	p.frame = append(appendNumber(appendNumber(appendNumber(p.frame, "-", batch), ".1000.fail.", position), ".", op), ".$FI"...)
}

func (p *publisher) Flush() error {
	frame := p.frame
	p.frame = frame[:0]
	return p.Send(websocket.BinaryMessage, frame)
}

func (p *publisher) Await(_, n int) (accepted int, refusal error) {
	for answered := 0; answered < n; {
		ack, err := p.next()
		if err != nil {
			return 0, err
		}
		covers := 1
		if p.batching != pipelined {
			covers = n
		}
		switch {
		case bytes.HasPrefix(ack, []byte(`{"type":"ack"`)): // the pace of a fast batch
			continue
		case bytes.HasPrefix(ack, []byte(`{"stream":"S","seq":`)) && (covers == 1 || bytes.HasSuffix(ack, fmt.Appendf(nil, `"count":%d}`, n))):
			accepted += covers
		default:
			refusal = load.Refusal(ack)
		}
		answered += covers
	}
	return accepted, refusal
}

// consumer is what the NATS clients call an ordered consumer: pushed, unacknowledged, in memory, with flow control.
type consumer struct {
	*natsConn
	early []byte
}

func (j *jetStream) Subscriber(ctx context.Context, index int, replay bool) (load.Subscriber, error) {
	conn, err := dialNATS(ctx, j.urls[index%len(j.urls)], "d"+strconv.Itoa(index), nil)
	if err != nil {
		return nil, err
	}
	const request = `{"stream_name":"S","config":{"deliver_subject":%q,"deliver_policy":%q,"ack_policy":"none","max_deliver":1,` +
		`"flow_control":true,"idle_heartbeat":30000000000,"mem_storage":true,"num_replicas":1}}`
	c, from := &consumer{natsConn: conn}, "new"
	if replay {
		from = "all"
	}
	return c, c.Ready(c.call("CONSUMER.CREATE.S", fmt.Sprintf(request, c.inbox, from), func(body []byte) { c.early = append(c.early, body...) }))
}

func (c *consumer) Receive(visit func([]byte)) (err error) {
	for body := c.early; err == nil; body, err = c.next() {
		visit(body)
	}
	return err
}
