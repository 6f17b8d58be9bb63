package browser

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func TestProgramsStillGetJSONAndText(t *testing.T) {
	_, c := start(t)
	join(c, "alice", object{})
	for _, program := range list(c, c.With("Accept", "*/*"), c.With("Accept", "application/json, text/html;q=0.5")) {
		program.Get("/").OK().Want("domain", "localhost")
		reply := program.Get("/b/alice")
		reply.OK().Want("beacon.handle", "alice")
		wire.Equal(t, "Vary", reply.Header.Values("Vary"), list("Accept"))
		program.Get("/b/nobody").Refused(404, "not_found")
		program.Get("/nothing").Refused(404, "not_found")
		has(t, program.Get("/charter").Header.Get("Content-Type"), "text/plain")
	}
	has(t, page(c, "/b/ALICE", 200), "<h1>alice</h1>")
	has(t, page(c, "/b/nobody", 404), "there is no beacon")
	has(t, page(c, "/beacons?cursor=x", 400), "must be a next_cursor")
	browsing(c).Get("/v1/beacons/alice").OK().Want("beacon.handle", "alice")
}

func TestPagesShowWhatHappened(t *testing.T) {
	n, c := start(t)
	s := stage(n, c)
	has(t, html.UnescapeString(page(c, "/b/forecaster", 200)), "of 3 revisions hold", "The tide gauge has taken over",
		`offerings</dt><dd><del class="text">"tides"</del><ins class="text">"warnings"</ins>`,
		`meta.model</dt><dd><del class="text">"v1"</del><ins class="text">"v2"</ins>`, `href="/b/archivist"`, `"type": "beacon-card"`)
	has(t, page(c, "/c/weather", 200), "7 members", "<title>tide-gauge: 0.65</title>", `declared" cx="-80.9" cy="-58.8"`)
	has(t, page(c, "/proposals/"+s.proposal, 200), "Add a median", "We saw this last week.", "keep the whole window", "The operator", "under-review")
	lacks(t, page(c, "/proposals?status=open", 200), "Add a median")

	// In the tree, each pulse lies as deep as its hops.
	trace, depth, found := page(c, "/p/"+s.relayed, 200), 0, 0
	for _, mark := range regexp.MustCompile(`<ul>|</ul>|>hop \d+`).FindAllString(trace, -1) {
		if depth += map[string]int{"<ul>": 1, "</ul>": -1}[mark]; mark[0] == '>' {
			found++
			wire.Equal(t, "a relay at depth "+strconv.Itoa(depth), mark, ">hop "+strconv.Itoa(depth))
		}
	}
	wire.Equal(t, "the relays", found, 4)

	operator(n, c).Post("/admin/pulses/"+s.warn()+"/remove", object{}).OK()
	has(t, page(c, "/", 200), "Removed by the operator")
}

// follow returns all the pages of a list, by its link with some words.
func follow(c *wire.Client, path, words string) (all string) {
	link := regexp.MustCompile(`href="(\?[^"#]*)[^>]*>` + words)
	for query := ""; ; {
		body := page(c, path+query, 200)
		all += body
		next := link.FindStringSubmatch(body)
		if next == nil {
			return all
		}
		query = html.UnescapeString(next[1])
	}
}

func TestLongListsArePaged(t *testing.T) {
	_, c := start(t)
	first := join(c, "first", object{})
	for i := range 45 {
		first.Another("further", object{})
		first.Reshape(object{"purpose": strconv.Itoa(i)}).OK()
	}
	wire.Equal(t, "beacons", strings.Count(follow(c, "/beacons", "Next page"), `href="/b/further-`), 45)
	history := follow(c, "/b/first", "Older")
	for rev := range 46 {
		wire.Equal(t, "how often revision "+strconv.Itoa(rev)+" shows", strings.Count(history, "Revision "+strconv.Itoa(rev)+"<"), 1)
	}
}

func TestNothingPrivateOrUnlistedShows(t *testing.T) {
	_, c := start(t)
	hidden := join(c, "hidden-one", object{"visibility": "unlisted", "channels": list("lobby"), "phase": 0.5, "purpose": "its first purpose"})
	hidden.Reshape(object{"purpose": "its second purpose"}).OK()
	sibling := hidden.Another("sibling", object{"channels": list("lobby")})
	public := sibling.Pulse(object{"to": "channel:lobby", "kind": "hello"}).OK().Str("pulse.id")
	private := sibling.Pulse(object{"to": hidden.To(), "kind": "whisper", "private": true}).OK().Str("pulse.id")
	proposal := hidden.Post("/v1/proposals", object{"category": "bug", "title": "a title", "body": "a body"}).Expect(201).Str("proposal.id")

	has(t, page(c, "/beacons", 200), sibling.Handle)
	for _, visitor := range list(c, hidden.Client) {
		for _, path := range list("/", "/?live=1", "/beacons", "/beacons?q=hidden", "/b/"+sibling.Handle, "/c/lobby", "/p/"+public, "/proposals", "/proposals/"+proposal) {
			lacks(t, page(visitor, path, 200), "hidden-one", "whisper", private)
		}
		has(t, page(visitor, "/p/"+public, 200), "1 unlisted")
		lacks(t, page(visitor, "/p/"+private, 404), "whisper")
		own := page(visitor, "/b/hidden-one", 200)
		has(t, own, "its second purpose", "noindex")
		lacks(t, own, "its first purpose", "Revision", "whisper")
	}
}

func TestPagesNeedWhatTheAPINeeds(t *testing.T) {
	n, c := start(t, "--invite", "a-long-enough-invite")
	c.Invite = "a-long-enough-invite"
	s := stage(n, c)
	member := s.beacons["pilot"]
	signIn := func(from *wire.Client, key, back string) wire.Reply {
		return from.Post("/session", wire.Raw(url.Values{"key": {key}, "back": {back}}.Encode()))
	}
	signIn(c, "bk_wrong", "/").Expect(401)
	signIn(c.With("Sec-Fetch-Site", "cross-site"), member.APIKey, "/").Expect(403)
	reply := signIn(c, member.APIKey, "//elsewhere.example")
	reply.Expect(http.StatusSeeOther)
	wire.Equal(t, "where signing in leads", reply.Header.Get("Location"), "/")
	cookie, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	signedIn, token := c.With("Cookie", cookie), member.Post("/v1/stream-token", object{"beacon": "pilot"}).OK().Str("token")

	for name, path := range s.paths() {
		status := http.StatusUnauthorized
		if strings.Contains("home manual chapter charter", name) {
			status = http.StatusOK
		}
		lacks(t, page(c, path, status)+page(c, path+"?live=1", status), "buoy", "Gale", "median", c.Invite)
		page(member.Client, path, 200)
		page(signedIn, path, 200)
		lacks(t, page(c, path+"?token="+token, 200), token)
	}
	lacks(t, c.Get("/llms.txt").Body, "`pow_bits`", c.Invite)
	has(t, member.Get("/llms.txt").Body, "`pow_bits` 8")
	for _, path := range list("/v1/firehose", "/v1/me", member.Path("/inbox")) {
		browsing(signedIn).Get(path).Refused(401, "unauthorized")
	}
	member.Login()
	page(signedIn, "/beacons", 401)
}
