package lab

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// MaxRuns bounds a sweep.
const MaxRuns = 10_000

// A Sweep repeats an experiment for every combination of its lists. An empty list leaves the experiment's own value.
type Sweep struct {
	Experiment
	Shapes                          []string
	Sizes, HopLimits, FanoutBudgets []int
	Repeats                         int
}

// A Survey is a sweep's result. Its seed is the sweep's, and each run has its own.
type Survey struct {
	Origin
	Repeats int       `json:"repeats"`
	Runs    []Summary `json:"runs"` // the repeats of a combination are together
}

// Err names the first run that had a problem.
func (s *Survey) Err() error {
	for i := range s.Runs {
		if err := s.Runs[i].Err(); err != nil {
			return fmt.Errorf("run %d: %w", i+1, err)
		}
	}
	return nil
}

// Sweep checks every experiment, and then makes them. With an error it still returns the runs that were finished.
func (l Lab) Sweep(ctx context.Context, s Sweep) (*Survey, error) {
	survey := &Survey{Repeats: s.Repeats}
	experiments, err := s.experiments()
	for i := 0; i < len(experiments) && err == nil; i++ {
		l.Progress("checking run %d of %d", i+1, len(experiments))
		err = l.drawEntry(&experiments[i], s.Seed, i%s.Repeats)
	}
	for i := 0; i < len(experiments) && err == nil; i++ {
		one := l
		one.Progress = func(format string, args ...any) {
			l.Progress("run %d of %d: %s", i+1, len(experiments), fmt.Sprintf(format, args...))
		}
		one.Progress("starting")
		var result *Result
		if result, err = one.Run(ctx, experiments[i]); err == nil {
			survey.Runs = append(survey.Runs, result.Summary)
			survey.Origin = survey.Runs[0].Origin
		}
	}
	survey.Seed = s.Seed
	return survey, err
}

// experiments gives the nth repeat the same seed in every combination, so that budgets are compared on the same graphs.
func (s Sweep) experiments() ([]Experiment, error) {
	if max(1, len(s.Shapes))*max(1, len(s.Sizes))*max(1, len(s.HopLimits))*max(1, len(s.FanoutBudgets)) > MaxRuns/s.Repeats {
		return nil, MistakeError{fmt.Errorf("a sweep has at most %d runs", MaxRuns)}
	}
	seeds, random := make([]uint64, s.Repeats), rand.New(rand.NewPCG(s.Seed, 1))
	for i := range seeds {
		seeds[i] = uint64(random.Int32()) // small enough for a spreadsheet
	}
	all := vary([]Experiment{s.Experiment}, s.Shapes, func(e *Experiment, name string) { e.Source.Shape.Name = name })
	all = vary(all, s.Sizes, func(e *Experiment, size int) { e.Source.Shape.Size = size })
	all = vary(all, s.HopLimits, func(e *Experiment, limit int) { e.Load.HopLimit = &limit })
	all = vary(all, s.FanoutBudgets, func(e *Experiment, budget int) { e.Load.FanoutBudget = &budget })
	return vary(all, seeds, func(e *Experiment, seed uint64) { e.Seed = seed }), nil
}

func vary[T any](experiments []Experiment, values []T, set func(*Experiment, T)) (varied []Experiment) {
	if len(values) == 0 {
		return experiments
	}
	for _, e := range experiments {
		for _, value := range values {
			set(&e, value)
			varied = append(varied, e)
		}
	}
	return varied
}

// drawEntry chooses an entry, unless the experiment or its scenario has one, and checks the whole. It draws without
// replacement: in a shape that is not random, two repeats from one entry would make the spread look small.
func (l Lab) drawEntry(e *Experiment, seed uint64, repeat int) error {
	scenario, err := e.Source.Draw(e.Seed)
	if err != nil {
		return e.blame(err)
	}
	if e.Entry == "" && scenario.Senders == nil {
		order := rand.New(rand.NewPCG(seed, 2)).Perm(len(scenario.Names))
		e.Entry = scenario.Names[order[repeat%len(order)]]
	}
	_, err = l.plan(*e)
	return err
}
