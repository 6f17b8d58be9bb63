package main

import (
	"context"
	"fmt"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// site is a node with something at every page's address. While it is "empty", that is one beacon's doing.
type site struct {
	*host.Server
	author          load.Member
	pulse, proposal string // ids
}

type page struct{ name, path string }

func (s *site) pages() []page {
	return []page{
		{"Home", "/"}, {"Home, a live update", "/?live=1"},
		{"Beacons", "/beacons"}, {"A search with one match", "/beacons?q=" + s.author.Handle},
		{"A beacon", "/b/" + s.author.Handle},
		{"Channels", "/channels"}, {"A channel with one member", "/c/quiet"}, {"A channel with every beacon", "/c/everyone"},
		{"The trace of a pulse to that", "/p/" + s.pulse},
		{"Proposals", "/proposals"}, {"A proposal", "/proposals/" + s.proposal},
		{"Manual", "/docs/protocol"}, {"Charter", "/charter"}, {"llms.txt", "/llms.txt"}, {"openapi.json", "/openapi.json"},
	}
}

func newSite(ctx context.Context, server *host.Server) (*site, error) {
	members, err := load.Node{URL: server.URL()}.Acquire(ctx, 1, client.Declaration{"channels": []string{"quiet", "everyone"}})
	if err != nil {
		return nil, err
	}
	s := &site{Server: server, author: members[0]}
	proposal, err := s.author.Propose(ctx, protocol.ProposalRequest{Category: "other", Title: "A title", Body: "A body"})
	if err != nil {
		return nil, err
	}
	s.proposal = proposal.ID
	return s, s.broadcast(ctx, 0)
}

// fill brings the node to so many beacons. Each joins one channel with all the others and one with a hundred, and
// sends a pulse with a phase.
func (s *site) fill(ctx context.Context, beacons int) error {
	owners, err := load.Node{URL: s.URL()}.Acquire(ctx, max(64, beacons/5000), nil)
	if err != nil {
		return err
	}
	further := max(0, beacons-len(owners)-1)
	_, err = load.Calls{Workers: len(owners), Count: further}.Repeat(ctx, func(worker, n int) error {
		handle, channels := load.Name(), []string{"everyone", fmt.Sprint("team-", n/100)}
		_, err := owners[worker].AddBeacon(ctx, client.Declaration{"handle": handle, "purpose": "fills the directory", "channels": channels}, "", "")
		if err == nil {
			_, err = owners[worker].Send(ctx, handle, client.Pulse{Kind: "hello", Phase: new(float64(n%100) / 100)})
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.broadcast(ctx, further)
}

func (s *site) broadcast(ctx context.Context, listeners int) error {
	ack, err := s.author.Send(ctx, s.author.Handle, client.Pulse{To: "channel:everyone", Kind: "hello"})
	if err != nil {
		return err
	}
	if s.pulse = ack.Pulse.ID; ack.Delivered != listeners {
		return fmt.Errorf("a pulse to everyone reached %d beacons, not %d", ack.Delivered, listeners)
	}
	return nil
}
