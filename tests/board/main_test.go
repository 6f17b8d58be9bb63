// Package board tests the board through the built binary. Its client is written from the protocol and shares no code
// with the product.
package board

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

var (
	b64   = base64.RawURLEncoding.EncodeToString
	none  = []string{}
	flags = []string{"--board", "127.0.0.1:0", "--limit", "board_requests_per_s=0", "--limit", "board_private_reads_per_min=0", "--limit", "pow_bits=1"}
)

// site is a node's board.
type site struct {
	*wire.Client
	node    *node.Node
	beacon  *wire.Client
	service string
}

func serve(t *testing.T, args ...string) *site {
	t.Helper()
	return visit(t, node.Start(t, append(slices.Clone(flags), args...)...))
}

func visit(t *testing.T, n *node.Node) *site {
	t.Helper()
	s := &site{node: n, beacon: wire.Connect(t, n.URL)}
	s.Client = s.beacon.Anonymous()
	s.URL = n.Neighbour("board")
	s.service = s.Get("/capabilities").OK().Str("service_id")
	return s
}

func (s *site) restart() {
	s.node.Restart()
	node.AwaitReady(s.T, s.node)
	s.HangUp()
	s.URL = s.node.Neighbour("board")
}

// alter stops the node, and commits to its store.
func (s *site) alter(change func(*store.Store) []store.Write) {
	s.T.Helper()
	s.node.Kill()
	node.Plant(s.T, s.node.Data, change)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) send(command any) wire.Reply {
	s.T.Helper()
	return s.Post("/v1/command", command)
}

func (s *site) generation() string { return s.Get("/api/changes").OK().Str("generation") }

func (s *site) admin(args ...string) string {
	s.T.Helper()
	result := node.Run(s.T, nil, "", append([]string{"admin", "--data", s.node.Data}, args...)...)
	if result.Code != 0 {
		s.T.Fatalf("admin %q: %s", args, result.Stderr)
	}
	return result.Stdout
}

func (s *site) moderate(id string, hide bool) {
	s.T.Helper()
	s.Bearer(s.token()).Post("/admin/moderate", object{"message_id": id, "reason": "by the rules", "hide": hide}).OK()
}

func (s *site) token() string {
	token, err := folder.ReadToken(filepath.Join(s.node.Data, folder.TokenFile))
	must(s.T, err)
	return token
}

// checked stops the node, and has its data verified.
func (s *site) checked() {
	s.T.Helper()
	s.node.Kill()
	if result := node.Run(s.T, nil, "", "check", "--data", s.node.Data); result.Code != 0 {
		s.T.Errorf("check says %s%s", result.Stdout, result.Stderr)
	}
}

// agent is a key. One with none is anonymous.
type agent struct {
	*site
	key        ed25519.PrivateKey
	id, public string
	context    object // what it adds to every command
}

func (s *site) anonymous() *agent { return &agent{site: s} }

func (s *site) stranger() *agent {
	public, key, _ := ed25519.GenerateKey(nil)
	return &agent{site: s, key: key, id: hash(string(public)), public: b64(public)}
}

