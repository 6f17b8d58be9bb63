package replica

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/raft"

	"beacon/runtime/protocol"
)

// answer is what came of greeting one address.
type answer struct {
	address string
	greeting
	err error
}

func (r *Replica) greetAll(ctx context.Context, addresses []string) []answer {
	answers := make([]answer, len(addresses))
	var all sync.WaitGroup
	for i, address := range addresses {
		a := &answers[i]
		if a.address = address; address == r.Address {
			a.greeting = r.greeting()
		} else {
			all.Go(func() { a.greeting, a.err = r.ask(ctx, address, forHello, "") })
		}
	}
	all.Wait()
	return answers
}

// gather greets the peers until this node founds a cluster with them, or one calls it.
func (r *Replica) gather() {
	for said := ""; r.raft.Load() == nil; {
		founders, waiting, err := decide(r.Address, r.greetAll(r.ctx, r.Peers))
		if founders != nil {
			slog.Info("founding a cluster", "nodes", strings.Join(r.Peers, ","))
			err = r.join(greeting{Cluster: rand.Text(), Generation: r.Notary.Generation()}, founders)
		}
		if err != nil && r.raft.Load() == nil {
			r.stop(err)
		}
		if r.waiting.Store(&waiting); waiting != said && waiting != "" && r.raft.Load() == nil {
			slog.Info("this node is in no cluster yet", "why", waiting)
		}
		if said = waiting; !r.pause(retryAfter) {
			return
		}
	}
}

// decide says what a node that is in no cluster does: found one, wait, or give up.
//
// A cluster is founded only when every peer answers that it is in none. With fewer, two nodes that were wiped could
// found a second one while the rest of the first was out of reach.
func decide(self string, peers []answer) (founders []raft.Server, waiting string, _ error) {
	var silent, withData []string
	var refusals []error
	for _, a := range peers {
		switch {
		case protocol.CodeOf(a.err) == mismatch:
			refusals = append(refusals, fmt.Errorf("%s refuses this node: %s", a.address, refusalOf(a.err).Message))
			if a.Cluster != "" || len(refusals) == len(peers)-1 {
				return nil, "", refusals[len(refusals)-1]
			}
		case a.err != nil:
			silent = append(silent, a.address)
		case a.Cluster != "":
			waiting = "it waits to be called by the cluster that " + a.address + " is in; if its address is new there, run `beacon admin cluster add " + self + "`"
		case a.HasData:
			withData = append(withData, a.address)
		}
		founders = append(founders, serverAt(a.ID, a.address))
	}
	other := slices.IndexFunc(peers, func(a answer) bool { return !slices.Equal(a.Peers, peers[0].Peers) })
	switch {
	case waiting != "":
		return nil, waiting, nil
	case len(refusals) > 0:
		return nil, refusals[0].Error(), nil
	case len(silent) > 0:
		return nil, "a new cluster needs all its nodes, and there is no answer from " + strings.Join(silent, ", "), nil
	case other >= 0:
		return nil, fmt.Sprintf("%s and %s were given different --peers", peers[0].address, peers[other].address), nil
	case len(withData) > 1:
		return nil, "only one node may bring data, and these all have some: " + strings.Join(withData, ", "), nil
	case append(withData, peers[0].address)[0] != self:
		return nil, "another node is founding the cluster", nil
	}
	return founders, "", nil
}
