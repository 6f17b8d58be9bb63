package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/load"
)

// report is the whole comparison, as --json prints it.
type report struct {
	Hardware string   `json:"hardware"`
	Versions []string `json:"versions"`
	Runs     int      `json:"runs"`
	Seconds  float64  `json:"seconds"`
	Rows     []row    `json:"rows"`
	Problems []string `json:"problems"`

	peers []contender
}

type row struct {
	Workload string `json:"workload"`
	Variant  string `json:"variant,omitempty"`
	measure
	Beacon *spread            `json:"beacon"`
	Peers  map[string]*spread `json:"peers"`
	Ratios map[string]float64 `json:"ratios"` // Beacon's median over the peer's
	Must   []verdict          `json:"must"`
	Aim    []verdict          `json:"aim"`
}

type spread struct {
	Median float64   `json:"median"`
	Runs   []float64 `json:"runs"`
}

// verdict has no Met if the ratio was not measured.
type verdict struct {
	Peer  string  `json:"peer"`
	Ratio float64 `json:"ratio"`
	Met   *bool   `json:"met"`
}

// spreadOf gathers one measure from each run, and is nil if none has it.
func spreadOf(runs [][]float64, measure int) *spread {
	var s spread
	for _, figures := range runs {
		if measure < len(figures) {
			s.Runs = append(s.Runs, figures[measure])
		}
	}
	if len(s.Runs) == 0 {
		return nil
	}
	s.Median = load.Median(s.Runs)
	return &s
}

// add makes a row for each measure and each form of Beacon. The targets are for the plain form.
func (r *report) add(w workload, ours []contender, figures map[string][][]float64) {
	for i, m := range w.measures {
		for _, c := range ours {
			row := row{Workload: w.name, measure: m, Beacon: spreadOf(figures[c.name], i), Peers: map[string]*spread{}, Ratios: map[string]float64{}}
			if c.title != "" {
				row.Variant, row.Title, row.targets = c.name, "… "+c.title, nil
			}
			for _, peer := range r.peers {
				theirs := spreadOf(figures[peer.name], i)
				if row.Peers[peer.name] = theirs; theirs != nil && theirs.Median > 0 && row.Beacon != nil {
					row.Ratios[peer.name] = row.Beacon.Median / theirs.Median
				}
			}
			for _, t := range row.targets {
				row.Must, row.Aim = append(row.Must, row.judge(t.peer, t.must)), append(row.Aim, row.judge(t.peer, t.aim))
			}
			r.Rows = append(r.Rows, row)
		}
	}
}

func (r *row) judge(peer string, wanted float64) verdict {
	v := verdict{Peer: peer, Ratio: wanted}
	if ratio, measured := r.Ratios[peer]; measured {
		v.Met = new(ratio == wanted || ratio < wanted == r.LowerIsBetter)
	}
	return v
}

func (r *report) print(asJSON bool) error {
	if asJSON {
		defer fmt.Println()
		return json.MarshalWrite(os.Stdout, r, json.Deterministic(true), jsontext.WithIndent("  "))
	}
	fmt.Printf("%s.\n\n", strings.Join(append([]string{r.Hardware}, r.Versions...), "; "))
	fmt.Printf("256-byte payloads over WebSocket. Median (least–most) of %d; a timed run sends for %g s. In bold, Beacon over the peer.\n\n", r.Runs, r.Seconds)
	head := []string{"Workload", "Beacon"}
	for _, peer := range r.peers {
		head = append(head, peer.title)
	}
	printCells(append(head, "Must", "Aim"))
	printCells(slices.Repeat([]string{"---"}, len(head)+2))
	for _, row := range r.Rows {
		cells := []string{row.label(), row.Beacon.String()}
		for _, peer := range r.peers {
			cell := row.Peers[peer.name].String()
			if ratio, measured := row.Ratios[peer.name]; measured {
				cell += fmt.Sprintf(" **%sx**", load.Figure(ratio))
			}
			cells = append(cells, cell)
		}
		printCells(append(cells, row.describe(row.Must), row.describe(row.Aim)))
	}
	for _, problem := range r.Problems {
		fmt.Printf("\nFailed: %s\n", problem)
	}
	return nil
}

func printCells(cells []string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func (r *row) label() string {
	switch {
	case r.Variant != "":
		return r.Title
	case r.LowerIsBetter:
		return fmt.Sprintf("%s (%s; lower is better)", r.Title, r.Unit)
	}
	return fmt.Sprintf("%s (%s)", r.Title, r.Unit)
}

func (s *spread) String() string {
	switch {
	case s == nil:
		return "–"
	case len(s.Runs) == 1:
		return load.Figure(s.Median)
	}
	return fmt.Sprintf("%s (%s–%s)", load.Figure(s.Median), load.Figure(slices.Min(s.Runs)), load.Figure(slices.Max(s.Runs)))
}

func (r *row) describe(verdicts []verdict) string {
	sign := "≥"
	if r.LowerIsBetter {
		sign = "≤"
	}
	var parts []string
	for _, v := range verdicts {
		outcome := "not measured"
		if v.Met != nil {
			outcome = map[bool]string{true: "met", false: "missed"}[*v.Met]
		}
		parts = append(parts, fmt.Sprintf("%s %gx %s: %s", sign, v.Ratio, v.Peer, outcome))
	}
	return strings.Join(parts, "; ")
}