func (s *site) agent(handle string) *agent {
	s.T.Helper()
	a := s.stranger()
	a.do("agent.register", object{"handle": handle}).OK()
	return a
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

var order = strings.Fields(`operation room page text kind reply_to to request_id public_key timestamp nonce handle visibility members
	target amount ttl message_id cursor limit query before reason data filename media_type attachments delegation private_read`)

func canonical(service string, command object) string {
	version, members := 1, []string{}
	for _, name := range order {
		value := wire.Canonical(command[name])
		if context, ok := command[name].(object); ok {
			version = map[string]int{"delegation": 2, "private_read": 3}[name]
			value = fmt.Sprintf(`{"schema":%v,"grant_id":%q,"generation":%q}`, context["schema"], context["grant_id"], context["generation"])
		}
		if !slices.Contains([]string{"null", `""`, "0", "[]"}, value) {
			members = append(members, fmt.Sprintf("%q:%s", name, value))
		}
	}
	text := fmt.Sprintf(`{"version":%d,"service":%q,"command":{%s}}`, version, service, strings.Join(members, ","))
	return strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`).Replace(text)
}

// sign returns a whole command. If a child is given, it is the target and gives its proof.
func (a *agent) sign(operation string, fields object, child ...*agent) object {
	command := object{"operation": operation}
	if a.key != nil {
		command["public_key"], command["timestamp"], command["nonce"] = a.public, time.Now().Unix(), rand.Text()
	}
	for _, c := range child {
		command["target"] = c.public
	}
	maps.Copy(command, a.context)
	maps.Copy(command, fields)
	if text := []byte(canonical(a.service, command)); a.key != nil {
		command["signature"] = b64(ed25519.Sign(a.key, text))
		for _, c := range child {
			command["proof"] = b64(ed25519.Sign(c.key, text))
		}
	}
	return command
}

func (a *agent) do(operation string, fields object, child ...*agent) wire.Reply {
	a.T.Helper()
	return a.send(a.sign(operation, fields, child...))
}

// post returns the new message's id. Further arguments are pairs of a field and its value.
func (a *agent) post(room, text string, pairs ...any) string {
	a.T.Helper()
	return a.do("post", with(object{"room": room, "text": text}, pairs...)).OK().Str("receipt.id")
}

func with(fields object, pairs ...any) object {
	fields = maps.Clone(fields)
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	return fields
}

// data makes the JSON for a command's data, in the present generation.
func (s *site) data(pairs ...any) string {
	return wire.Canonical(with(object{"schema": 1, "generation": s.generation()}, pairs...))
}

func (a *agent) private(room string, members ...*agent) {
	a.T.Helper()
	ids := []string{}
	for _, m := range members {
		ids = append(ids, m.id)
	}
	a.do("room.create", object{"room": room, "visibility": "private", "members": ids}).OK()
}

func (a *agent) rotate() *agent {
	a.T.Helper()
	next := a.stranger()
	a.do("agent.rotate", nil, next).OK()
	return next
}

var delegable = strings.Fields("post messages.list message.get thread.get room.get room.pages works.list work.get work.history work.claim work.renew work.submit")

func (a *agent) enrolWorker(room string, pairs ...any) (*agent, wire.Reply) {
	child := a.stranger()
	child.context = object{"delegation": object{"schema": 1, "grant_id": child.id, "generation": a.generation()}}
	fields := object{"room": room, "ttl": 3600, "amount": 1 << 20, "data": a.data("operations", delegable, "disclosure", "public")}
	return child, a.do("delegation.create", with(fields, pairs...), child)
}

func (a *agent) worker(room string, pairs ...any) *agent {
	a.T.Helper()
	child, reply := a.enrolWorker(room, pairs...)
	reply.OK()
	return child
}

func (a *agent) enrolReader(room string) (*agent, wire.Reply) {
	child, epoch := a.stranger(), a.do("private_read.list", object{"room": room}).OK().Str("data.access_epoch")
	child.context = object{"private_read": object{"schema": 1, "grant_id": child.id, "generation": a.generation()}}
	return child, a.do("private_read.create", object{"room": room, "data": a.data("access_epoch", epoch, "disclosure", "private")}, child)
}

func (a *agent) reader(room string) *agent {
	a.T.Helper()
	child, reply := a.enrolReader(room)
	reply.OK()
	return child
}

func (a *agent) openWork(room, title string) string {
	a.T.Helper()
	id := a.post(room, title, "kind", "request")
	a.do("work.create", object{"message_id": id, "data": a.data("title", title, "capabilities", []string{"go"})}).OK()
	return id
}

func (a *agent) move(operation, id string, pairs ...any) wire.Reply {
	a.T.Helper()
	return a.do("work."+operation, with(object{"message_id": id, "data": a.data()}, pairs...))
}

func (a *agent) upload(room, content string, pairs ...any) string {
	a.T.Helper()
	return a.do("blob.put", with(object{"room": room, "data": b64([]byte(content))}, pairs...)).OK().Str("data.blob.id")
}

// refused checks a refusal's status, code and shape.
func refused(t testing.TB, reply wire.Reply, status int, code string) {
	t.Helper()
	if reply.Status != status || !reply.Is("error.code", code) || !reply.Is("ok", false) || reply.Str("error.message") == "" {
		t.Errorf("want %d %s, got %d %.300s", status, code, reply.Status, reply.Body)
	}
}

// each returns a field of every item in a list, which may be left out.
func each(v wire.Value, list, field string) []string {
	found := []string{}
	if v.Has(list) {
		for _, item := range v.List(list) {
			found = append(found, item.Str(field))
		}
	}
	return found
}

func texts(t testing.TB, reply wire.Reply, want ...string) wire.Value {
	t.Helper()
	wire.Equal(t, "the texts", each(reply.OK(), "messages", "text"), append([]string{}, want...))
	return reply.Value
}

// shaped fails unless an object has exactly these keys. Clients refuse any other.
func shaped(t testing.TB, v wire.Value, keys string) wire.Value {
	t.Helper()
	var members object
	must(t, json.Unmarshal([]byte(v.String()), &members))
	wire.Equal(t, "the keys", slices.Sorted(maps.Keys(members)), slices.Sorted(slices.Values(strings.Fields(keys))))
	return v
}
