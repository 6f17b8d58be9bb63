// Command wide times everything else that Beacon's users call, and how its costs grow. Each case gets a new node on
// loopback, and fails if anything is refused, lost or out of order.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"beacon/bench/host"
)

// benchCase is a named group of measures. A slow one runs only when it is named.
type benchCase struct {
	name  string
	slow  bool
	about string
	run   func(*lab)
}

var cases = []benchCase{
	{"send-ws", false, "pipelined WebSockets, 16 B to 48 KB, and with signatures and keys", sendBySocket},
	{"send-http", false, "the same over HTTP", sendByHTTP},
	{"send-batch", false, "the same in batches", sendInBatches},
	{"client", false, "the Go client's Send, SendBatch, Sender and Stream", goClient},
	{"cli", false, "beacon pulse and beacon tail", commandLine},
	{"receive", false, "WebSocket, SSE and polling: live, on a schedule, and replayed", receive},
	{"subscriptions", false, "one socket with 4,000 subscriptions", manySubscriptions},
	{"inbox", false, "an inbox fed by 50 channels", fedInbox},
	{"quiet", false, "a quiet inbox polled from since=0 on a busy node", quietInbox},
	{"stepped", false, "a channel of 1,000 members with inbound steps", steppedMembers},
	{"steps", false, "a schema and four steps, against the plain pipelined rate", schemaAndSteps},
	{"relay", false, "a relay, against a submitted pulse", relayCost},
	{"acquire", false, "acquiring, and adding a beacon", acquire},
	{"lineage", false, "reshaping at revision 10,000 against 10, and verifying", lineageGrowth},
	{"queries", false, "trace, discovery and harmonics among 1,000 active beacons", queries},
	{"members", true, "a channel of 100,000 members: a join, a pulse and a trace", hugeChannel},
	{"beacons", true, "costs and restart at 10,000 and 100,000 beacons", beaconGrowth},
	{"pulses", true, "costs, restart and disk at 1 and 10 million pulses", pulseGrowth},
	{"idle", true, "heap and CPU with 100,000 passivated beacons", idleNode},
	{"soak", true, "full rate for --soak, with rate and memory in each tenth; writes gigabytes a minute", soak},
}

type options struct {
	Only    []string      `placeholder:"CASE" help:"Run these. Default: all but the slow."`
	Seconds float64       `default:"1" help:"Length of each timing."`
	Soak    time.Duration `default:"10m" help:"Length of the soak."`
	Scale   float64       `default:"1" help:"Multiplies the numbers of beacons, pulses and revisions, for a trial run."`
	JSON    bool          `help:"Print JSON, one measure to a line, in place of Markdown."`
	Profile string        `placeholder:"DIR" help:"Save the node's CPU profile for each timing."`
}

func (o *options) Validate() error {
	for _, name := range o.Only {
		if !slices.ContainsFunc(cases, func(c benchCase) bool { return c.name == name }) {
			return fmt.Errorf("there is no case %q; --help lists them", name)
		}
	}
	if !(o.Seconds >= 0.05 && o.Seconds <= 3600 && o.Scale > 0 && o.Scale <= 10) || o.Soak < time.Second {
		return errors.New("--seconds is from 0.05 to 3600, --scale is above 0 and at most 10, and --soak is at least 1s")
	}
	return nil
}

func describe() string {
	var text strings.Builder
	text.WriteString("Time Beacon alone. Example: go run ./bench/wide --only steps,relay\n\n")
	for _, c := range cases {
		if c.slow {
			c.about += " (slow)"
		}
		fmt.Fprintf(&text, "\t%-14s %s\n", c.name, c.about)
	}
	return text.String()
}

func main() {
	var o options
	host.Main(&o, o.runCases, kong.Name("wide"), kong.Description(describe()))
}

func (o *options) runCases(ctx context.Context, binary string) error {
	if !o.JSON {
		fmt.Printf("%s.\n\n| Case | Measure | Figure | p50 ms | p99 ms |\n| --- | --- | --- | --- | --- |\n", host.Hardware())
	}
	var failed []string
	for _, c := range cases {
		if wanted := slices.Contains(o.Only, c.name) || len(o.Only) == 0 && !c.slow; !wanted {
			continue
		}
		l := &lab{options: o, ctx: ctx, binary: binary, name: c.name}
		if l.run(c.run); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if l.failed {
			failed = append(failed, c.name)
		}
	}
	if failed != nil {
		return fmt.Errorf("these cases failed: %s", strings.Join(failed, ", "))
	}
	return nil
}
