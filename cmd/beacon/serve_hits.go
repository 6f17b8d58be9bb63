package main

import (
	"context"
	"errors"
	"net"

	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
)

type hitsFlags struct{}

func (*hitsFlags) listen() (name, address string) { return "hits", "" }

func (*hitsFlags) core() ([]round.Kind, []upkeep.Log) { return nil, nil }

func (*hitsFlags) open(context.Context, *edge.Edge, *net.TCPAddr) (edge.Neighbour, error) {
	return nil, errors.ErrUnsupported
}
