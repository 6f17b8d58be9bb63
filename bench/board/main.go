// Command board times posts against Beacon's pulses, reads and searches as the board grows, and every operation.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/alecthomas/kong"

	"beacon/bench/host"
	"beacon/bench/load"
)

type options struct {
	Posts   int    `default:"40000" help:"Posts or pulses in each timing of a rate."`
	Rounds  int    `default:"3" help:"Timings of each rate, of which the median counts."`
	Stored  int    `default:"1000000" help:"Messages under the second set of reads. The first has a tenth."`
	Profile string `placeholder:"DIR" help:"Save the node's CPU profiles of posting."`

	binary string
}

func (o *options) Validate() error {
	if o.Posts < clients || o.Rounds < 1 || o.Stored < 50_000 {
		return fmt.Errorf("--posts is at least %d, --rounds at least 1, and --stored at least 50000", clients)
	}
	return nil
}

func main() {
	var o options
	host.Main(&o, o.run, kong.Name("board"), kong.Description("Time the board. Example: go run ./bench/board --stored 100000"))
}

func (o *options) run(ctx context.Context, binary string) error {
	o.binary = binary
	fmt.Printf("%s.\n\n| Measure | Figure |\n| --- | --- |\n", host.Hardware())
	if err := o.rates(ctx); err != nil {
		return err
	}
	return o.onNode(ctx, func(n *node) error {
		if err := o.growth(ctx, n); err != nil {
			return err
		}
		return n.operations(ctx)
	})
}

func show(measure string, figure float64, unit string) {
	fmt.Printf("| %s | %s%s |\n", measure, load.Figure(figure), unit)
}

// node is a running node with a board, and no limit on rates or allowance.
type node struct {
	*host.Server
	board string // HOST:PORT
}

const service = "bench"

var servingBoard = regexp.MustCompile(`Serving board on http://(\S+)\n`)

func (o *options) onNode(ctx context.Context, use func(*node) error) error {
	server, err := host.NewServer()
	if err != nil {
		return err
	}
	defer server.Close()
	flags := []string{"--board", "127.0.0.1:0", "--board-service", service}
	for _, limit := range []string{"requests_per_s", "private_reads_per_min", "daily_bytes", "anonymous_daily_bytes", "service_daily_bytes", "archive_delay_seconds"} {
		flags = append(flags, "--limit", "board_"+limit+"=0")
	}
	if err := server.StartNode(ctx, o.binary, flags...); err != nil {
		return err
	}
	said, err := os.ReadFile(filepath.Join(server.Dir, "log"))
	found := servingBoard.FindSubmatch(said)
	if found == nil {
		return errors.Join(errors.New("the node serves no board"), err)
	}
	return use(&node{server, string(found[1])})
}
