package topology

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// spell lists a graph's edges, as in "a-b b>c".
func spell(g *Graph) string {
	var edges []string
	for edge := range g.Edges {
		edges = append(edges, g.Names[edge.From]+map[bool]string{false: "-", true: ">"}[edge.Directed]+g.Names[edge.To])
	}
	return strings.Join(edges, " ")
}

func draw(t *testing.T, source Source, seed uint64) *Scenario {
	t.Helper()
	s, err := source.Draw(seed)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRegularShapes(t *testing.T) {
	for _, c := range []struct {
		shape Shape
		want  string
	}{
		{Shape{Name: "chain", Size: 4}, "0>1 1>2 2>3"},
		{Shape{Name: "ring", Size: 4}, "0>1 1>2 2>3 3>0"},
		{Shape{Name: "star", Size: 4}, "0>1 0>2 0>3"},
		{Shape{Name: "tree", Size: 6, Branching: new(3)}, "0>1 0>2 0>3 1>4 1>5"},
		{Shape{Name: "grid", Size: 5}, "0>1 0>3 1>2 1>4 3>4"},
		{Shape{Name: "mesh", Size: 3}, "0-1 0-2 1-2"},
		{Shape{Name: "random", Size: 3, Probability: new(0.0)}, ""},
		{Shape{Name: "small-world", Size: 5, Rewire: new(0.0)}, "0>1 0>2 1>2 1>3 2>3 2>4 3>0 3>4 4>0 4>1"},
	} {
		if got := spell(&draw(t, Source{Shape: c.shape, Directed: true}, 1).Graph); got != c.want {
			t.Errorf("%s is %s, want %s", c.shape.Name, got, c.want)
		}
	}
}

func TestRandomShapesFollowTheirModelsAndSeeds(t *testing.T) {
	for _, c := range []struct {
		name                 string
		fewest, most         int // edges
		leastHub, largestHub int
	}{{"random", 3800, 4200, 8, 20}, {"small-world", 4000, 4000, 5, 12}, {"scale-free", 3996, 3996, 50, 400}} {
		source := Source{Shape: Shape{Name: c.name, Size: 2000}}
		g := &draw(t, source, 1).Graph
		edges, hub := strings.Count(spell(g), "-"), len(slices.MaxFunc(g.Out, func(a, b []int) int { return len(a) - len(b) }))
		if edges < c.fewest || edges > c.most || hub < c.leastHub || hub > c.largestHub {
			t.Errorf("%s has %d edges, and a hub with %d", c.name, edges, hub)
		}
		if spell(g) != spell(&draw(t, source, 1).Graph) || spell(g) == spell(&draw(t, source, 2).Graph) {
			t.Errorf("%s does not follow its seed", c.name)
		}
	}
}

func TestEveryShapeHasItsDefaultsAtEverySmallSize(t *testing.T) {
	for _, name := range Shapes {
		for size := 3; size < 10; size++ {
			if s := draw(t, Source{Shape: Shape{Name: name, Size: size, Rewire: new(1.0)}}, 1); len(s.Names) != size || spell(&s.Graph) == "" {
				t.Errorf("%s of %d is %v", name, size, s.Out)
			}
		}
	}
}

const igraphML = `<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="v_name" for="node" attr.name="name" attr.type="string"/>
  <graph id="G" edgedefault="directed">
    <edge source="n0" target="n1"><data key="e_weight">1</data></edge>
    <node id="n0"><data key="v_name">a</data></node>
    <node id="n1"><data key="v_name">b</data></node>
    <node id="n2"><data key="v_name">c</data></node>
    <edge source="n1" target="n2" directed="false"/>
  </graph>
</graphml>`

func TestFilesAsToolsAndPeopleWriteThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("From\tTo\r\na\tb\r\nb\tc\r\n")
	for _, c := range [][3]string{
		{"networkx.txt", "a b {'weight': 2.5, 'color': 'x, y'}\nb c {}\n", "a-b b-c"},
		{"networkx.csv", "a 1,b,{'weight': 2.5, 'color': 'x'}\nb,c,{}\n", "a 1-b b-c"},
		{"networkx-grid.txt", "(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}\n", "(0, 0)-(1, 0) (0, 0)-(0, 1)"},
		{"igraph.ncol", "a b 1\nb c 2e-3\n", "a-b b-c"},
		{"snap.txt", "# Nodes: 3\n# FromNodeId\tToNodeId\n\n7\t8\n8\t9\n8\t7\n9\t9\n", "7-8 8-9"},
		{"pandas.csv", ",target,source\n0,b,a\n1,c,b\n", "a-b b-c"},
		{"excel.csv", "\ufeffsep=;\r\nMy network;;\r\n;;\r\nSource;Target;Weight\r\na; b ;1,5\r\n\"b\";\"c;d\";\r\n;;\r\n", "a-b b-c;d"},
		{"excel.txt", utf16, "a-b b-c"},
		{"mac.csv", "a,b\rb,c\r", "a-b b-c"},
		{"gephi.csv", "Source,Target,Type\na,b,Directed\nb,c,Undirected\n", "a>b b-c"},
		{"igraph.graphml", igraphML, "a>b b-c"},
		{"twins.graphml", strings.Replace(igraphML, ">c<", ">a<", 1), "n0>n1 n1-n2"},
		{"names.yaml", "directed: true\nedges: [[007, 1.10], [1.10, no]]", "007>1.10 1.10>no"},
		{"shape.json", "{\n\t\"shape\": \"Full mesh\",\n\t\"size\": 2,\n\t\"edges\": [[1, \"x\"]]\n}", "0-1 1-x"},
	} {
		s, err := Source{File: c[0], Content: []byte(c[1])}.Draw(1)
		if err != nil || spell(&s.Graph) != c[2] || s.Warnings != nil {
			t.Errorf("%s gives %q, %v and %v; want %q", c[0], spell(&s.Graph), s.Warnings, err, c[2])
		}
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	const two = "edges: [[a, b]]\n"
	for _, c := range []struct {
		file, content string
		line          int
		cause         string
	}{
		{"a.txt", "a b\n\n# note\nc\n", 4, "two beacons"},
		{"a.csv", "source,target\na,b\nc,\n", 3, "two beacons"},
		{"a.csv", "source,target\na,b\n\"c,d\ne,f\n", 3, "quote"},
		{"a.csv", "source,target\na,b\nSmith, J,c\n", 3, "3 columns"},
		{"a.csv", "left,right\n1,2\n2,3\n", 1, "heading"},
		{"a.csv", "a,b\nZo\xeb,b\n", 2, "UTF-8"},
		{"a.txt", "New York Boston {}\n", 1, "space"},
		{"a.txt", "0 1 2\n1 2\n", 2, "columns"},
		{"a.txt", "0 1 0\n1 0 1\n0 1 0\n", 1, "matrix"},
		{"a.graphml", strings.Replace(igraphML, `target="n2"`, `target="n9"`, 1), 9, "n9"},
		{"a.graphml", strings.Replace(igraphML, `id="n2"`, `id="n1"`, 1), 8, "id of its own"},
		{"a.graphml", strings.Replace(igraphML, "</graph>", "", 1), 11, "closed by"},
		{"a.yaml", two + "hop_limt: 3\n", 2, "hop_limt"},
		{"a.yaml", two + "beacons: !x y\n", 2, "tags"},
		{"a.yaml", two + "count: 1.5\n", 2, "whole number"},
		{"a.yaml", two + "count: 1\ncount: 2\n", 3, "already"},
		{"a.yaml", two + "count: [1]\n", 2, "one name or number"},
		{"a.yaml", two + "beacons: 5\n", 2, "sequence"},
		{"a.yaml", two + "---\n" + two, 3, "another"},
		{"a.yaml", "edges:\n  - [a, b]\n  - [c]\n", 3, "two names"},
		{"a.yaml", "\nshape: ring\nrewire: 0.5\n", 2, "small-world"},
		{"a.yaml", two + "senders:\n  - beacon: z\n", 3, `"z"`},
		{"a.yaml", two + "senders:\n  - beacon: a\n    to: channel:x\n", 4, "channels"},
		{"a.yaml", two + "suspend:\n  - beacon: a\n    at: 5\n", 4, "500ms"},
		{"a.yaml", two + "beacons:\n  - name: a\n    inbound:\n      - op: window\n        aggregate: [count]\n        size: 0\n", 7, "size"},
		{"a.yaml", two + "beacons:\n  - name: a\n    inbound:\n      - op: echo\n      - op: throttle\n", 6, "max"},
		{"a.json", "{\"edges\": [[1, 2]],\n\"beacons\": [{\"name\": 1, \"inbound\": [\n{\"op\": \"forward\", \"to\": \"beacon:3\"}]}]}", 3, `"3"`},
	} {
		_, err := Source{File: c.file, Content: []byte(c.content)}.Draw(1)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, fmt.Sprintf("%s: line %d: ", c.file, c.line)) || !strings.Contains(text, c.cause) {
			t.Errorf("%q gives %v; want line %d and %q", c.content, err, c.line, c.cause)
		}
	}
}

