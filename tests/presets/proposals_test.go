package presets_test

import (
	"maps"
	"strings"
	"sync"
	"testing"

	"beacon/tests/wire"
)

func propose(b *wire.Beacon, fields object) wire.Reply {
	body := object{"category": "feature", "title": "A title", "body": "A body"}
	maps.Copy(body, fields)
	return b.Post("/v1/proposals", body)
}

func proposed(b *wire.Beacon, fields object) (id, path string) {
	id = propose(b, fields).Expect(201).Str("proposal.id")
	return id, "/v1/proposals/" + id
}

func TestAProposalsThread(t *testing.T) {
	n, c := start(t)
	author, friend := c.Acquire("author", nil), c.Acquire("friend", nil)
	id, path := proposed(author, object{"category": "processor-op", "spec": object{"op": "sample"}, "related_limit": "bad_processor", "beacon_id": author.Handle})
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { friend.Post(path+"/endorse", object{"note": "us too"}).Want("proposal.endorsements", 1) })
	}
	racing.Wait()
	author.Post(path+"/endorse", nil).Refused(403, "forbidden")
	for _, field := range []string{"body", "text", "comment"} {
		friend.Post(path+"/comment", object{field: field}).Expect(201)
	}
	crash(n, c)
	friend.Post(path+"/endorse", nil).OK().Want("duplicate", true)
	friend.Post(path+"/withdraw", nil).Refused(403, "forbidden")
	for range 2 {
		author.Post(path+"/withdraw", object{"note": "never mind"}).OK()
	}
	c.Acquire("late", nil).Post(path+"/endorse", nil).Refused(400, "bad_request")

	c.Get("/v1/proposals/"+strings.ToUpper(id)).OK().Get("proposal").Want("status", "withdrawn", "endorsements", 1, "comments", 3,
		"author", author.Handle, "beacon_id", author.ID, "spec.op", "sample", "related_limit", "bad_processor")
	wire.Equal(t, "the thread", wire.Pluck(all(c, path, "thread"), "body"), []string{"us too", "body", "text", "comment", "never mind"})
}

func TestProposalRefusals(t *testing.T) {
	n, c := start(t)
	author, other := c.Acquire("author", nil), c.Acquire("other", nil)
	id, path := proposed(author, nil)
	for _, fields := range []object{{"category": "wish"}, {"title": " "}, {"body": nil}, {"body": 1}, {"titel": "x"}} {
		propose(author, fields).Refused(400, "bad_request")
	}
	long := strings.Repeat("x", 16<<10+1)
	for _, field := range []string{"title", "body", "spec", "related_limit"} {
		propose(author, object{field: long}).Refused(413, "too_large")
	}
	propose(author, object{"beacon_id": other.ID}).Refused(403, "forbidden")
	other.Post(path+"/endorse", object{"note": long}).Refused(413, "too_large")
	other.Post(path+"/comment", object{"text": long}).Refused(413, "too_large")
	other.Post(path+"/comment", object{}).Refused(400, "bad_request")
	other.Post(path+"/comment", object{"body": "a", "text": "b"}).Refused(400, "bad_request")
	other.Post("/v1/proposals/prp_none/endorse", nil).Refused(404, "not_found")
	c.Post(path+"/endorse", nil).Refused(401, "unauthorized")
	author.Post("/admin/proposals/"+id+"/status", object{"status": "accepted"}).Refused(401, "unauthorized")
	succeed(t, admin(t, n, "trust", other.Handle, "quarantined"))
	propose(other, nil).Refused(403, "suspended")
	other.Post(path+"/endorse", nil).Refused(403, "suspended")
	c.Get(path).OK().Want("thread", []any{})
}

func TestAllowancesOutlastARestart(t *testing.T) {
	n, c := start(t, "--limit", "proposals_per_day=1", "--limit", "comments_per_hour=2")
	author, friend := c.Acquire("author", nil), c.Acquire("friend", nil)
	_, path := proposed(author, nil)
	for range 3 { // of which one counts
		friend.Post(path+"/endorse", nil).OK()
	}
	friend.Post(path+"/comment", object{"body": "a"}).Expect(201)
	for range 2 {
		propose(author, nil).Refused(429, "rate_limited").Want("detail.limit", "proposals_per_day")
		friend.Post(path+"/comment", object{"body": "b"}).Refused(429, "rate_limited").Want("detail.limit", "comments_per_hour")
		crash(n, c)
	}
}

func TestTheOperatorReviews(t *testing.T) {
	n, c := start(t)
	author := c.Acquire("author", nil)
	kept, path := proposed(author, nil)
	refused, _ := proposed(author, object{"category": "bug"})
	waiting, _ := proposed(author, nil)
	for _, step := range []struct {
		code  int
		words []string
	}{
		{1, []string{kept, "deployed"}}, {1, []string{kept, "withdrawn"}}, {2, []string{"set", kept}},
		{0, []string{kept, "under-review"}}, {0, []string{"set", kept, "accepted", "--note", "soon"}}, {0, []string{kept, "accepted"}},
		{0, []string{kept, "deployed"}}, {0, []string{refused, "rejected"}}, {1, []string{refused, "deployed"}},
	} {
		if got := admin(t, n, append([]string{"proposal"}, step.words...)...); got.Code != step.code {
			t.Errorf("%v: want exit code %d, got %+v", step.words, step.code, got)
		}
	}
	author.Post(path+"/withdraw", nil).Refused(400, "bad_request")
	thread := c.Get(path).OK().Want("thread.1.body", "soon")
	wire.Equal(t, "reviews", wire.Pluck(thread.List("thread"), "status"), []string{"under-review", "accepted", "deployed"})
	for query, want := range map[string][]string{
		"": {waiting, refused, kept}, "status=open": {waiting}, "status=accepted": {}, "category=feature": {waiting, kept},
		"status=rejected&category=bug": {refused}, "status=open&category=bug": {},
	} {
		wire.Equal(t, query, wire.Pluck(all(c, "/v1/proposals?"+query, "proposals"), "id"), want)
	}
}

func TestProposalsNameNoUnlistedBeacon(t *testing.T) {
	_, c := start(t)
	author, friend := c.Acquire("author", object{"visibility": "unlisted"}), c.Acquire("friend", nil)
	_, path := proposed(author, nil)
	endorsed := friend.Post(path+"/endorse", nil).Body
	friend.Reshape(object{"visibility": "unlisted"}).OK()
	shown := endorsed + c.Get(path).Body + c.Get("/v1/proposals").Body
	for _, name := range []string{author.Handle, author.ID, friend.Handle, friend.ID} {
		if strings.Contains(shown, name) {
			t.Errorf("%s is in %s", name, shown)
		}
	}
}
