package census

import (
	"maps"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Report is the step that gives one node's counts, by entity.
type Report struct {
	Node  string
	Whole bool // else it has only those that changed
	Open  map[string]int

	Elsewhere map[string]int // the other nodes' sums for the same entities
	Unknown   bool           // a whole report is needed first
}

var (
	name = system.Name{Kind: "census"}
	kind = round.Kind{Name: name.Kind, Steps: []any{Report{}}, Wake: func(env *round.Env, _ string) actor.Actor {
		return &adder{env: env, nodes: map[string]*counts{}}
	}}
)

type counts struct {
	open  map[string]int
	heard protocol.Time
}

// adder is the leader's actor.
type adder struct {
	env   *round.Env
	nodes map[string]*counts
}

func (a *adder) Receive(ctx actor.Context) {
	if c, ok := ctx.Message().(*round.Change); ok {
		a.report(c.Step().(*Report), c.Now)
		a.env.Pass(c, nil)
	}
}

func (a *adder) report(r *Report, now protocol.Time) {
	maps.DeleteFunc(a.nodes, func(_ string, node *counts) bool { return node.heard.Add(forgetAfter) < now })
	if r.Whole {
		a.nodes[r.Node] = &counts{open: map[string]int{}}
	}
	own := a.nodes[r.Node]
	if r.Unknown = own == nil; r.Unknown {
		return
	}
	own.heard, r.Elsewhere = now, map[string]int{}
	for id, open := range r.Open {
		if own.open[id] = open; open == 0 {
			delete(own.open, id)
		}
		for _, node := range a.nodes {
			if node != own && node.open[id] > 0 {
				r.Elsewhere[id] += node.open[id]
			}
		}
	}
}