func TestDoubtfulRowsAreWarnedOf(t *testing.T) {
	s := draw(t, Source{File: "a.csv", Content: []byte("from,to\n#N/A,bob\nbob,1\n1.0,Bob\n")}, 1)
	if got := strings.Join(s.Warnings, "\n"); len(s.Warnings) != 3 || !strings.Contains(got, "line 2: ") || !strings.Contains(got, `line 4: "bob" and "Bob"`) {
		t.Fatal(got)
	}
}

func TestGraphMLComesBackAsItWasWritten(t *testing.T) {
	for _, directed := range []bool{false, true} {
		first := draw(t, Source{File: "a.csv", Content: []byte("\"<a \"\"&\",b\nb,c\nlone,lone\n"), Directed: directed}, 1)
		var written bytes.Buffer
		if err := first.WriteGraphML(&written); err != nil {
			t.Fatal(err)
		}
		if second := draw(t, Source{File: "b", Content: written.Bytes()}, 1); !slices.Equal(first.Names, second.Names) || !reflect.DeepEqual(first.Out, second.Out) {
			t.Errorf("%v came back as %v", first.Graph, second.Graph)
		}
	}
}

func FuzzNoFileCrashesTheReader(f *testing.F) {
	f.Add("a.graphml", igraphML)
	f.Add("a.csv", "source,target\n(0, 1),\"b\",{}\n")
	f.Add("a.yaml", "edges: [[a, b]]\nbeacons:\n- {name: a, channels: [c], links: [b], inbound: [&s {op: forward, to: 'channel:c'}, *s]}\nsenders: [{beacon: a}]\n")
	f.Fuzz(func(t *testing.T, name, content string) {
		if s, err := (Source{File: "x" + name, Content: []byte(content)}).Draw(1); err == nil && len(s.Routes(s.Senders).Out) < 2 {
			t.Fatal("it was read as a graph of fewer than two beacons")
		}
	})
}

// An edge can look like a header, and then the edges above it like a title.
func TestEdgesTakenForATitleAreWarnedOf(t *testing.T) {
	for text, warnings := range map[string]int{"root,parent\nparent,child\nchild,leaf\n": 1, "My graph\nsource,target\na,b\n": 0} {
		s, err := Source{File: "edges.csv", Content: []byte(text)}.Draw(1)
		if err != nil || len(s.Warnings) != warnings {
			t.Errorf("%q gives %q, %v", text, s.Warnings, err)
		}
	}
}
