package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// workload is one way to load a new node. Its result counts hits or pulses.
type workload struct {
	title string
	run   func(context.Context, *node, time.Duration) (load.Result, error)
}

// ingest takes the workloads in turn, so that a change in the machine's pace falls on all alike.
func (o *options) ingest(ctx context.Context) error {
	workloads := []workload{
		{"Hits, 8 senders, batches of 500", sendHits(8, 500, o.Profile)},
		{"Pulses, 8 sockets, 400 in flight each, batches of 100", sendPulses(load.Plan{Senders: 8, InFlight: 400, Batch: 100}, load.WS)},
		{"Pulses, 8 senders by HTTP, batches of 500", sendPulses(load.Plan{Senders: 8, Batch: 500}, load.HTTP)},
		{"Hits, 64 senders, batches of 25", sendHits(64, 25, "")},
		{"Hits, 64 senders, one at a time", sendHits(64, 1, "")},
	}
	rates, costs := make([][]float64, len(workloads)), make([][]float64, len(workloads))
	for range o.Rounds {
		for i, w := range workloads {
			rate, cost, err := o.time(ctx, w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.title, err)
			}
			rates[i], costs[i] = append(rates[i], rate), append(costs[i], cost)
		}
	}
	for i, w := range workloads {
		show(w.title, load.Median(rates[i]), fmt.Sprintf("/s, at %s µs of the node's CPU each", load.Figure(load.Median(costs[i]))))
	}
	show("Hits in batches of 500, against the faster pulse rate (target 0.5x)", load.Median(rates[0])/max(load.Median(rates[1]), load.Median(rates[2])), "x")
	return nil
}

func (o *options) time(ctx context.Context, w workload) (rate, micros float64, _ error) {
	server, err := host.NewServer()
	if err != nil {
		return 0, 0, err
	}
	defer server.Close()
	n, err := o.start(ctx, server)
	if err != nil {
		return 0, 0, err
	}
	result, err := w.run(ctx, n, time.Duration(o.Seconds*float64(time.Second)))
	used, cpuErr := n.CPU()
	return result.Rate, float64(used.Microseconds()) / float64(result.Accepted), errors.Join(err, cpuErr)
}

func sendPulses(plan load.Plan, transport string) func(context.Context, *node, time.Duration) (load.Result, error) {
	return func(ctx context.Context, n *node, span time.Duration) (load.Result, error) {
		plan.Duration = span
		system, err := load.Node{URL: n.URL(), Domain: "localhost"}.Cast(ctx, plan, load.Style{Transport: transport})
		if err != nil {
			return load.Result{}, err
		}
		return load.Run(ctx, system, plan)
	}
}

func sendHits(senders, batch int, profile string) func(context.Context, *node, time.Duration) (load.Result, error) {
	return func(ctx context.Context, n *node, span time.Duration) (load.Result, error) {
		var grant hits.Grant
		if err := n.admin.Do(ctx, http.MethodPost, "/admin/hits/keys", hits.KeyRequest{Hosts: []string{site}}, &grant); err != nil {
			return load.Result{}, err
		}
		random, bodies := rand.New(rand.NewPCG(1, 1)), make([][]byte, 5*paths/batch)
		for i := range bodies {
			bodies[i] = body(random, batch, protocol.At(time.Now()))
		}
		saved := func() error { return nil }
		if profile != "" {
			saved = n.Profile(ctx, profile, span)
		}
		sites := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
		defer sites.CloseIdleConnections()
		result, err := load.Calls{Workers: senders, Duration: span}.Repeat(ctx, func(_, i int) error {
			return post(ctx, sites, n.hitsURL, grant.Secret, bodies[i%len(bodies)])
		})
		result.Accepted, result.Rate = result.Accepted*batch, result.Rate*float64(batch)
		return result, errors.Join(err, saved(), n.report(ctx, result.Accepted))
	}
}

func post(ctx context.Context, sites *http.Client, url, key string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("X-Beacon-Key", key)
	response, err := sites.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}

// report fetches the 30-day report, which must count so many hits.
func (n *node) report(ctx context.Context, want int) error {
	report, err := client.Get[hits.Report](ctx, n.admin, "/admin/hits/report")
	if err == nil && report.Total.Hits != int64(want) {
		err = fmt.Errorf("the report has %d hits, not %d", report.Total.Hits, want)
	}
	return err
}
