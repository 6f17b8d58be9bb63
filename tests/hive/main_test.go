// Package hive tests the Hive relay, its commands and its bee, through the built binary.
package hive

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/runtime/nostr"
	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "engine" {
		engine()
		return
	}
	node.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relay is a node that serves a community.
type relay struct {
	*node.Node
	t *testing.T
}

// serve lifts the rate, unless a later flag sets one.
func serve(t *testing.T, flags ...string) relay {
	return relay{node.Start(t, append([]string{"--hive", "127.0.0.1:0", "--limit", "hive_events_per_min=0"}, flags...)...), t}
}

func (r relay) url() string { return r.Neighbour("hive") }

// http makes a request, with headers as name and value.
func (r relay) http(method, path, body string, headers ...string) (int, wire.Value) {
	r.t.Helper()
	request, err := http.NewRequest(method, r.url()+path, strings.NewReader(body))
	must(r.t, err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	return response.StatusCode, wire.Parse(r.t, string(text))
}

func (r relay) as(key *nostr.Key, method, path, body string) (int, wire.Value) {
	r.t.Helper()
	return r.http(method, path, body, "Authorization", key.Authorization(time.Now(), method, r.url()+path, []byte(body)))
}

// fold reads a route of an open community.
func (r relay) fold(path string) wire.Value {
	r.t.Helper()
	status, body := r.http("GET", "/hive/"+path, "")
	if status != http.StatusOK {
		r.t.Fatalf("/hive/%s: %d %s", path, status, body)
	}
	return body
}

func (r relay) admin(args ...string) node.Result {
	return node.Run(r.t, nil, "", append([]string{"admin", "--data", r.Data}, args...)...)
}

// member is a key, and a socket.
type member struct {
	*nostr.Key
	t         *testing.T
	url       string
	ws        *websocket.Conn
	challenge string
}

func (r relay) dial(key *nostr.Key) *member {
	r.t.Helper()
	m := &member{Key: key, t: r.t, url: "ws" + strings.TrimPrefix(r.url(), "http")}
	var err error
	m.ws, _, err = websocket.DefaultDialer.Dial(m.url, nil)
	must(r.t, err)
	r.t.Cleanup(func() { _ = m.ws.Close() })
	m.challenge = m.next().Want("0", "AUTH").Str("1")
	return m
}

func (r relay) connect(key *nostr.Key) *member {
	r.t.Helper()
	m := r.dial(key)
	m.send("AUTH", key.Answer(time.Now(), m.url, m.challenge))
	m.next().Want("0", "OK", "2", true)
	return m
}

func (r relay) newcomer() *member { return r.connect(nostr.NewKey()) }

func (m *member) send(parts ...any) {
	m.t.Helper()
	must(m.t, m.ws.WriteJSON(parts))
}

func (m *member) next() wire.Value {
	m.t.Helper()
	must(m.t, m.ws.SetReadDeadline(time.Now().Add(node.Patience)))
	_, text, err := m.ws.ReadMessage()
	must(m.t, err)
	return wire.Parse(m.t, string(text))
}

func (m *member) event(kind int, content string, tags ...[]string) *nostr.Event {
	return m.Sign(time.Now().Unix(), kind, append(nostr.Tags{{"nonce", rand.Text()}}, tags...), content)
}

var logs, lounge = []string{"h", "hive-logs"}, []string{"h", "hive-lounge"}

// verdict is an OK.
type verdict struct {
	wire.Value
	t *testing.T
}

func (m *member) publish(e *nostr.Event) verdict {
	m.t.Helper()
	m.send("EVENT", e)
	return verdict{m.next().Want("0", "OK", "1", e.ID), m.t}
}

// say publishes a message of a type, which is given without its prefix.
func (m *member) say(kind string, fields object) verdict {
	m.t.Helper()
	fields["type"] = "hive-" + kind
	return m.publish(m.event(9, wire.Canonical(fields), logs))
}

func (v verdict) accepted() (id string) {
	v.t.Helper()
	return v.Want("2", true, "3", "").Str("1")
}

func (v verdict) refused(prefix, mentioning string) {
	v.t.Helper()
	wantReason(v.t, v.Want("2", false).Str("3"), prefix, mentioning)
}

func wantReason(t *testing.T, reason, prefix, mentioning string) {
	t.Helper()
	if !strings.HasPrefix(reason, prefix+": ") || !strings.Contains(reason, mentioning) {
		t.Errorf("want %s: …%s…, got %q", prefix, mentioning, reason)
	}
}

// subscribe returns the stored events.
func (m *member) subscribe(id string, filters ...any) (events []wire.Value) {
	m.t.Helper()
	m.send(append([]any{"REQ", id}, filters...)...)
	for next := m.next(); !next.Is("0", "EOSE"); next = m.next() {
		events = append(events, next.Want("0", "EVENT", "1", id).Get("2"))
	}
	return events
}

func (m *member) query(filters ...any) []wire.Value {
	m.t.Helper()
	defer m.send("CLOSE", "query")
	return m.subscribe("query", filters...)
}

func (m *member) wantClosed(prefix, mentioning string, filters ...any) {
	m.t.Helper()
	m.send(append([]any{"REQ", "refused"}, filters...)...)
	wantReason(m.t, m.next().Want("0", "CLOSED", "1", "refused").Str("2"), prefix, mentioning)
}

// flood publishes many large events without waiting for each, and returns their ids.
func (m *member) flood(events int) (ids []string) {
	m.t.Helper()
	for i := range events {
		e := m.event(1, fmt.Sprint(i, strings.Repeat("x", 60_000)))
		ids = append(ids, e.ID)
		m.send("EVENT", e)
	}
	for _, id := range ids {
		m.next().Want("0", "OK", "1", id, "2", true)
	}
	return ids
}

func soon() int64 { return time.Now().Add(time.Hour).Unix() }
