package main

import (
	"context"
	"fmt"
	"net"

	actors "beacon/actors/board"
	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/board"
	"beacon/gateway/edge"
	"beacon/runtime/protocol"
)

type boardFlags struct {
	Board           string `env:"BEACON_BOARD" placeholder:"HOST:PORT" help:"Serve the board at this address."`
	BoardService    string `env:"BEACON_BOARD_SERVICE" placeholder:"ID" help:"The name that its signatures are bound to, fixed at first use. Default: the node's domain."`
	BoardReferences string `env:"BEACON_BOARD_REFERENCES" placeholder:"FILE" help:"List the external references in this JSON file."`
}

func (f *boardFlags) listen() (name, address string) { return "board", f.Board }

// core declares no log: retention cuts the board's pulses, and leaves its messages.
func (*boardFlags) core() ([]round.Kind, []upkeep.Log) { return actors.Kinds(), nil }

func (f *boardFlags) open(ctx context.Context, e *edge.Edge, at *net.TCPAddr) (edge.Neighbour, error) {
	if f.BoardService != "" && !hostName.MatchString(protocol.Fold(f.BoardService)) {
		return nil, misuse{fmt.Errorf("--board-service is a name such as board.example.org, not %q", f.BoardService)}
	}
	return board.New(ctx, e, board.Config{Service: f.BoardService, References: f.BoardReferences, Loopback: at.IP.IsLoopback()})
}
