// Package lab owns experiments on relay topologies. It builds a scenario from real beacons on a real node, sends pulses
// into it, and reads every beacon's inbox over a WebSocket.
//
// Every measure comes from what those readers received, and each pulse's count is held against its receipt. Where no
// step depends on time, the same experiment gives the same deliveries.
package lab

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"beacon/bench/host"
	"beacon/bench/lab/topology"
	"beacon/bench/load"
	"beacon/gateway/client"
)

// A Lab is where experiments run: on Remote if that is set, and otherwise each on a new node, made from Binary.
type Lab struct {
	Version  string
	Binary   string
	Remote   *Node
	Progress func(format string, args ...any) // called from one goroutine at a time
}

// A Node is a running node, or a cluster if its URL has several addresses.
type Node struct {
	load.Node
	Limits     map[string]int
	AdminToken string // needed only to suspend beacons
}

// An Experiment is one run. What it says of the load outranks what a scenario file does.
type Experiment struct {
	Source   topology.Source
	Seed     uint64
	Entry    string // the beacon that sends, if the scenario has no senders; by default the first
	Load     topology.Load
	InFlight int // without a rate: pulses that have not yet arrived everywhere; by default 1
	Payload  int // bytes
}

// A MistakeError says that the settings themselves, and not a file or a node, make no experiment.
type MistakeError struct{ error }

func (m MistakeError) Unwrap() error { return m.error }

// blame marks an error in planning as a mistake, unless a file may be at fault.
func (e Experiment) blame(err error) error {
	if e.Source.File != "" {
		return err
	}
	return MistakeError{err}
}

// Run makes an experiment. A Result can have problems, which its Err gives.
func (l Lab) Run(ctx context.Context, e Experiment) (*Result, error) {
	began := time.Now()
	p, err := l.plan(e)
	if err != nil {
		return nil, err
	}
	node := l.Remote
	if node == nil {
		server, err := host.NewServer()
		if err != nil {
			return nil, err
		}
		defer server.Close()
		if node, err = l.start(ctx, server); err != nil {
			return nil, err
		}
	}
	network, err := build(ctx, node, p, l.Progress)
	if err != nil {
		return nil, err
	}
	d, err := connect(ctx, network)
	if err != nil {
		return nil, err
	}
	ready := time.Since(began)
	failure := d.drive(l.Progress)
	if ctx.Err() != nil || d.answered.Load() == 0 {
		return nil, fmt.Errorf("the run stopped: %w", failure)
	}
	result := measure(d, failure)
	result.Version, result.Hardware, result.Started, result.ReadySeconds = l.Version, host.Hardware(), began.UTC().Truncate(time.Second), ready.Seconds()
	result.Node, result.NodeVersion = l.where(), network.version
	return result, nil
}

// plan settles an experiment, and refuses one that the node would not carry out as asked.
func (l Lab) plan(e Experiment) (*plan, error) {
	p, err := newPlan(e)
	if err != nil {
		return nil, e.blame(err)
	}
	if l.Remote != nil {
		err = l.Remote.allows(p)
	}
	return p, err
}

// start runs a node that has no budgets of its own, so that those on the pulses are the only ones.
func (l Lab) start(ctx context.Context, server *host.Server) (*Node, error) {
	if err := server.StartNode(ctx, l.Binary, "--limit", "hop_limit=0", "--limit", "fanout_budget=0"); err != nil {
		return nil, err
	}
	node := &Node{Node: load.Node{URL: server.URL()}}
	stranger, err := client.New(node.URL)
	if err != nil {
		return nil, err
	}
	if node.Limits, err = stranger.Limits(ctx); err != nil {
		return nil, err
	}
	node.AdminToken, err = server.Token()
	return node, err
}

// OwnNode is what a summary calls a node that the lab started.
const OwnNode = "started by the lab"

var passwords = regexp.MustCompile(`[^/,@]*@`)

// where names the node for a summary, without any password in its address.
func (l Lab) where() string {
	if l.Remote == nil {
		return OwnNode
	}
	return passwords.ReplaceAllString(l.Remote.URL, "")
}
