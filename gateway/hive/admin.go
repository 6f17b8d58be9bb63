package hive

import (
	"net/http"

	"beacon/actors/core"
	community "beacon/actors/hive"
	"beacon/gateway/edge"
	"beacon/persistence/hivestore"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// AdminRoutes implements edge.Neighbour.
func (r *Relay) AdminRoutes() []edge.AdminRoute {
	const members = "/admin/hive/members"
	add := func(key, name string) any { return community.Enrol{Pubkey: key, Name: name} }
	remove := func(key, _ string) any { return community.Dismiss{Pubkey: key} }
	unmute := func(key, _ string) any { return community.Unmute{Pubkey: key, Pulses: r.config.Pulses} }
	return []edge.AdminRoute{
		{Method: http.MethodGet, Path: members, Handle: edge.InJSON(r.roster)},
		{Method: http.MethodPost, Path: members + "/{key}/add", Handle: r.order(add)},
		{Method: http.MethodPost, Path: members + "/{key}/remove", Handle: r.order(remove)},
		{Method: http.MethodPost, Path: members + "/{key}/unmute", Handle: r.order(unmute)},
	}
}

func (r *Relay) roster(*edge.Call) (hive.Membership, error) {
	return hivestore.Read(r.Store, func(view hivestore.View) (hive.Membership, error) {
		return hive.Membership{Open: r.config.Open, Members: hive.Roster.All(view)}, nil
	})
}

// order returns the handler that gives the community a step about one key.
func (r *Relay) order(step func(key, name string) any) func(*edge.Call) error {
	return func(c *edge.Call) error {
		key, err := nostr.ParsePubkey(c.PathValue("key"))
		if err != nil {
			return err
		}
		name := c.Param("name")
		if name != "" && !hive.IsLabel(name) {
			return protocol.Invalid("name", "must be one line of up to 256 bytes")
		}
		if err := r.Change(c.Context(), community.Change(step(key, name)), 0, core.Essential); err != nil {
			return err
		}
		return c.Reply(http.StatusOK, hive.Done{Pubkey: key, Open: r.config.Open})
	}
}
