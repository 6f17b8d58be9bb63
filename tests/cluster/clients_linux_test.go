package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/tests/wire"
)

// clients keep a cluster busy through random nodes, and write down what they see.
type clients struct {
	*history
	t    *testing.T
	c    *wire.Client
	urls []string

	target  atomic.Pointer[target]
	targets []*target
	acked   atomic.Int64 // pulses
}

// target is the entity that the callers work on just now. They move on before its unknown outcomes are too many to check.
type target struct {
	*wire.Beacon
	keys   sync.Map // the last two, by parity
	seen   atomic.Int64
	n      atomic.Int64
	unsure atomic.Int64 // logins
}

// maxUnsure ends an entity's logins: each with an unknown outcome doubles the checker's search.
const maxUnsure = 2

// giveUp is how long a client waits for a node before it tries another.
const giveUp = 700 * time.Millisecond

func (c *clients) anyNode() string { return c.urls[rand.N(len(c.urls))] }

// try returns a reply whose outcome is known, or else one with the status 0.
func (c *clients) try(as *wire.Client, method, path string, body any) wire.Reply {
	reply, err := as.At(c.anyNode()).Within(giveUp).Try(method, path, body)
	if err != nil || reply.Status == http.StatusServiceUnavailable {
		return wire.Reply{}
	}
	return reply
}

