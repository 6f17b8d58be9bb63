// Package scribe owns the order of the audit log. Every node gathers its own requests, and this one actor gives them
// their positions, so that a reader who has got to a position has missed nothing before it.
package scribe

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/audit"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Append is the step that stores entries. Each keeps its position unless a later one has been given out.
type Append struct{ Entries []protocol.AuditEntry }

// Seal is the step that returns a position which every later entry and pulse will be after.
type Seal struct{ Upto uint64 }

// The one actor, and its kind.
var (
	Name = system.Name{Kind: "scribe"}
	Kind = round.Kind{Name: Name.Kind, Steps: []any{Append{}, Seal{}}, Wake: func(env *round.Env, _ string) actor.Actor {
		return &scribe{env: env, last: env.Began.Seq}
	}}
)

// scribe keeps last at or below the seq that it commits with, so it wakes without reading anything.
type scribe struct {
	env  *round.Env
	last uint64
}

func (s *scribe) Receive(ctx actor.Context) {
	c, ok := ctx.Message().(*round.Change)
	if !ok {
		return
	}
	switch step := c.Step().(type) {
	case Append:
		s.append(c, slices.Clone(step.Entries))
	case *Seal:
		s.seal(c, step)
	}
	s.env.Pass(c, nil)
}

func (s *scribe) seal(c *round.Change, step *Seal) {
	s.last = c.Seq.Add(1)
	step.Upto = s.last
}

// entriesPerKey keeps a page of the log from having to decode much more than it shows.
const entriesPerKey = 256

func (s *scribe) append(c *round.Change, entries []protocol.AuditEntry) {
	now := c.Seq.Load()
	for i := range entries {
		s.last = max(s.last+1, min(entries[i].Position, now))
		entries[i].Position = s.last
	}
	c.Seq.Store(max(now, s.last))
	for some := range slices.Chunk(entries, entriesPerKey) {
		c.Write(audit.Save(some))
	}
}
