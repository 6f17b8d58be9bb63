// Package hits owns the running totals of crawler hits. One actor holds one site's day, and commits each block of hits
// together with its count, so the log and the report never disagree.
package hits

import (
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

const (
	dayKind      = "hits"
	wildcardKind = "hits-wildcard"
)

// Kinds describes these actors to the core.
var Kinds = []round.Kind{
	{Name: dayKind, Wake: wakeDay, Idle: time.Minute, Steps: []any{&Record{}, &Amend{}}},
	{Name: wildcardKind, Wake: wakeWildcard, Idle: time.Minute, Steps: []any{&Admit{}}},
}

// Name names the actor of a site's day.
func Name(site string, day hits.Day) system.Name {
	return system.Name{Kind: dayKind, Key: strconv.FormatInt(int64(day), 10) + " " + site}
}

// Record is the step that stores a block of hits. The gateway has encoded and counted them.
type Record struct {
	Block   []byte
	Tally   hits.Tally
	Channel string
	Pulses  [][]byte // canonical payloads, for a site that has opted in
	Seq     uint64   `json:",omitzero"` // the result
}

// Amend is the step that gives some hits of a block the verdicts that look-ups led to. A block gets at most one.
type Amend struct {
	Seq        uint64
	Amendments []hitsstore.Amendment
	Correction hits.Tally
}

// day refuses nothing, and only other days come after it on a route, so nothing that it decides is ever undone.
type day struct {
	env    *round.Env
	of     hitsstore.SiteDay
	ledger *hitsstore.Ledger
}

func wakeDay(env *round.Env, key string) actor.Actor {
	text, site, _ := strings.Cut(key, " ")
	number, _ := strconv.ParseInt(text, 10, 64) // Name wrote it
	return &day{env: env, of: hitsstore.SiteDay{Site: site, Day: hits.Day(number)}}
}

// Receive implements actor.Actor.
func (d *day) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		d.ledger = system.Must(store.Read(d.env.Store, func(view *store.View) (*hitsstore.Ledger, error) { return hitsstore.LoadLedger(view, d.of) }))
	case *round.Change:
		switch step := m.Step().(type) {
		case *Record:
			d.record(m, step)
		case *Amend:
			d.amend(m, step)
		}
		d.env.Pass(m, nil)
	}
}

func (d *day) record(c *round.Change, step *Record) {
	step.Seq = c.Seq.Add(1)
	c.Write(hitsstore.SaveBlock(step.Seq, step.Block))
	d.count(c, step.Seq, step.Tally)
	for _, payload := range step.Pulses {
		c.Publish(step.Channel, protocol.Signal{Kind: "hit", Payload: payload})
	}
}

func (d *day) amend(c *round.Change, step *Amend) {
	c.Write(hitsstore.SaveAmendments(step.Seq, step.Amendments))
	d.count(c, step.Seq, step.Correction)
}

func (d *day) count(c *round.Change, seq uint64, tally hits.Tally) {
	c.Write(d.ledger.Add(seq, tally, c.Limits.Max(protocol.HitsDayBytes))...)
}
