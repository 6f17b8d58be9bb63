// Command mcp times each tool of `beacon mcp` as a host calls it, on an empty node and on one with many beacons.
package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
)

type options struct {
	Beacons int           `default:"100000" help:"Beacons on the full node."`
	Span    time.Duration `default:"1s" help:"Length of each timing."`
}

func (o *options) Validate() error {
	if o.Beacons < 1 || o.Beacons > 1_000_000 || o.Span < time.Millisecond {
		return errors.New("--beacons is from 1 to 1000000, and --span is at least 1ms")
	}
	return nil
}

func main() {
	var o options
	host.Main(&o, o.run, kong.Name("mcp"), kong.Description("Time the MCP tools. Example: go run ./bench/mcp --beacons 10000"))
}

func (o *options) run(ctx context.Context, binary string) error {
	empty, err := o.measure(ctx, binary, 0)
	if err != nil {
		return err
	}
	full, err := o.measure(ctx, binary, o.Beacons)
	if err != nil {
		return err
	}
	fmt.Printf("%s. Times are in ms.\n\n| Tool | Empty: p50 | p99 | %s beacons: p50 | p99 | Growth |\n|---|--:|--:|--:|--:|--:|\n", host.Hardware(), load.Figure(float64(o.Beacons)))
	for i, row := range empty {
		fmt.Printf("| %s | %s | %s | %s | %s | %.1fx |\n", row.name,
			load.Figure(row.P50), load.Figure(row.P99), load.Figure(full[i].P50), load.Figure(full[i].P99), full[i].P50/row.P50)
	}
	return nil
}

type timing struct {
	name string
	load.Latency
}

// measure starts a node with some beacons, and times each case there.
func (o *options) measure(ctx context.Context, binary string, beacons int) (timings []timing, err error) {
	server, err := host.NewServer()
	if err != nil {
		return nil, err
	}
	defer server.Close()
	if err := server.StartNode(ctx, binary); err != nil {
		return nil, err
	}
	if err := populate(ctx, load.Node{URL: server.URL()}, beacons); err != nil {
		return nil, err
	}
	command := host.Command(ctx, binary, "mcp", "--url", server.URL(), "--keys", filepath.Join(server.Dir, "keys"))
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(ctx, &sdk.CommandTransport{Command: command}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for _, c := range (&agent{ctx: ctx, session: session}).cases() {
		result, err := load.Calls{Duration: o.Span, Count: c.most}.Repeat(ctx, func(_, n int) error { return c.call(n) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		timings = append(timings, timing{c.name, result.Ack})
	}
	return timings, nil
}

func populate(ctx context.Context, node load.Node, beacons int) error {
	if beacons == 0 {
		return nil
	}
	owners, err := node.Acquire(ctx, 32, nil)
	if err == nil {
		_, err = load.Calls{Workers: len(owners), Count: beacons}.Repeat(ctx, func(worker, _ int) error {
			_, err := owners[worker].AddBeacon(ctx, client.Declaration{"handle": load.Name(), "purpose": "fills the directory"}, "", "")
			return err
		})
	}
	return err
}
