package entity

import (
	"slices"
	"time"

	"beacon/actors/round"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// allowances are the rates whose spans outlast an idle actor, so their uses are stored.
var allowances = map[protocol.Limit]time.Duration{protocol.ProposalsPerDay: 24 * time.Hour, protocol.CommentsPerHour: time.Hour}

func (a *Actor) loadUses(view *store.View) error {
	for limit := range allowances {
		if a.env.Limits.Get(limit) == 0 {
			continue
		}
		uses, err := catalog.LoadUses(view, a.id, limit)
		if err != nil {
			return err
		}
		if uses != nil {
			a.setUses(limit, uses)
		}
	}
	return nil
}

func (a *Actor) setUses(limit protocol.Limit, uses []protocol.Time) {
	if a.uses == nil {
		a.uses = map[protocol.Limit][]protocol.Time{}
	}
	a.uses[limit] = uses
}

func (a *Actor) draw(c *round.Change, limit protocol.Limit) error {
	allowed, span, uses := c.Limits.Get(limit), allowances[limit], a.uses[limit]
	if allowed == 0 {
		return nil
	}
	for len(uses) > 0 && uses[0].Add(span) <= c.Now {
		uses = uses[1:]
	}
	if len(uses) >= allowed {
		a.rejected()
		return c.Limits.Throttled(limit, uses[len(uses)-allowed].Add(span).Std().Sub(c.Now.Std()))
	}
	a.setUses(limit, append(slices.Clip(uses), c.Now))
	c.OnRefusal(func() { a.setUses(limit, uses) })
	c.Write(catalog.SaveUses(a.id, limit, a.uses[limit], span))
	return nil
}
