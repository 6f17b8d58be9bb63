package hits

import (
	"encoding/base64"
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"beacon/tests/wire"
)

func TestTheReportCountsEachWay(t *testing.T) {
	t.Parallel()
	s := serve(t)
	early, late := time.Now().UTC().Add(-23*time.Hour), time.Now().UTC().Add(23*time.Hour) // never on one day
	earlyDay, lateDay := early.Format(time.DateOnly), late.Format(time.DateOnly)
	s.send(hit("/a", gptBot, "occurredAt", early), hit("/a", "ChatGPT-User", "occurredAt", late), hit("/b", "ClaudeBot", "occurredAt", late))
	s.post(s.addKey("other.org"), batch("other.org", hit("/a", gptBot, "occurredAt", early))).expect(200)

	all := s.report().Want("total.hits", 4, "until", lateDay)
	for dimension, want := range map[string]object{
		"site": {"example.com": 3, "other.org": 1}, "day": {earlyDay: 2, lateDay: 2}, "provider": {"OpenAI": 3, "Anthropic": 1},
		"agent": {"GPTBot": 2, "ChatGPT-User": 1, "ClaudeBot": 1}, "category": {"training": 3, "answer_fetch": 1}, "path": {"/a": 3, "/b": 1},
	} {
		wire.Equal(t, dimension, by(all, dimension), want)
	}
	wire.Equal(t, "one site", by(s.report("WWW.Other.org"), "day"), object{earlyDay: 1})
	wire.Equal(t, "since", by(s.report("--since", lateDay), "day"), object{lateDay: 2})
	wire.Equal(t, "until", by(s.report("--until", earlyDay, "--days", "1"), "day"), object{earlyDay: 2})
	wire.Equal(t, "top", by(s.report("--top", "1"), "agent"), object{"GPTBot": 2, "(other)": 2})
	contains(t, s.admin("report", "none.test"), "0 hits on none.test")
	contains(t, s.try("report", "--by", "colour").Stderr, "--by takes")
	contains(t, s.try("report", "--since", lateDay, "--until", earlyDay).Stderr, "must not be after")
	if lines := s.admin("export", "other.org"); strings.Contains(lines, "\n") || !strings.Contains(lines, `"site":"other.org"`) {
		t.Errorf("the export of one site is %s", lines)
	}
}

func TestVisitorsTextStaysTextAndThePageNeedsTheToken(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.send(hit("=1+1", gptBot), hit("/<script>x</script>\x1b[2J\n\",", gptBot))
	rows, err := csv.NewReader(strings.NewReader(s.admin("report", "--csv", "--by", "path"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	wire.Equal(t, "CSV", rows, [][]string{
		{"by", "name", "hits", "signed", "verified", "unverified", "spoofed_suspected"},
		{"path", `/<script>x</script>\u001b[2J\u000a",`, "1", "0", "0", "1", "0"},
		{"path", "'=1+1", "1", "0", "0", "1", "0"},
	})
	contains(t, s.admin("report"), `\u001b[2J\u000a`)

	beacon := wire.Connect(t, s.URL)
	for _, path := range []string{"page", "report", "log", "keys"} {
		beacon.Bearer(s.key).Get("/admin/hits/"+path).Refused(401, "unauthorized")
	}
	basic := func(password string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+password))
	}
	for _, wrong := range []string{"", basic(""), basic(s.key), "Bearer " + s.key} {
		refusal := s.do("GET", "/report", "", "Authorization", wrong)
		refusal.refused(401, "UNAUTHORIZED")
		contains(t, refusal.Header.Get("WWW-Authenticate"), "Basic")
	}
	for _, page := range []string{s.do("GET", "/report", "", "Authorization", basic(s.token())).text, beacon.Bearer(s.token()).Get("/admin/hits/page").Body} {
		if contains(t, page, "<svg", "Hits by day", "GPTBot", "&lt;script&gt;"); strings.Contains(page, "<script") {
			t.Error("a path became markup")
		}
	}
}
