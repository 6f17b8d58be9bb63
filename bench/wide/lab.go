package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/gateway/client"
)

// lab is one case's node. As in a test, a method that fails ends the case, so a case reads as a plain script.
type lab struct {
	*options
	*host.Server
	ctx    context.Context
	binary string
	name   string
	node   load.Node
	failed bool
}

func (l *lab) run(script func(*lab)) {
	var done sync.WaitGroup
	done.Go(func() {
		l.Server = must(host.NewServer())(l)
		defer l.Close()
		l.check(l.StartNode(l.ctx, l.binary))
		l.node.URL = l.URL()
		script(l)
	})
	done.Wait()
}

// check may be called only from the script's own goroutine.
func (l *lab) check(err error) {
	if err != nil {
		l.failed = !errors.Is(err, errors.ErrUnsupported)
		l.print(line{Measure: "stopped", Problem: err.Error()})
		runtime.Goexit()
	}
}

func must[T any](value T, err error) func(*lab) T {
	return func(l *lab) T {
		l.check(err)
		return value
	}
}

// expect is nil if a reply counts what it should. A fast answer that is wrong measures nothing.
func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("expected %d %s, and got %d", want, what, got)
	}
	return nil
}

// line is one measure.
type line struct {
	Case    string       `json:"case"`
	Measure string       `json:"measure"`
	Figure  float64      `json:"figure"`
	Unit    string       `json:"unit,omitempty"`
	Latency load.Latency `json:"latency,omitzero"`
	Problem string       `json:"problem,omitempty"`
}

func (l *lab) print(row line) {
	row.Case = l.name
	figure, p50, p99 := load.Figure(row.Figure)+" "+row.Unit, "", ""
	if row.Problem != "" {
		figure = fmt.Sprintf("%q", row.Problem)
	}
	if row.Latency.Max > 0 {
		p50, p99 = load.Figure(row.Latency.P50), load.Figure(row.Latency.P99)
	}
	if l.JSON {
		_ = json.MarshalWrite(os.Stdout, row)
		fmt.Println()
	} else {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", row.Case, row.Measure, figure, p50, p99)
	}
}

func (l *lab) report(measure string, figure float64, unit string) {
	l.print(line{Measure: measure, Figure: figure, Unit: unit})
}

func (l *lab) span() time.Duration { return time.Duration(l.Seconds * float64(time.Second)) }

func (l *lab) scaled(n int) int { return max(2, int(float64(n)*l.Scale)) }

func count(n int) string { return load.Figure(float64(n)) }

func (l *lab) acquire(n int, shape client.Declaration) []load.Member {
	return must(l.node.Acquire(l.ctx, n, shape))(l)
}

func (l *lab) cast(plan load.Plan, style load.Style) *load.Beacon {
	return must(l.node.Cast(l.ctx, plan, style))(l)
}

var unsafeInName = regexp.MustCompile(`\W+`)

// profiled runs a timing, under the profiler if that was asked for.
func (l *lab) profiled(measure string, timing func() (load.Result, error)) load.Result {
	if l.options.Profile != "" {
		file := filepath.Join(l.options.Profile, unsafeInName.ReplaceAllString(l.name+" "+measure, "-")+".prof")
		wait := l.Server.Profile(l.ctx, file, l.span())
		defer func() { l.check(wait()) }()
	}
	result, err := timing()
	if err != nil {
		l.check(fmt.Errorf("%s: %w", measure, err))
	}
	return result
}

// drive times a load, and reports its deliveries if it has subscribers and else its acknowledgements.
func (l *lab) drive(measure string, system load.System, plan load.Plan) load.Result {
	if plan.Count == 0 && plan.Duration == 0 {
		plan.Duration = l.span()
	}
	r := l.profiled(measure, func() (load.Result, error) { return load.Run(l.ctx, system, plan) })
	if plan.Subscribers > 0 {
		l.print(line{Measure: measure, Figure: r.DeliveryRate, Unit: "deliveries/s", Latency: r.Delivery})
	} else {
		l.print(line{Measure: measure, Figure: r.Rate, Unit: "pulses/s", Latency: r.Ack})
	}
	return r
}

// repeat times calls. The zero Calls is one at a time, for the length of a timing.
func (l *lab) repeat(measure string, calls load.Calls, call func(worker, n int) error) load.Result {
	if calls.Count == 0 {
		calls.Duration = l.span()
	}
	r := l.profiled(measure, func() (load.Result, error) { return calls.Repeat(l.ctx, call) })
	l.print(line{Measure: measure, Figure: r.Rate, Unit: "calls/s", Latency: r.Ack})
	return r
}

// time is repeat for one call at a time, and returns its median in milliseconds.
func (l *lab) time(measure string, call func() error) float64 {
	return l.repeat(measure, load.Calls{}, func(int, int) error { return call() }).Ack.P50
}
