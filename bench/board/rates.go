package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"beacon/bench/load"
	"beacon/runtime/board"
	"beacon/runtime/signing"
)

// A workload gets ready on a new node, and returns what is timed.
type workload func(context.Context, *node) (func() (load.Result, error), error)

// rates takes the workloads in turn, so that a change in the machine's pace falls on all alike.
func (o *options) rates(ctx context.Context) error {
	for _, kind := range []string{"Unsigned", "Signed"} {
		workloads := []workload{o.posts(kind), o.pulses(kind)}
		var rates, costs [2][]float64
		for range o.Rounds {
			for i, w := range workloads {
				err := o.onNode(ctx, func(n *node) error {
					run, err := w(ctx, n)
					if err != nil {
						return err
					}
					before, _ := n.CPU() // where it cannot be read, it shows as 0
					result, err := run()
					after, _ := n.CPU()
					rates[i], costs[i] = append(rates[i], result.Rate), append(costs[i], (after-before).Seconds()*1e6/float64(o.Posts))
					return err
				})
				if err != nil {
					return err
				}
			}
		}
		for i, what := range []string{"posts", "pulses"} {
			show(fmt.Sprintf("%s %s of %d bytes, %d HTTP clients", kind, what, textBytes, clients), load.Median(rates[i]),
				fmt.Sprintf("/s, at %s µs of the node's CPU each", load.Figure(load.Median(costs[i]))))
		}
		show(kind+" posts against pulses (target 0.7x)", load.Median(rates[0])/load.Median(rates[1]), "x")
	}
	return nil
}

// posts are signed before the clock starts, as the pulses are, by as many keys.
func (o *options) posts(kind string) workload {
	return func(ctx context.Context, n *node) (func() (load.Result, error), error) {
		keys, commands := make([]*signing.Key, clients), make([][]byte, o.Posts)
		for i := range commands {
			if kind == "Signed" && i < clients {
				keys[i] = signing.NewKey()
			}
			commands[i] = encode(board.Command{Operation: "post", Room: "bench", Text: prose(i)}, keys[i%clients], nil)
		}
		return func() (load.Result, error) {
			saved := func() error { return nil }
			if o.Profile != "" {
				saved = n.Profile(ctx, filepath.Join(o.Profile, kind+".pprof"), 2*time.Second)
			}
			result, err := n.flood(ctx, len(commands), func(i int) []byte { return commands[i] })
			return result, cmp.Or(err, saved())
		}, nil
	}
}

func (o *options) pulses(kind string) workload {
	return func(ctx context.Context, n *node) (func() (load.Result, error), error) {
		plan := load.Plan{Senders: clients, Size: textBytes, Count: o.Posts}
		system, err := load.Node{URL: n.URL()}.Cast(ctx, plan, load.Style{Transport: load.HTTP, Signed: kind == "Signed"})
		return func() (load.Result, error) { return load.Run(ctx, system, plan) }, err
	}
}
