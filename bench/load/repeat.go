package load

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Calls is a load of ordinary calls. It ends after Duration or Count, whichever comes first of those that are set.
type Calls struct {
	Workers  int
	Duration time.Duration
	Count    int
}

// Repeat times a call, which is told its worker and its number. The first error ends the load.
func (c Calls) Repeat(ctx context.Context, call func(worker, n int) error) (Result, error) {
	group, ctx := errgroup.WithContext(ctx)
	latencies, start := make([]Histogram, max(1, c.Workers)), time.Now()
	var next atomic.Int64
	for worker := range latencies {
		group.Go(func() error {
			for {
				n, began := int(next.Add(1))-1, time.Now()
				if ctx.Err() != nil || n >= c.Count && (c.Count > 0 || c.Duration == 0) || c.Duration > 0 && began.Sub(start) >= c.Duration {
					return ctx.Err()
				}
				if err := call(worker, n); err != nil {
					return err
				}
				latencies[worker].Add(time.Since(began), 1)
			}
		})
	}
	err := group.Wait()
	took := time.Since(start)
	var all Histogram
	for i := range latencies {
		all.Merge(&latencies[i])
	}
	return Result{Seconds: took.Seconds(), Accepted: int(all.count), Rate: perSecond(int(all.count), took), Ack: all.Latency()}, err
}
