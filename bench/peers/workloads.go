package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"beacon/bench/load"
)

// workload is one load, and the rows of the table that come from it.
type workload struct {
	name     string
	plan     load.Plan
	run      func(context.Context, *trial) ([]float64, error) // a figure for each measure, or for the first few
	measures []measure
	style    load.Style // of every Beacon in it
	variants bool       // Beacon runs it with signatures and keys too
	stored   int        // pulses that must be kept for a replay
	idle     int        // connections that only wait
}

// measure is a row's meaning.
type measure struct {
	Title         string `json:"title"`
	Unit          string `json:"unit"`
	LowerIsBetter bool   `json:"lower_is_better"`
	targets       []target
}

// target is the ratios to one peer that Beacon must reach, and aims for.
type target struct {
	peer      string
	must, aim float64
}

func (o *options) workloads() []workload {
	if o.Cluster {
		return o.clusterWorkloads()
	}
	return o.loneWorkloads()
}

func (o *options) loneWorkloads() []workload {
	sending := func(name, title string, senders, inFlight, batch int, t target) workload {
		plan := load.Plan{Senders: senders, InFlight: inFlight, Batch: batch, Duration: o.span()}
		return workload{name: name, plan: plan, run: timed(func(r load.Result) float64 { return r.Rate }), variants: true,
			measures: []measure{{title, "pulses/s", false, []target{t}}}}
	}
	return []workload{
		sending("single", "64 senders, one in flight each", 64, 1, 1, target{jetSync, 2.5, 4}),
		sending("pipelined", "8 senders, 64 in flight each", 8, 64, 1, target{jetSync, 5, 8}),
		sending("batch", "8 senders, 400 in flight each, as batches of 100", 8, 400, 100, target{jetDefault, 1, 2}),
		{
			name: "fanout", plan: load.Plan{InFlight: 256, Subscribers: 100, Duration: o.span()},
			run: timed(func(r load.Result) float64 { return r.DeliveryRate }),
			measures: []measure{{"One pipelined sender to 100 inbox subscribers", "deliveries/s", false,
				[]target{{jetDefault, 2, 4}, {centrifugoName, 1.25, 2}}}},
		}, {
			name: "latency", plan: load.Plan{InFlight: 256, Subscribers: 10, Rate: 1000, Duration: o.span()},
			run:      timed(func(r load.Result) float64 { return r.Delivery.P99 }),
			measures: []measure{{"p99 from send to receive, 1,000/s to 10 subscribers", "ms", true, []target{{jetSync, 1, 0.5}}}},
		}, {
			name: "idle", idle: o.Idle, run: idle,
			measures: []measure{{fmt.Sprintf("Resident memory per idle subscribed connection, over %s", load.Figure(float64(o.Idle))),
				"KiB", true, []target{{centrifugoName, 0.6, 0.4}}}},
		}, {
			name: "replay", stored: o.Stored, plan: load.Plan{Senders: 4, InFlight: 2000, Batch: 500, Count: o.Stored}, run: replay,
			measures: []measure{
				{fmt.Sprintf("Replay of %s stored pulses to one subscriber", load.Figure(float64(o.Stored))), "pulses/s", false, []target{{jetDefault, 1, 2}}},
				{"Disk per stored pulse, after a clean stop", "bytes", true, nil},
			},
		},
	}
}

func workloadNames() string {
	var names []string
	for _, w := range slices.Concat(new(options).loneWorkloads(), new(options).clusterWorkloads()[3:]) {
		names = append(names, w.name)
	}
	return strings.Join(names, ",")
}
