package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beacon/bench/lab"
	labreport "beacon/bench/lab/report"
	"beacon/bench/lab/topology"
)

type labCommand struct {
	Run   labRunCommand   `cmd:"" help:"Build one topology, drive it, and report."`
	Sweep labSweepCommand `cmd:"" help:"Compare shapes, sizes or budgets, with repeats."`
}

func (*labCommand) Help() string {
	return "Example:\n\n\tbeacon lab run --shape chain --size 20 --out chain"
}

type labRunCommand struct {
	Shape        string `placeholder:"NAME" group:"Topology" help:"chain, ring, star, tree, grid, mesh, random, small-world or scale-free."`
	Size         *int   `placeholder:"20" group:"Topology" help:"Beacons in the shape."`
	HopLimit     *int   `placeholder:"8" group:"Load" help:"Relays in a chain, for each pulse."`
	FanoutBudget *int   `placeholder:"256" group:"Load" help:"Beacons that each pulse may reach."`
	labFlags
}

func (*labRunCommand) Help() string {
	return "It writes summary.json, deliveries.csv, graph.graphml and report.html. Examples:\n\n" +
		"\tbeacon lab run --shape small-world --size 200 --out small-world\n\tbeacon lab run --file edges.csv --rate 500 --duration 5s"
}

// asSweep lets a run share a sweep's checks.
func (c *labRunCommand) asSweep() (lab.Sweep, error) {
	listed := func(value *int) []int {
		if value == nil {
			return nil
		}
		return []int{*value}
	}
	s := lab.Sweep{Sizes: listed(c.Size), HopLimits: listed(c.HopLimit), FanoutBudgets: listed(c.FanoutBudget), Repeats: 1}
	if c.Shape != "" {
		s.Shapes = []string{c.Shape}
	}
	return s, c.settle(&s)
}

func (c *labRunCommand) Validate() error {
	_, err := c.asSweep()
	return err
}

func (c *labRunCommand) Run(ctx context.Context) error {
	s, _ := c.asSweep() // validated
	s.Load.HopLimit, s.Load.FanoutBudget = c.HopLimit, c.FanoutBudget
	if sameFile(c.File, filepath.Join(c.Out, labreport.GraphFile)) {
		return misuse{fmt.Errorf("the run would write over %s; give another --out", c.File)}
	}
	line := newProgress()
	defer line.clear()
	place, err := c.open(ctx, &s.Source, line)
	if err != nil {
		return err
	}
	result, err := place.Run(ctx, s.Experiment)
	if err != nil {
		return labError(err)
	}
	line.update("writing the report")
	err = labreport.WriteRun(c.Out, result)
	if line.clear(); c.JSON {
		return cmp.Or(sayJSON(&result.Summary), err, result.Err())
	}
	sayRun(&result.Summary)
	return cmp.Or(c.sayWhere(err), result.Err())
}

// labError tells flags that make no experiment from a run that failed.
func labError(err error) error {
	if _, mistake := errors.AsType[lab.MistakeError](err); mistake {
		return misuse{err}
	}
	return err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}

func sayRun(s *lab.Summary) {
	say("%s, ready in %.2f s", labreport.Title(s), s.ReadySeconds)
	say("%s", labreport.Setting(s))
	var figures [][]string
	for _, f := range labreport.Figures(s) {
		figures = append(figures, []string{strings.ToLower(f.Name), f.Value, f.Detail})
	}
	for _, table := range append([]labreport.Table{{Rows: figures}}, labreport.Tables(s)...) {
		say("")
		sayTable(table.Rows)
	}
	say("")
	for _, remark := range labreport.Remarks(s) {
		say("%s", remark)
	}
}

func (f *labFlags) sayWhere(err error) error {
	if err == nil {
		say("The report is %s", filepath.Join(f.Out, "report.html"))
	}
	return err
}

type labSweepCommand struct {
	Shape        []string `placeholder:"NAME" group:"Topology" help:"Shapes, as for run, or all."`
	Size         []int    `placeholder:"20" group:"Topology" help:"Sizes."`
	HopLimit     []int    `placeholder:"8" group:"Load" help:"Hop limits."`
	FanoutBudget []int    `placeholder:"256" group:"Load" help:"Fan-out budgets."`
	Repeats      int      `default:"5" help:"Runs of each combination, each with its own graph and entry."`
	labFlags
}

func (*labSweepCommand) Help() string {
	return "It writes sweep.csv, summary.json, report.html and an SVG of each chart. Example:\n\n" +
		"\tbeacon lab sweep --shape ring,grid,scale-free --size 25,100,400 --out sweep"
}

func (c *labSweepCommand) sweep() (lab.Sweep, error) {
	s := lab.Sweep{Shapes: slices.Clone(c.Shape), Sizes: c.Size, HopLimits: c.HopLimit, FanoutBudgets: c.FanoutBudget, Repeats: c.Repeats}
	if slices.Equal(s.Shapes, []string{"all"}) {
		s.Shapes = slices.Clone(topology.Shapes)
	}
	if s.Repeats < 1 {
		return s, errors.New("--repeats is at least 1")
	}
	return s, c.settle(&s)
}

func (c *labSweepCommand) Validate() error {
	_, err := c.sweep()
	return err
}

func (c *labSweepCommand) Run(ctx context.Context) error {
	s, _ := c.sweep() // validated
	line := newProgress()
	defer line.clear()
	place, err := c.open(ctx, &s.Source, line)
	if err != nil {
		return err
	}
	survey, stopped := place.Sweep(ctx, s)
	if line.clear(); len(survey.Runs) == 0 {
		return labError(stopped)
	} else if stopped != nil {
		stopped = fmt.Errorf("the sweep stopped after %s, which are saved: %w", plural(len(survey.Runs), "run", "runs"), stopped)
	}
	if err = labreport.WriteSweep(c.Out, survey); c.JSON {
		return cmp.Or(sayJSON(survey), err, stopped, survey.Err())
	}
	for _, warning := range survey.Runs[0].Warnings {
		note("%s: %s", c.File, warning)
	}
	table := labreport.SweepTable(survey)
	say("%s", table.Title)
	sayTable(table.Rows)
	return cmp.Or(c.sayWhere(err), stopped, survey.Err())
}
