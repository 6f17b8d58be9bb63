package api_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gorilla/websocket"

	"beacon/actors/core"
	"beacon/gateway/api"
	"beacon/gateway/client"
	"beacon/gateway/edge"
	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// node is a whole node in this process, with the test standing at the journal's storage boundary.
type node struct {
	*core.Core
	t   *testing.T
	url string

	doomed bool // the test expects the core to stop by itself

	holding atomic.Bool
	held    chan chan error // a commit that waits for the test's word
}

// Commit implements journal.Storage. A held commit gets to the real store only if the test sends nil or errTorn.
func (n *node) Commit(head store.Head, writes []store.Write) error {
	if !onlyAudit(writes) && n.holding.CompareAndSwap(true, false) {
		verdict := make(chan error)
		n.held <- verdict
		if err := <-verdict; errors.Is(err, errTorn) {
			return n.tear(head, writes)
		} else if err != nil {
			return err
		}
	}
	return n.Store.Commit(head, writes)
}

func onlyAudit(writes []store.Write) bool {
	return !slices.ContainsFunc(writes, func(w store.Write) bool {
		return store.Space(w.Key[0]) != store.Audit && !bytes.Contains(w.Key, []byte("nonce:audit "))
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, limits ...string) *node {
	// An entity on probation saves its count of pulses in a commit of its own, and a test would hold the wrong one.
	limits = append([]string{"established_after_pulses=0"}, limits...)
	dir := t.TempDir()
	db := must(store.Open(dir))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	n := &node{t: t, url: "http://" + listener.Addr().String(), held: make(chan chan error)}
	n.Core = core.New(core.Config{
		Store: db, Storage: n, Limits: must(protocol.NewLimits(protocol.Swarm, limits...)),
		Notary: signing.NewNotary("localhost", signing.NewKey(), ""), Metrics: must(metrics.New()),
		DiskFree: func() (int64, error) { return folder.Free(dir) },
	})
	shared := edge.New(n.Core, edge.Config{AdminToken: "admin"})
	gateway := api.New(shared, api.Config{Profile: protocol.Swarm})
	must(0, n.Start())
	shared.Serve(listener, nil, gateway, func(err error) { t.Error(err) })
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		shared.Shutdown(ctx)
		gateway.Close()
		if err := n.Close(); (err != nil) != n.doomed {
			t.Errorf("the core closed with %v", err)
		}
		_ = db.Close()
	})
	return n
}

func (n *node) acquire(handle string, beacon client.Declaration) *client.Client {
	c := must(client.New(n.url))
	c.Key = signing.NewKey()
	must(c.Acquire(n.t.Context(), protocol.EntityDeclaration{Handle: handle}, beacon))
	return c
}

// ready waits for a new epoch.
func (n *node) ready() {
	for range time.Tick(time.Millisecond) {
		if n.Ready() {
			return
		}
	}
}

// until waits for a condition on the core's census.
func (n *node) until(what string, holds func(awake, queued, pending int) bool) {
	n.t.Helper()
	for tick, deadline := time.Tick(time.Millisecond), time.Now().Add(time.Minute); !holds(n.Census()); <-tick {
		if time.Now().After(deadline) {
			n.t.Fatalf("still waiting for %s", what)
		}
	}
}

type socket struct{ *websocket.Conn }

type reply struct {
	Type  string          `json:"type"`
	Error *protocol.Error `json:"error"`
	protocol.Ack
}

func (n *node) dial(c *client.Client) socket {
	ws := must(c.Dial(n.t.Context()))
	n.t.Cleanup(func() { _ = ws.Close() })
	_ = ws.SetReadDeadline(time.Now().Add(time.Minute))
	return socket{ws}
}

func (s socket) send(text string) socket {
	return must(s, s.WriteMessage(websocket.TextMessage, []byte(text)))
}

func (s socket) next() (r reply) {
	_, text, err := s.ReadMessage()
	err = json.Unmarshal(must(text, err), &r)
	return must(r, err)
}