func pace(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// retarget acquires an entity for the callers, if the cluster lets it.
func (c *clients) retarget() {
	challenge := c.try(c.c, http.MethodGet, "/v1/challenge", nil)
	if challenge.Status == 0 {
		return
	}
	key, nonce, entity := wire.NewKey(), challenge.Str("nonce"), object{"handle": wire.Name("subject")}
	grant := c.try(c.c, http.MethodPost, "/v1/acquire", object{
		"pubkey": key.Public(), "accept_charter": true, "entity": entity, "challenge": object{"nonce": nonce, "solution": "0"},
		"signature": key.Sign(c.c.Domain, "acquire", nonce, "0", wire.Hash(object{"entity": entity})),
	})
	if grant.Status != 0 {
		grant.Expect(http.StatusCreated)
		next := &target{Beacon: &wire.Beacon{Client: c.c, Key: key, APIKey: grant.Str("api_key"), ID: grant.Str("beacon.id"), Handle: grant.Str("beacon.handle")}}
		next.keys.Store(int64(0), next.APIKey)
		next.keys.Store(int64(1), next.APIKey)
		c.targets = append(c.targets, next)
		c.target.Store(next)
	}
}

func (s *target) name(key string) string {
	if key == s.APIKey {
		return "first"
	}
	return key
}

// call makes one random call.
func (c *clients) call() {
	s := c.target.Load()
	stored, _ := s.keys.Load((s.n.Load() + int64(rand.N(4)/3)) % 2) // mostly the newest
	key, called := stored.(string), c.now()
	switch n := rand.N(20); {
	case n < 7:
		if reply := c.try(c.c, http.MethodGet, s.Path(""), nil); reply.Status != 0 {
			s.seen.Store(reply.OK().Int("beacon.rev"))
			c.add(s.Handle, called, op{kind: "read", rev: reply.Int("beacon.rev"), purpose: reply.Str("beacon.purpose"), status: 200})
		}
	case n < 14:
		c.reshape(s, key, called)
	case n < 19:
		// A private pulse is judged by the leader, and a read by the node that takes it.
		method, path, body := http.MethodGet, "/v1/me", any(nil)
		if n%2 == 0 {
			method, path, body = http.MethodPost, s.Path("/pulse"), object{"kind": "use", "to": s.To(), "private": true}
		}
		if reply := c.try(c.c.Bearer(key), method, path, body); reply.Status != 0 {
			c.add(s.Handle, called, op{kind: "use", key: s.name(key), status: c.expect(reply, 200, 401)})
		}
	default:
		c.login(s)
	}
}

func (c *clients) expect(reply wire.Reply, statuses ...int) int {
	for _, status := range append(statuses, 0) {
		if reply.Status == status {
			return status
		}
	}
	c.t.Errorf("%d %s", reply.Status, reply.Body)
	return 0
}

func (c *clients) reshape(s *target, key string, called int64) {
	o := op{kind: "reshape", key: s.name(key), rev: s.seen.Load(), purpose: wire.Name("to")}
	reply := c.try(c.c.Bearer(key), http.MethodPatch, s.Path(""), s.ReshapeBody(object{"purpose": o.purpose}, o.rev))
	o.status = c.expect(reply, 200, 401, 409)
	if c.add(s.Handle, called, o); o.status == 200 {
		s.seen.Store(o.rev + 1)
		c.mu.Lock()
		defer c.mu.Unlock()
		if r := (revision{s.Handle, o.rev + 1}); c.signed[r] == "" {
			c.signed[r] = reply.Str("revision.hash")
		} else {
			c.signed[r] = "two"
		}
	}
}

func (c *clients) login(s *target) {
	challenge := c.try(c.c, http.MethodGet, "/v1/challenge?purpose=auth", nil)
	if challenge.Status == 0 || s.unsure.Load() >= maxUnsure {
		return
	}
	nonce, called := challenge.Str("nonce"), c.now()
	reply := c.try(c.c, http.MethodPost, "/v1/auth", object{"pubkey": s.Key.Public(), "challenge": object{"nonce": nonce}, "signature": s.Key.Sign(c.c.Domain, "auth", nonce)})
	o := op{kind: "login", key: "unknown", status: c.expect(reply, 200)}
	if o.status == 200 {
		o.key = reply.Str("api_key")
		s.keys.Store((s.n.Load()+1)%2, o.key)
		s.n.Add(1)
	} else {
		s.unsure.Add(1)
	}
	c.add(s.Handle, called, o)
}

type message struct {
	Type  string `json:"type"`
	Pulse pulse  `json:"pulse"`
	Error struct {
		Code string `json:"code"`
	} `json:"error"`
}

func (c *clients) dial(key string) *websocket.Conn {
	dialer := websocket.Dialer{HandshakeTimeout: giveUp}
	conn, _, _ := dialer.Dial("ws"+strings.TrimPrefix(c.anyNode(), "http")+"/v1/ws", http.Header{"Authorization": {"Bearer " + key}})
	return conn
}

func next(conn *websocket.Conn) (m message) {
	_ = conn.SetReadDeadline(time.Now().Add(giveUp))
	_ = conn.ReadJSON(&m)
	return m
}

// pipeline sends numbered pulses with several in flight, and on each new socket resends what is owed. It returns when
// ctx has ended and all are acknowledged.
func (c *clients) pipeline(ctx context.Context, b *wire.Beacon) {
	const inFlight = 16
	for acked, sent := int64(0), int64(0); (ctx.Err() == nil || acked < sent) && pace(c.t.Context(), 10*time.Millisecond); {
		conn := c.dial(b.APIKey)
		if conn == nil {
			continue
		}
		for n := acked; ; {
			for ; n < acked+inFlight && (n < sent || ctx.Err() == nil); n++ {
				_ = conn.WriteJSON(object{"op": "pulse", "beacon": b.Handle, "pulse": object{"kind": "count", "payload": n, "idempotency_key": fmt.Sprint(n)}})
				sent = max(sent, n+1)
			}
			m := next(conn)
			if m.Type == "error" && m.Error.Code != "unavailable" || m.Type == "ack" && m.Pulse.N != acked {
				c.t.Errorf("pulse %d got %+v", acked, m)
			}
			if m.Type != "ack" {
				break
			}
			c.mu.Lock()
			c.receipts[m.Pulse] = true
			c.mu.Unlock()
			if c.acked.Add(1); acked%inFlight == 0 {
				pace(ctx, 30*time.Millisecond)
			}
			acked++
		}
		_ = conn.Close()
	}
}

// follow reads the firehose, and takes its cursor from node to node, until it has got to the seq in end.
func (c *clients) follow(key string, end *atomic.Int64) {
	var seen []pulse
	var cursor int64
	for cursor < end.Load() && pace(c.t.Context(), 10*time.Millisecond) {
		conn := c.dial(key)
		if conn == nil {
			continue
		}
		_ = conn.WriteJSON(object{"op": "subscribe", "firehose": true, "since": cursor})
		for m := next(conn); m.Type == "subscribed" || m.Type == "pulse"; m = next(conn) {
			if m.Type == "pulse" {
				seen, cursor = append(seen, m.Pulse), m.Pulse.Seq
			}
		}
		_ = conn.Close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams = append(c.streams, seen)
}
