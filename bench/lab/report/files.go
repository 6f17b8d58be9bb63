// Package report owns how the lab's results are shown: the tables that the terminal and the page share, the charts,
// and the files. A page is one file that needs no network and runs no script. Beacons' names stay text everywhere.
package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/lab"
)

// GraphFile is where a run writes its graph.
const GraphFile = "graph.graphml"

// WriteRun fills a folder with a run's files.
func WriteRun(dir string, r *lab.Result) error {
	page := runPage(r)
	for _, name := range []string{"hops", "latency", "reach", "latency_course", "coverage_course"} {
		_ = os.Remove(filepath.Join(dir, name+".svg")) // an earlier run's chart, which this one may not have
	}
	return cmp.Or(
		writeSummary(dir, &r.Summary),
		write(dir, "deliveries.csv", func(w io.Writer) error { return deliveries(w, r) }),
		write(dir, GraphFile, r.Graph.WriteGraphML),
		writePage(dir, page, drawing{"graph", page.Graph.Draw()}),
	)
}

// WriteSweep fills a folder with a sweep's files.
func WriteSweep(dir string, s *lab.Survey) error {
	return cmp.Or(writeSummary(dir, s), write(dir, "sweep.csv", func(w io.Writer) error { return runs(w, s) }), writePage(dir, sweepPage(s)))
}

// writePage writes the report, and a file for each of its charts and for any others.
func writePage(dir string, p page, others ...drawing) error {
	err := write(dir, "report.html", p.write)
	for _, d := range append(others, p.Charts...) {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, d.name+".svg"), d.File(), 0o666))
	}
	return err
}

func write(dir, name string, content func(io.Writer) error) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 1<<16)
	return cmp.Or(content(buffer), buffer.Flush(), file.Close())
}

func writeSummary(dir string, summary any) error {
	return write(dir, "summary.json", func(w io.Writer) error {
		return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), summary)
	})
}

// cell keeps a spreadsheet from running a name as a formula.
func cell(name string) string {
	if _, err := strconv.ParseFloat(name, 64); err != nil && strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}

func deliveries(w io.Writer, r *lab.Result) error {
	names := make([]string, len(r.Beacons))
	for i, b := range r.Beacons {
		names[i] = cell(b.Name)
	}
	out, pulses := csv.NewWriter(w), r.Pulses
	_ = out.Write([]string{"pulse", "beacon", "hops", "latency_us", "from", "entry", "due_us"}) // Error has any failure
	for _, d := range r.Deliveries {
		for pulses[0].Number != int(d.Pulse) {
			pulses = pulses[1:]
		}
		_ = out.Write([]string{
			strconv.Itoa(int(d.Pulse)), names[d.Beacon], strconv.Itoa(int(d.Hops)), strconv.FormatInt(d.Latency.Microseconds(), 10),
			names[d.From], names[pulses[0].Entry], strconv.FormatInt(pulses[0].Due.Microseconds(), 10),
		})
	}
	out.Flush()
	return out.Error()
}

func runs(w io.Writer, survey *lab.Survey) error {
	var rows [][]string
	for i, s := range survey.Runs {
		var head, row []string
		add := func(name string, value any) {
			text := fmt.Sprint(value)
			if number, ok := value.(float64); ok {
				text = strconv.FormatFloat(number, 'f', -1, 64)
			}
			head, row = append(head, name), append(row, cell(text))
		}
		add("shape", subject(&s))
		add("size", s.BeaconCount)
		add("hop_limit", *s.Settings.HopLimit)
		add("fanout_budget", *s.Settings.FanoutBudget)
		add("repeat", i%survey.Repeats)
		add("seed", s.Seed)
		add("entry", s.Settings.Entry)
		add("edges", s.Edges)
		add("pulses", s.Sent)
		add("deliveries", s.Delivered)
		add("relays", s.Relays)
		add("reached", s.Reached)
		for _, m := range plotted {
			add(m.column, m.of(&s))
		}
		add("max_hops", max(0, len(s.Hops)-1))
		add("latency_p90_ms", s.Latency.P90)
		add("latency_max_ms", s.Latency.Max)
		add("pulses_per_s", s.PulseRate)
		for _, c := range causes(&s) {
			add("cut_"+c.key, c.Beacons)
		}
		add("reconciled", s.Receipts.Reconciled)
		if i == 0 {
			rows = append(rows, head)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
