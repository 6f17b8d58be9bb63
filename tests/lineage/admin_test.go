package lineage

import (
	"net/http"
	"path/filepath"
	"testing"

	"beacon/tests/wire"
)

func TestAdminTrustFindsTheNodeByFolderOrByURL(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	succeeds(t, "", "admin", "--data", s.node.Data, "trust", b.Handle, "trusted", "--reason", "vouched for")
	s.restart()
	byURL := []string{"admin", "--url", s.URL, "--token-file", filepath.Join(s.node.Data, "admin.token"), "--json", "trust", b.EntityID, "quarantined"}
	wire.Parse(t, succeeds(t, "", byURL...)).Want("entity.trust", "quarantined")

	fails(t, "not_found", "", "admin", "--data", s.node.Data, "trust", "nobody", "banned")
	fails(t, "trust", "", "admin", "--data", s.node.Data, "trust", b.Handle, "supreme")
	fails(t, "--token-file", "", "admin", "--url", s.URL, "trust", b.Handle, "banned")
	s.wantTrustChanges(b, "operator trusted", "operator quarantined")
	s.history(b)[1].Want("reason", "vouched for")
}

func TestAnAPIKeyOpensNoAdminRoute(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	s.setTrust(b, "trusted")
	for _, caller := range []*wire.Client{s.Client, b.Client} {
		for _, reply := range []wire.Reply{
			caller.Post("/admin/entities/"+b.Handle+"/trust", object{"trust": "new"}), caller.Get("/metrics"), caller.Get("/debug/pprof/"),
		} {
			reply.Refused(http.StatusUnauthorized, "unauthorized")
		}
	}
	fails(t, "unauthorized", "", "admin", "--url", s.URL, "--token-file", save(t, b.APIKey), "trust", b.Handle, "new")
	s.wantTrustChanges(b, "operator trusted")
}
