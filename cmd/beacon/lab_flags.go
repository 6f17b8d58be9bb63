package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"beacon/bench/lab"
	"beacon/bench/lab/topology"
	"beacon/bench/load"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
)

// labFlags are shared by a run and a sweep. One that is a pointer can be told from a scenario file's own value.
type labFlags struct {
	File        string   `placeholder:"FILE" group:"Topology" help:"A YAML or JSON scenario, an edge list or GraphML, in place of a shape."`
	Directed    bool     `group:"Topology" help:"Edges go one way."`
	Seed        uint64   `default:"1" group:"Topology" help:"The seed of whatever is random."`
	Branching   *int     `placeholder:"2" group:"Topology" help:"tree: children of a beacon."`
	Columns     *int     `placeholder:"N" group:"Topology" help:"grid: its width. Default: a square."`
	Degree      *int     `placeholder:"4" group:"Topology" help:"random, small-world: neighbours of a beacon, on average."`
	Probability *float64 `placeholder:"P" group:"Topology" help:"random: the chance of each edge, in place of --degree."`
	Rewire      *float64 `placeholder:"0.1" group:"Topology" help:"small-world: the chance that an edge is moved."`
	Attach      *int     `placeholder:"2" group:"Topology" help:"scale-free: edges of each new beacon."`

	Entry        string         `placeholder:"NAME" group:"Load" help:"The beacon that sends. Default: the first, or in a sweep one drawn from the seed."`
	Count        *int           `placeholder:"100" group:"Load" xor:"end" help:"Pulses to send."`
	InFlight     *int           `placeholder:"1" group:"Load" xor:"pace" help:"Pulses under way at once."`
	Rate         *float64       `placeholder:"N" group:"Load" xor:"pace" help:"Send this many a second, and time each from when it was due."`
	Duration     *time.Duration `placeholder:"5s" group:"Load" xor:"end" help:"With a rate, send for this long."`
	PayloadBytes int            `default:"256" group:"Load" help:"Bytes in a payload."`

	URL       string `placeholder:"URL" group:"Node" help:"A node, or a cluster's addresses with commas between. The lab's beacons stay there. Default: a temporary node."`
	Invite    string `env:"BEACON_INVITE" placeholder:"TOKEN" group:"Node" help:"Its operator's invite."`
	Domain    string `env:"BEACON_DOMAIN" placeholder:"NAME" group:"Node" help:"Its domain, if that is not the host in --url."`
	TokenFile string `placeholder:"FILE" group:"Node" help:"Its admin token, for a scenario that suspends beacons."`

	Out string `default:"beacon-lab" help:"The folder for the results."`
	jsonFlag
}

// settle checks the flags, and puts them into a sweep that has its lists.
func (f *labFlags) settle(s *lab.Sweep) (err error) {
	for i := range s.Shapes {
		if s.Shapes[i], err = topology.ShapeName(s.Shapes[i]); err != nil {
			return err
		}
	}
	shape := topology.Shape{
		Name: firstOr(s.Shapes, ""), Size: firstOr(s.Sizes, topology.DefaultSize),
		Branching: f.Branching, Columns: f.Columns, Degree: f.Degree, Probability: f.Probability, Rewire: f.Rewire, Attach: f.Attach,
	}
	s.Experiment = lab.Experiment{
		Source: topology.Source{Shape: shape, File: f.File, Directed: f.Directed}, Seed: f.Seed, Entry: f.Entry,
		InFlight: *cmp.Or(f.InFlight, new(0)), Payload: f.PayloadBytes,
		Load: topology.Load{Count: *cmp.Or(f.Count, new(0)), Rate: *cmp.Or(f.Rate, new(0.0)), Duration: *cmp.Or(f.Duration, new(time.Duration))},
	}
	switch mostBytes := protocol.Table[protocol.PayloadBytes].Swarm; {
	case (f.File == "") == (len(s.Shapes) == 0):
		return errors.New("give either --shape or --file")
	case f.File != "" && len(s.Sizes) > 0:
		return errors.New("--size is for --shape; a file has its own")
	case f.Count != nil && *f.Count < 1 || f.InFlight != nil && *f.InFlight < 1:
		return errors.New("--count and --in-flight are at least 1")
	case f.Rate != nil && !(*f.Rate >= 0.001 && *f.Rate <= 1e9):
		return errors.New("--rate is from 0.001 to a billion")
	case f.Duration != nil && *f.Duration <= 0:
		return errors.New("--duration must be more than 0")
	case slices.Min(slices.Concat(s.HopLimits, s.FanoutBudgets, []int{0})) < 0 || slices.Max(slices.Concat(s.HopLimits, s.FanoutBudgets, []int{0})) > 1e9:
		return errors.New("--hop-limit and --fanout-budget are from 0 to a billion")
	case f.PayloadBytes < load.MinSize || f.PayloadBytes > mostBytes:
		return fmt.Errorf("--payload-bytes is from %d to %d", load.MinSize, mostBytes)
	case f.TokenFile != "" && f.URL == "":
		return errors.New("--token-file is for --url")
	}
	return shape.CheckUse(s.Shapes...)
}

func firstOr[T any](values []T, otherwise T) T {
	if len(values) == 0 {
		return otherwise
	}
	return values[0]
}

// open reads the source's file, and finds out before a long run whether its node and its folder will do.
func (f *labFlags) open(ctx context.Context, source *topology.Source, line *progress) (place lab.Lab, err error) {
	place = lab.Lab{Version: version, Progress: line.update}
	if f.File != "" {
		if source.Content, err = readInput(ctx, f.File, topology.MaxFile); err != nil {
			return place, err
		}
	}
	if f.URL == "" {
		place.Binary, err = os.Executable()
	} else {
		place.Remote, err = f.remote(ctx)
	}
	if err != nil {
		return place, err
	}
	return place, os.MkdirAll(f.Out, 0o777)
}

func (f *labFlags) remote(ctx context.Context) (node *lab.Node, err error) {
	node = &lab.Node{Node: addressFlags{f.URL, f.Domain}.loadNode(f.Invite)}
	if f.TokenFile != "" {
		if node.AdminToken, err = folder.ReadToken(f.TokenFile); err != nil {
			return nil, err
		}
	}
	node.Limits, err = limitsOf(ctx, node.Node)
	return node, err
}
