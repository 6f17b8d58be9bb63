// Package lab_test runs `beacon lab` as a researcher would, and checks its files against searches of its own.
package lab_test

import (
	"encoding/csv"
	"encoding/xml"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"beacon/bench/lab"
	"beacon/tests/node"
)

func TestMain(m *testing.M) { node.Main(m) }

// A run is a finished command, with its folder.
type run struct {
	node.Result
	t   *testing.T
	dir string
}

// try runs the lab, and sees that it leaves no node's folder behind.
func try(t *testing.T, line string, more ...string) run {
	t.Helper()
	dir, scratch := filepath.Join(t.TempDir(), "out"), t.TempDir()
	args := append(strings.Fields("lab "+line), append(more, "--out", dir)...)
	r := run{node.Run(t, []string{"TMPDIR=" + scratch}, "", args...), t, dir}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	return r
}

func must(t *testing.T, line string, more ...string) run {
	t.Helper()
	r := try(t, line, more...)
	if r.Code != 0 {
		t.Fatalf("lab %s: exit %d\n%s", line, r.Code, r.Stderr)
	}
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func (r run) file(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	check(r.t, err)
	return string(content)
}

func (r run) summary() (s lab.Summary) {
	r.t.Helper()
	check(r.t, json.Unmarshal([]byte(r.file("summary.json")), &s))
	return s
}

// A row has its cells by their headings.
type row map[string]string

func (r row) number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		panic(err)
	}
	return value
}

func (r run) rows(name string) (rows []row) {
	r.t.Helper()
	records, err := csv.NewReader(strings.NewReader(r.file(name))).ReadAll()
	check(r.t, err)
	for _, record := range records[1:] {
		cells := row{}
		for i, heading := range records[0] {
			cells[heading] = record[i]
		}
		rows = append(rows, cells)
	}
	return rows
}

// timeless is deliveries.csv without its times.
func (r run) timeless() (text string) {
	for _, d := range r.rows("deliveries.csv") {
		text += strings.Join([]string{d["pulse"], d["beacon"], d["hops"], d["from"], "\n"}, " ")
	}
	return text
}

// search returns each beacon's distance in edges from an entry, in the graph that a run wrote.
func (r run) search(entry string) (distances map[string]int, beacons int) {
	var file struct {
		Graph struct {
			Kind  string     `xml:"edgedefault,attr"`
			Nodes []struct{} `xml:"node"`
			Edges []struct {
				From string `xml:"source,attr"`
				To   string `xml:"target,attr"`
			} `xml:"edge"`
		} `xml:"graph"`
	}
	check(r.t, xml.Unmarshal([]byte(r.file("graph.graphml")), &file))
	out := map[string][]string{}
	for _, e := range file.Graph.Edges {
		if out[e.From] = append(out[e.From], e.To); file.Graph.Kind == "undirected" {
			out[e.To] = append(out[e.To], e.From)
		}
	}
	distances = map[string]int{entry: 0}
	for queue := []string{entry}; len(queue) > 0; queue = queue[1:] {
		for _, next := range out[queue[0]] {
			if _, seen := distances[next]; !seen {
				distances[next], queue = distances[queue[0]]+1, append(queue, next)
			}
		}
	}
	return distances, len(file.Graph.Nodes)
}
