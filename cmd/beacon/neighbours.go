package main

import (
	"context"
	"net"

	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
)

// neighbour is the flags of a protocol that has a listener of its own.
type neighbour interface {
	// listen returns the name of the flag that turns it on, and that flag's HOST:PORT, which is "" while it is off.
	listen() (name, address string)
	// core returns its actors and logs. Every node has those, since a leader decides for the listeners of others.
	core() ([]round.Kind, []upkeep.Log)
	// open returns its gateway, before the core starts. ctx ends when the node begins to stop.
	open(ctx context.Context, e *edge.Edge, at *net.TCPAddr) (edge.Neighbour, error)
}

func (c *serveCommand) neighbours() []neighbour {
	return []neighbour{&c.boardFlags, &c.hiveFlags, &c.hitsFlags}
}

// site is a neighbour that is on.
type site struct {
	neighbour
	name     string
	listener net.Listener
}

// listenForNeighbours takes their ports. After an error the process ends, which frees them.
func (c *serveCommand) listenForNeighbours() (sites []site, _ error) {
	for _, n := range c.neighbours() {
		name, text := n.listen()
		if text == "" {
			continue
		}
		address, err := resolve(name, text)
		if err != nil {
			return nil, err
		}
		listener, err := listen(name, address)
		if err != nil {
			return nil, err
		}
		sites = append(sites, site{n, name, listener})
	}
	return sites, nil
}
