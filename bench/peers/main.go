// Command peers compares Beacon with NATS JetStream and Centrifugo. It runs each in turn as a separate program on
// loopback, gives all the same loads through their own protocols, and prints Beacon's ratio to each.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"beacon/bench/host"
	"beacon/bench/load"
)

type options struct {
	Rows     []string `default:"${rows}" enum:"${rows}" help:"The workloads."`
	Peers    []string `default:"sync,default,centrifugo" enum:"sync,default,centrifugo,none" help:"The peers, or none; sync and default are JetStream."`
	Variants []string `default:"signed,keyed,both" enum:"signed,keyed,both,none" help:"Beacon's further rows for sending, or none."`
	Cluster  bool     `help:"Compare three nodes of each, in the rows single, pipelined, batch and cpu."`
	Runs     int      `default:"5" help:"Runs of each system in each row."`
	Seconds  float64  `default:"1.5" help:"Length of a run."`
	Stored   int      `default:"1000000" help:"Pulses to replay."`
	Idle     int      `default:"5000" help:"Idle connections."`
	JSON     bool     `help:"Print JSON in place of Markdown."`
	SVG      string   `placeholder:"FILE" help:"Also draw the ratios."`
	Profile  string   `placeholder:"DIR" help:"Save the node's CPU profile for each run, which slows it a little."`
}

func (o *options) Validate() error {
	if min(o.Runs, o.Stored, o.Idle) < 1 || !(o.Seconds >= 0.05 && o.Seconds <= 3600) {
		return errors.New("--runs, --stored and --idle are at least 1, and --seconds is from 0.05 to 3600")
	}
	return nil
}

func (o *options) span() time.Duration { return time.Duration(o.Seconds * float64(time.Second)) }

func main() {
	var o options
	host.Main(&o, o.compare, kong.Name("peers"), kong.Vars{"rows": workloadNames()},
		kong.Description("Compare Beacon with its peers. Example: go run ./bench/peers --runs 1 --rows fanout"))
}

func (o *options) compare(ctx context.Context, binary string) error {
	peers, versions, err := o.findPeers(ctx)
	if err != nil {
		return err
	}
	if o.Cluster {
		peers = append(peers, contender{name: loneName, title: "Beacon, one node", start: startBeacon(binary, load.Style{})})
	}
	r := &report{Hardware: host.Hardware(), Versions: versions, Runs: o.Runs, Seconds: o.Seconds, peers: peers}
	for _, w := range o.workloads() {
		if !slices.Contains(o.Rows, w.name) {
			continue
		}
		ours := o.beacons(binary, w.variants)
		r.add(w, ours, o.interleave(ctx, w, append(slices.Clone(ours), peers...), r))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
	}
	if err := r.print(o.JSON); err != nil {
		return err
	}
	if o.SVG != "" {
		if err := os.WriteFile(o.SVG, r.chart(), 0o644); err != nil {
			return err
		}
	}
	if len(r.Problems) > 0 {
		return fmt.Errorf("%d runs failed, and are left out of the figures", len(r.Problems))
	}
	return nil
}

// interleave returns each contender's figures, by run and then by measure. Each round starts one further along, so
// that nobody always follows the same neighbour's writes.
func (o *options) interleave(ctx context.Context, w workload, field []contender, r *report) map[string][][]float64 {
	const other = "-fast-batches"
	for _, c := range field {
		if c.fastBatches != nil && w.plan.Batch > 1 && w.stored == 0 {
			field = append(field, contender{name: c.name + other, start: c.fastBatches})
		}
	}
	figures := map[string][][]float64{}
	for run := range o.Runs {
		for i := 0; i < len(field) && ctx.Err() == nil; i++ {
			c := field[(i+run)%len(field)]
			label := fmt.Sprintf("%s-%s-%d", w.name, c.name, run+1)
			switch measured, err := o.try(ctx, w, c, label); {
			case errors.Is(err, errors.ErrUnsupported):
				fmt.Fprintf(os.Stderr, "%s: %v\n", label, err)
			case err != nil:
				fmt.Fprintf(os.Stderr, "%s: FAILED: %v\n", label, err)
				r.Problems = append(r.Problems, label+": "+err.Error())
			default:
				fmt.Fprintf(os.Stderr, "%s: %s %s\n", label, load.Figure(measured[0]), w.measures[0].Unit)
				figures[c.name] = append(figures[c.name], measured)
			}
		}
	}
	for _, c := range field {
		usual, rival := spreadOf(figures[c.name], 0), spreadOf(figures[c.name+other], 0)
		if rival != nil && (usual == nil || rival.Median > usual.Median) {
			figures[c.name] = figures[c.name+other]
		}
	}
	return figures
}
