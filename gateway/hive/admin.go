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
		{Method: http.MethodGet, Path: members, Handle: r.roster},
		{Method: http.MethodPost, Path: members + "/{key}/add", Handle: r.order(add)},
		{Method: http.MethodPost, Path: members + "/{key}/remove", Handle: r.order(remove)},
		{Method: http.MethodPost, Path: members + "/{key}/unmute", Handle: r.order(unmute)},
	}
}

func (r *Relay) roster(w http.ResponseWriter, _ *http.Request) error {
	members, err := hivestore.Read(r.Store, func(view hivestore.View) ([]hive.Admission, error) { return hive.Roster.All(view), nil })
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return reply(w, hive.Membership{Open: r.config.Open, Members: members})
}

// order returns the handler that gives the community a step about one key.
func (r *Relay) order(step func(key, name string) any) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, request *http.Request) error {
		key, err := nostr.ParsePubkey(request.PathValue("key"))
		if err != nil {
			return err
		}
		name := request.URL.Query().Get("name")
		if name != "" && !hive.IsLabel(name) {
			return protocol.Invalid("name", "must be one line of up to 256 bytes")
		}
		if err := r.Change(request.Context(), community.Change(step(key, name)), 0, core.Essential); err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		return reply(w, hive.Done{Pubkey: key, Open: r.config.Open})
	}
}
