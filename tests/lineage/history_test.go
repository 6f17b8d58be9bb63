package lineage

import (
	"fmt"
	"net/http"
	"testing"

	"beacon/tests/wire"
)

func TestAGenesisKeepsWhatItsOwnerSigned(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", object{"purpose": "first"})
	genesis := s.history(b)[0].Want("change_kind", "genesis", "actor", b.EntityID, "reason", nil, "snapshot.owner_pubkey", b.Key.Public())
	kept := genesis.Get("changes").Want("beacon", object{"purpose": "first"})
	hash := wire.Hash(object{"entity": kept.Get("entity"), "beacon": kept.Get("beacon")})
	genesis.Want("owner_sig", b.Key.Sign(s.Domain, "acquire", kept.Str("challenge.nonce"), kept.Str("challenge.solution"), hash))
}

func TestALineageIsReadByPageRevisionOrDiff(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", object{"meta": 0})
	for n := range 11 {
		b.Reshape(object{"meta": n + 1}).OK()
	}
	all := s.history(b)
	for from := 0; from < len(all); from += 4 {
		s.Get(b.Path(fmt.Sprint("/lineage?full=1&limit=4&from=", from))).OK().Want("revisions", all[from:from+4], "has_more", from < 8)
	}
	s.Get(b.Path("/lineage?from=12")).OK().Want("revisions", []any{}, "has_more", false)
	for rev, brief := range s.Get("/v1/beacons/" + b.ID + "/lineage").OK().List("revisions") {
		if brief.Want("hash", all[rev].Get("hash"), "diff", all[rev].Get("diff")).Has("snapshot") {
			t.Errorf("a snapshot that was not asked for: %s", brief)
		}
		s.Get(b.Path(fmt.Sprint("/revisions/", rev))).OK().Want("revision", all[rev])
	}

	meta := func(n int) []object { return []object{{"op": "replace", "path": "/meta", "value": n}} }
	all[3].Want("diff", meta(3))
	s.Get(b.Path("/diff?from=2&to=9")).OK().Want("from", 2, "to", 9, "diff", meta(9))
	s.Get(b.Path("/diff?from=9&to=0")).OK().Want("diff", meta(0))
	s.Get(b.Path("/diff?from=4&to=4")).OK().Want("diff", []any{})
	for _, absent := range []string{"/revisions/12", "/revisions/4294967296", "/diff?from=0&to=12"} {
		s.Get(b.Path(absent)).Refused(http.StatusNotFound, "not_found")
	}
	for _, malformed := range []string{"/revisions/-1", "/diff?from=x", "/lineage?from=-1"} {
		s.Get(b.Path(malformed)).Refused(http.StatusBadRequest, "bad_request")
	}
}

func TestOnlyItsOwnerReadsAnUnlistedLineage(t *testing.T) {
	s := start(t)
	b, stranger := s.Acquire("alice", nil), s.Acquire("stranger", nil)
	b.Reshape(object{"visibility": "unlisted"}).OK()
	for _, suffix := range []string{"/lineage", "/lineage/verify", "/revisions/0", "/diff?from=0&to=1"} {
		b.Get(b.Path(suffix)).OK()
		s.Get(b.Path(suffix)).Refused(http.StatusNotFound, "not_found")
		stranger.Get("/v1/beacons/"+b.ID+suffix).Refused(http.StatusNotFound, "not_found")
	}
	s.Get(b.Path("")).OK().Want("beacon.visibility", "unlisted")
	b.Reshape(object{"visibility": "listed"}).OK()
	s.history(b)
}

// A revision wraps its changes in further levels, and must stay readable when they are as deep as a request may be.
func TestTheDeepestChangeStillVerifies(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	var meta any = 1
	for range 62 {
		meta = []any{meta}
	}
	b.Reshape(object{"meta": meta}).OK()
	b.Reshape(object{"meta": nil}).OK()
	s.history(b)
}
