package main

import (
	"context"
	"errors"
	"net"

	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
)

type boardFlags struct{}

func (*boardFlags) listen() (name, address string) { return "board", "" }

func (*boardFlags) core() ([]round.Kind, []upkeep.Log) { return nil, nil }

func (*boardFlags) open(context.Context, *edge.Edge, *net.TCPAddr) (edge.Neighbour, error) {
	return nil, errors.ErrUnsupported
}
