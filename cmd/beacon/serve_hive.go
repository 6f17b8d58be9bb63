package main

import (
	"context"
	"errors"
	"net"

	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
)

type hiveFlags struct{}

func (*hiveFlags) listen() (name, address string) { return "hive", "" }

func (*hiveFlags) core() ([]round.Kind, []upkeep.Log) { return nil, nil }

func (*hiveFlags) open(context.Context, *edge.Edge, *net.TCPAddr) (edge.Neighbour, error) {
	return nil, errors.ErrUnsupported
}
