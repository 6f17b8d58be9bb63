package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"beacon/bench/host"
	"beacon/bench/load"
)

// With --cluster, Beacon and JetStream each run as three nodes with the clients spread over them. One node of Beacon
// runs beside them as a further peer.

const (
	clusterNodes = 3
	loneName     = "lone"
)

func (o *options) clusterWorkloads() []workload {
	workloads := o.loneWorkloads()[:3]
	for i, targets := range [][]target{{{jetSync, 2, 4}}, {{jetSync, 2, 4}}, nil} {
		workloads[i].measures[0].targets = targets
	}
	cost := func(whose string, targets ...target) measure {
		return measure{"CPU of " + whose, "µs/pulse", true, targets}
	}
	// By count, so that each node's senders send as much.
	return append(workloads, workload{
		name: "cpu", plan: load.Plan{Senders: 9, InFlight: 64, Subscribers: 30, Count: int(o.Seconds * 90_000)}, style: load.Style{Signed: true}, run: processorTime,
		measures: []measure{
			cost("the busiest node: 9 owner-signed senders, 64 in flight each, to 30 subscribers", target{loneName, 0.6, 0.5}),
			cost("the leader"), cost("one follower"), cost("the other follower"), {"Their rate", "pulses/s", false, nil},
		},
	})
}

// servers returns the trial's, with the others that make it a cluster.
func (t *trial) servers(nodes int) (host.Cluster, error) {
	for len(t.cluster) < nodes {
		server, err := host.NewServer()
		if err != nil {
			return nil, err
		}
		t.cluster = append(t.cluster, server)
	}
	return t.cluster, nil
}

func startBeaconCluster(binary string, style load.Style) starter {
	return func(ctx context.Context, t *trial) error {
		nodes, err := t.servers(clusterNodes)
		if err = cmp.Or(err, nodes.StartNodes(ctx, binary)); err != nil {
			return err
		}
		for i, node := range nodes { // the leader comes first, and is the one that is profiled
			if leads, _ := node.Leads(ctx); leads {
				nodes[0], nodes[i], t.Server = node, nodes[0], node
			}
		}
		return t.cast(ctx, style)
	}
}

func processorTime(ctx context.Context, t *trial) ([]float64, error) {
	before := make([]time.Duration, len(t.cluster))
	var failure error
	for i, node := range t.cluster {
		var err error
		before[i], err = node.CPU()
		failure = cmp.Or(failure, err)
	}
	result, err := t.load(ctx)
	costs := make([]float64, clusterNodes)
	for i := range costs {
		i, cost := i%len(t.cluster), &costs[i]
		after, err := t.cluster[i].CPU()
		*cost, failure = float64((after-before[i]).Microseconds())/float64(result.Accepted), cmp.Or(failure, err)
	}
	if leads, _ := t.Leads(ctx); !leads {
		failure = errors.New("the leader changed")
	}
	return slices.Concat([]float64{slices.Max(costs)}, costs, []float64{result.Rate}), cmp.Or(err, failure)
}

const natsRoutes = `
server_name: "n%d"
cluster { name: "bench", listen: %q, routes: ["nats-route://%s"] }
`

// startJetStreamCluster keeps the stream on all three servers. Their routes have no TLS, as Beacon's must.
func startJetStreamCluster(path string, sync bool, batches batching) starter {
	return func(ctx context.Context, t *trial) error {
		if t.style.Signed {
			return fmt.Errorf("%w: it checks no signatures", errors.ErrUnsupported)
		}
		nodes, err := t.servers(clusterNodes)
		if err != nil {
			return err
		}
		j := new(jetStream)
		if t.plan.Batch > 1 {
			j.batching = batches
		}
		routes, err := nodes.FreeAddresses()
		for i := 0; i < len(nodes) && err == nil; i++ {
			err = startNATS(ctx, nodes[i], path, sync, fmt.Sprintf(natsRoutes, i, routes[i], strings.Join(routes, `", "nats-route://`)))
			j.urls = append(j.urls, nodes[i].URL())
		}
		if t.system = j; err != nil {
			return err
		}
		// A publish that is answered shows that the stream has a leader, and that each server knows the way to it.
		return host.Retry(ctx, func() error {
			if err := j.create(ctx); err != nil {
				return err
			}
			_, err := load.Run(ctx, j, load.Plan{Senders: clusterNodes, Batch: t.plan.Batch, Count: t.plan.Batch * clusterNodes, Patience: time.Second})
			return err
		})
	}
}
