package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"beacon/bench/host"
	"beacon/bench/load"
)

// trial is one run of a workload, on a new server.
type trial struct {
	*host.Server
	cluster host.Cluster // Server, and any others
	workload
	system  load.System
	restart func() error // nil for a server that stores nothing

	profileFile string
	profileSpan time.Duration
}

func (o *options) try(ctx context.Context, w workload, c contender, label string) ([]float64, error) {
	server, err := host.NewServer()
	if err != nil {
		return nil, err
	}
	t := &trial{Server: server, cluster: host.Cluster{server}, workload: w, profileSpan: o.span()}
	defer func() {
		for _, s := range t.cluster {
			s.Close()
		}
	}()
	if o.Profile != "" && c.ours {
		t.profileFile = filepath.Join(o.Profile, label+".prof")
	}
	if err := c.start(ctx, t); err != nil {
		return nil, err
	}
	return w.run(ctx, t)
}

func (t *trial) profile(ctx context.Context) (wait func() error) {
	if t.profileFile == "" {
		return func() error { return nil }
	}
	return t.Profile(ctx, t.profileFile, t.profileSpan)
}

func (t *trial) load(ctx context.Context) (load.Result, error) {
	profiled := func() error { return nil }
	begin := sync.OnceFunc(func() { profiled = t.profile(ctx) })
	t.plan.Progress = func(load.Result) { begin() } // after the signing and connecting
	result, err := load.Run(ctx, t.system, t.plan)
	return result, cmp.Or(err, profiled())
}

func timed(figure func(load.Result) float64) func(context.Context, *trial) ([]float64, error) {
	return func(ctx context.Context, t *trial) ([]float64, error) {
		result, err := t.load(ctx)
		return []float64{figure(result)}, err
	}
}

func idle(ctx context.Context, t *trial) ([]float64, error) {
	const warmUp = 20 // so that what only the first connections cost is not counted
	var open []load.Subscriber
	defer func() {
		for _, s := range open {
			_ = s.Close()
		}
	}()
	grow := func(n int) (float64, error) {
		for range n {
			s, err := t.system.Subscriber(ctx, len(open), false)
			if err != nil {
				return 0, err
			}
			open = append(open, s)
		}
		if err := host.Wait(ctx, 250*time.Millisecond); err != nil {
			return 0, err
		}
		return t.Resident()
	}
	before, err := grow(warmUp)
	if err != nil {
		return nil, err
	}
	profiled := t.profile(ctx)
	after, err := grow(t.idle)
	if err = cmp.Or(err, profiled()); err != nil {
		return nil, err
	}
	// One pulse to them all shows that they were still there, and subscribed.
	_, err = load.Run(ctx, connected{t.system, open}, load.Plan{Count: 1, Subscribers: len(open)})
	return []float64{(after - before) / 1024 / float64(t.idle)}, err
}

// connected is a system whose subscribers are in place already.
type connected struct {
	load.System
	open []load.Subscriber
}

func (c connected) Subscriber(_ context.Context, index int, _ bool) (load.Subscriber, error) {
	return c.open[index], nil
}

// replay restarts a server that stores pulses, so that they come from its files. The disk is measured in between.
func replay(ctx context.Context, t *trial) ([]float64, error) {
	if _, err := load.Run(ctx, t.system, t.plan); err != nil {
		return nil, fmt.Errorf("storing: %w", err)
	}
	figures := []float64{0}
	if t.restart != nil {
		if err := t.Stop(); err == nil {
			bytes, err := t.Disk()
			if err = cmp.Or(err, t.restart()); err != nil {
				return nil, err
			}
			figures = append(figures, bytes/float64(t.stored))
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
	}
	profiled := t.profile(ctx)
	result, err := load.Replay(ctx, t.system, t.plan, 1)
	figures[0] = result.DeliveryRate
	return figures, cmp.Or(err, profiled())
}
