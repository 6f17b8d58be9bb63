package hits

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Wildcard names the actor that counts the sites which one key's wildcards cover in a day. A visitor can choose the
// host that such a site reports, and each new one gets totals that retention never cuts.
func Wildcard(keyID string, day hits.Day) system.Name {
	return system.Name{Kind: wildcardKind, Key: day.String() + " " + keyID}
}

// Admit is the step that refuses one site too many. It goes first on a route, and nothing after it refuses.
type Admit struct{ Site string }

type wildcard struct {
	env   *round.Env
	roll  string
	sites map[string]bool
}

func wakeWildcard(env *round.Env, roll string) actor.Actor { return &wildcard{env: env, roll: roll} }

// Receive implements actor.Actor.
func (w *wildcard) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		w.sites = system.Must(store.Read(w.env.Store, func(view *store.View) (map[string]bool, error) { return hitsstore.LoadSeen(view, w.roll), nil }))
	case *round.Change:
		w.env.Pass(m, w.admit(m, m.Step().(*Admit).Site))
	}
}

func (w *wildcard) admit(c *round.Change, site string) error {
	if w.sites[site] {
		return nil
	}
	if len(w.sites) >= c.Limits.Max(protocol.HitsSitesPerKey) {
		return c.Limits.Refuse(hits.WrongHost, protocol.HitsSitesPerKey)
	}
	w.sites[site] = true
	c.Write(hitsstore.SaveSeen(w.roll, site, c.Now))
	return nil
}
