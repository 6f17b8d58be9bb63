// Command hits times crawler-hit ingest against Beacon's batched pulses, and a 30-day report as the hits grow.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/persistence/folder"
)

type options struct {
	Seconds float64 `default:"3" help:"Length of each timing."`
	Rounds  int     `default:"3" help:"Timings of each rate, of which the median counts."`
	Stored  int     `default:"10000000" help:"Hits under the large report. The small one has a hundredth."`
	Profile string  `placeholder:"FILE" help:"Save the node's CPU profile of ingest in batches of 500."`

	binary string
}

func (o *options) Validate() error {
	if !(o.Seconds >= 0.05 && o.Seconds <= 60) || o.Rounds < 1 || o.Stored < 100 {
		return fmt.Errorf("--seconds is from 0.05 to 60, --rounds at least 1, and --stored at least 100")
	}
	return nil
}

func main() {
	var o options
	host.Main(&o, o.run, kong.Name("hits"), kong.Description("Time crawler-hit ingest and its report. Example: go run ./bench/hits --stored 100000"))
}

func (o *options) run(ctx context.Context, binary string) error {
	o.binary = binary
	fmt.Printf("%s.\n\n| Measure | Figure |\n| --- | --- |\n", host.Hardware())
	if err := o.ingest(ctx); err != nil {
		return err
	}
	return o.reports(ctx)
}

func show(measure string, figure float64, unit string) {
	fmt.Printf("| %s | %s%s |\n", measure, load.Figure(figure), unit)
}

// node is a running node that takes hits. Its Server's address is that of the Beacon listener.
type node struct {
	*host.Server
	hitsURL string
	admin   *client.Client
}

var servingHits = regexp.MustCompile(`Serving hits on http://(\S+)\n`)

func (o *options) start(ctx context.Context, server *host.Server) (*node, error) {
	ranges := filepath.Join(server.Dir, "ranges.txt")
	if err := os.WriteFile(ranges, openAIRanges(), 0o600); err != nil {
		return nil, err
	}
	if err := server.Start(ctx, servingHits, o.binary, "serve", "--profile", "swarm", "--data", server.Data(),
		"--listen", "127.0.0.1:0", "--hits", "127.0.0.1:0", "--hits-ranges", "OpenAI="+ranges); err != nil {
		return nil, err
	}
	n := &node{Server: server, hitsURL: server.URL() + "/beacon/hits"}
	url, err := folder.RunningURL(server.Data())
	if err != nil {
		return nil, err
	}
	server.Address = strings.TrimPrefix(url, "http://")
	token, err := folder.ReadToken(filepath.Join(server.Data(), folder.TokenFile))
	if err != nil {
		return nil, err
	}
	if n.admin, err = client.New(url); err == nil {
		n.admin.SetAPIKey(token)
	}
	return n, err
}
