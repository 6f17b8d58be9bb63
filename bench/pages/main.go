// Command pages times each page on a node that is nearly empty, and again once it has many beacons.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"beacon/bench/host"
	"beacon/bench/load"
)

type options struct {
	Beacons int           `default:"100000" help:"How many beacons the full node has."`
	Span    time.Duration `default:"500ms" help:"How long to time each page for."`
	Profile string        `placeholder:"FILE" help:"Save the full node's CPU profile over its timings."`
}

func main() {
	var o options
	host.Main(&o, o.run, kong.Name("pages"), kong.Description("Time each page on an empty node and a full one.\n\n\tgo run ./bench/pages --beacons 10000"))
}

func (o *options) run(ctx context.Context, binary string) error {
	server, err := host.NewServer()
	if err != nil {
		return err
	}
	defer server.Close()
	if err := server.StartNode(ctx, binary); err != nil {
		return err
	}
	s, err := newSite(ctx, server)
	if err != nil {
		return err
	}
	empty, err := o.survey(ctx, s, binary, "")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Adding %s beacons…\n", load.Figure(float64(o.Beacons)))
	if err := s.fill(ctx, o.Beacons); err != nil {
		return err
	}
	full, err := o.survey(ctx, s, binary, o.Profile)
	if err != nil {
		return err
	}
	fmt.Printf("%s. Medians of one request at a time.\n\n", host.Hardware())
	fmt.Printf("| Page | Empty, ms | %s beacons, ms | Ratio | Full page, KB |\n| --- | --: | --: | --: | --: |\n", load.Figure(float64(o.Beacons)))
	for i, t := range full {
		fmt.Printf("| %s | %.2f | %.2f | %.1fx | %.0f |\n", t.name, empty[i].ms, t.ms, t.ms/empty[i].ms, float64(t.bytes)/1000)
	}
	return nil
}

type timing struct {
	name  string
	ms    float64
	bytes int64
}

// survey restarts the node, since the first visit after that builds the directory, and then times every page.
func (o *options) survey(ctx context.Context, s *site, binary, profile string) (timings []timing, err error) {
	if err := s.Stop(); err != nil {
		return nil, err
	}
	if err := s.StartNode(ctx, binary); err != nil {
		return nil, err
	}
	firsts, pages := []page{{"Home, first after a start", "/"}, {"Beacons, straight after that", "/beacons"}}, s.pages()
	if profile != "" {
		wait := s.Profile(ctx, profile, time.Duration(len(pages))*o.Span)
		defer func() {
			if failed := wait(); err == nil {
				err = failed
			}
		}()
	}
	for i, p := range append(firsts, pages...) {
		t, calls := timing{name: p.name}, load.Calls{Duration: o.Span}
		if i < len(firsts) {
			calls = load.Calls{Count: 1}
		}
		result, err := calls.Repeat(ctx, func(int, int) (err error) {
			t.bytes, err = fetch(ctx, s.URL()+p.path)
			return err
		})
		if err != nil {
			return nil, err
		}
		t.ms = result.Ack.P50
		timings = append(timings, t)
	}
	return timings, nil
}

func fetch(ctx context.Context, url string) (bytes int64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept", "text/html")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}
