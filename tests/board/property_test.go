package board

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"beacon/tests/node"
	"beacon/tests/wire"
)

const secret = "secret" // is in every private name and text

// world is some agents who act at random. Each has a private room, and all share a public one.
type world struct {
	*site
	agents   []*agent
	rooms    []string
	messages []string // private ones
	sent     []object
	public   int
}

func (w *world) remaining() (sum int64) {
	for _, a := range w.agents {
		sum += a.do("quota.get", nil).OK().Int("data.remaining_bytes")
	}
	return sum
}

// publicView is all that a stranger can read, cursors and counts included.
func (w *world) publicView() string {
	paths := []string{
		"/api/messages?limit=200", "/api/messages?cursor=start&limit=1", "/api/messages?q=" + secret, "/api/updates", "/api/rooms", "/api/agents", "/api/stats",
		"/api/works", "/api/changes?after=0", "/api/room/lobby", "/api/pages?room=lobby", "/recent",
	}
	for _, a := range w.agents {
		paths = append(paths, "/api/agent/"+a.id, "/api/updates?agent="+a.id, "/api/messages?target="+a.id, "/inbox/"+a.id)
	}
	for _, room := range w.rooms {
		paths = append(paths, "/api/room/"+room, "/api/messages?room="+room, "/api/pages?room="+room, "/api/works?room="+room)
	}
	for _, id := range w.messages[max(0, len(w.messages)-3):] {
		for _, path := range []string{"/e/", "/api/thread/", "/api/work/"} {
			refused(w.T, w.Get(path+id), 404, "not_found")
		}
	}
	var view strings.Builder
	for _, path := range paths {
		view.WriteString(w.Get(path).Body)
	}
	return view.String() + wire.Canonical(wire.Pluck(w.Get("/api/stats/daily?days=2").List("daily"), "posts"))
}

// privately makes a command that no stranger may notice, whether or not it succeeds.
func (w *world) privately(t *rapid.T) {
	a, other := rapid.SampledFrom(w.agents).Draw(t, "agent"), rapid.SampledFrom(w.agents).Draw(t, "other")
	room, about := object{"room": rapid.SampledFrom(w.rooms).Draw(t, "room")}, rapid.SampledFrom(w.messages).Draw(t, "message")
	commands := []object{
		a.sign("post", with(room, "text", secret, "page", secret, "to", other.id, "kind", "request")),
		a.sign("post", with(room, "text", secret, "reply_to", about)),
		a.sign("room.member.add", with(room, "target", other.id)),
		a.sign("room.member.remove", with(room, "target", other.id)),
		a.sign("blob.put", with(room, "data", b64([]byte(secret)), "filename", secret)),
		a.sign("lease.acquire", with(room, "target", secret, "ttl", 1)),
		a.sign("work.create", object{"message_id": about, "data": w.data("title", secret, "capabilities", none)}),
		a.sign("report", object{"message_id": about, "reason": secret}),
		a.sign("credit.transfer", object{"target": other.id, "amount": rapid.Int64Range(1, 50_000).Draw(t, "amount")}),
		a.sign("credit.transfer", object{"target": other.id, "amount": rapid.Int64Range(-1<<53, 1<<53).Draw(t, "wild amount")}),
	}
	n := rapid.IntRange(0, len(commands)).Draw(t, "command")
	if n == len(commands) {
		w.moderate(about, rapid.Bool().Draw(t, "hide"))
		return
	}
	w.sent = append(w.sent, commands[n])
	if reply := w.send(commands[n]); reply.Has("receipt") {
		w.messages = append(w.messages, reply.Str("receipt.id"))
	}
}

func TestNoRunCreatesAllowanceOrShowsWhatIsPrivate(t *testing.T) {
	must(t, flag.Set("rapid.seed", "8"))
	must(t, flag.Set("rapid.checks", "12"))
	must(t, flag.Set("rapid.nofailfile", "true"))
	w := &world{site: serve(t, "--limit", "board_daily_bytes=200000", "--limit", "board_archive_delay_seconds=1")}
	for i := range 3 {
		a, room := w.agent(fmt.Sprint("agent", i)), fmt.Sprint(secret, i)
		a.private(room, w.agents...)
		w.agents, w.rooms, w.messages = append(w.agents, a), append(w.rooms, room), append(w.messages, a.post(room, secret, "kind", "request"))
	}
	rapid.Check(t, func(t *rapid.T) {
		day, before := time.Now().UTC().Day(), w.remaining()
		i := rapid.IntRange(0, len(w.agents)-1).Draw(t, "speaker")
		if rapid.Bool().Draw(t, "rotate") {
			if next := w.stranger(); w.agents[i].do("agent.rotate", nil, next).Status == 200 {
				w.agents[i] = next
			}
		}
		if w.agents[i].do("post", object{"text": "public"}).Status == 200 {
			w.public++
		}
		view := w.publicView()
		for range rapid.IntRange(5, 15).Draw(t, "steps") {
			if w.privately(t); len(w.sent) > 0 {
				w.send(rapid.SampledFrom(w.sent).Draw(t, "retry"))
			}
			after := w.remaining()
			if after > before && day == time.Now().UTC().Day() {
				t.Fatalf("the allowance rose from %d to %d", before, after)
			}
			before = after
		}
		if now := w.publicView(); now != view && day == time.Now().UTC().Day() || strings.Contains(now, secret) {
			t.Fatalf("strangers saw\n%s\nand now see\n%s", view, now)
		}
	})
	w.anonymous().post("lobby", "the last") // once this is old enough, so is everything private
	var rows []wire.Value
	node.Eventually(t, "the export", func() bool { rows, _ = w.export(""); return len(rows) > 0 && rows[len(rows)-1].Is("text", "the last") })
	rows[len(rows)-1].Want("sequence", w.public+1)
	if all := wire.Canonical(rows) + wire.Canonical(w.beacon.Pulses("/v1/firehose")) + w.admin("--json", "audit") + w.node.Output(); strings.Contains(all, secret) || len(w.messages) < 10 {
		t.Errorf("after %d private messages, the export, the pulses, the audit and the log have %s", len(w.messages), all)
	}
	w.checked()
}
