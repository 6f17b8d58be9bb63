package topology

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// graphML is what matters of a document. An edge may come before its nodes, so they are joined at the end.
type graphML struct {
	*xml.Decoder
	rooted, directed bool
	graphs           int
	nameKey          string // where igraph keeps a node's name, since its ids are n0, n1 and so on
	ids, names       []string
	numbers          map[string]int
	edges            []writtenEdge
}

type writtenEdge struct {
	line     int
	from, to string
	directed bool
}

func (s *Scenario) readGraphML(text string, directed bool) error {
	d := &graphML{Decoder: xml.NewDecoder(strings.NewReader(text)), numbers: map[string]int{}}
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if utf8.ValidString(text) { // as UTF-16 is by now, whatever the declaration says
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	if err := d.read(); err != nil {
		return err
	}
	for _, name := range d.names {
		s.add(name)
	}
	if _, unnamed := s.numbers[""]; unnamed || len(s.Names) < len(d.ids) { // names serve only if each node has its own
		s.Graph = Graph{}
		for _, id := range d.ids {
			s.add(id)
		}
	}
	for _, edge := range d.edges {
		for _, id := range []string{edge.from, edge.to} {
			if _, known := d.numbers[id]; !known {
				return atLine(edge.line, "this edge names the node %.64q, which the file does not declare", id)
			}
		}
		s.join(d.numbers[edge.from], d.numbers[edge.to], directed || edge.directed)
	}
	return nil
}

func (d *graphML) read() error {
	for {
		line, _ := d.InputPos()
		token, err := d.Token()
		if element, ok := token.(xml.StartElement); ok {
			err = d.element(element, line)
		}
		if bad, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return atLine(bad.Line, "%s", bad.Msg)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return atLine(line, "%w", err)
		}
	}
}

func (d *graphML) element(e xml.StartElement, line int) error {
	attribute := func(name string) string {
		for _, a := range e.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	if !d.rooted && e.Name.Local != "graphml" {
		return fmt.Errorf("this is not GraphML: it starts with <%.64s>", e.Name.Local)
	}
	var err error
	switch d.rooted = true; e.Name.Local {
	case "key":
		if attribute("attr.name") == "name" && attribute("for") == "node" {
			d.nameKey = attribute("id")
		}
	case "graph":
		if d.graphs++; d.graphs > 1 {
			return errors.New("the lab reads one graph, and this is a second or a nested one")
		}
		d.directed, err = either(attribute("edgedefault"), "directed", "undirected", false)
	case "node":
		id := attribute("id")
		if _, known := d.numbers[id]; known || id == "" {
			return fmt.Errorf("a node needs an id of its own, and this has %.64q", id)
		}
		d.numbers[id], d.ids, d.names = len(d.ids), append(d.ids, id), append(d.names, "")
	case "edge":
		edge := writtenEdge{line: line, from: attribute("source"), to: attribute("target")}
		edge.directed, err = either(attribute("directed"), "true", "false", d.directed)
		d.edges = append(d.edges, edge)
	case "hyperedge":
		return errors.New("the lab reads no hyperedges")
	case "data":
		if attribute("key") != d.nameKey || d.nameKey == "" || len(d.names) == 0 {
			return d.Skip()
		}
		name := &d.names[len(d.names)-1]
		err = d.DecodeElement(name, &e)
		*name = strings.TrimSpace(*name)
	}
	if len(d.ids) > MaxBeacons || len(d.edges) > MaxArcs {
		return errTooLarge
	}
	return err
}

func either(value, yes, no string, unsaid bool) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "":
		return unsaid, nil
	case yes, "1":
		return true, nil
	case no, "0":
		return false, nil
	}
	return false, fmt.Errorf("expected %q or %q, not %.64q", yes, no, value)
}

// WriteGraphML writes the graph so that networkx, igraph and the lab read it. None but the lab reads a mixed one, so
// if any edge goes one way, every edge is written as its arcs.
func (g *Graph) WriteGraphML(w io.Writer) error {
	ids, kind := make([]string, len(g.Names)), ""
	for edge := range g.Edges {
		if edge.Directed {
			kind = "directed"
		}
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n<graph edgedefault=%q>\n", xml.Header, cmp.Or(kind, "undirected"))
	for i, name := range g.Names {
		var id strings.Builder
		_ = xml.EscapeText(&id, []byte(name)) // to memory
		ids[i] = id.String()
		fmt.Fprintf(out, "<node id=\"%s\"/>\n", ids[i])
	}
	for from, neighbours := range g.Out {
		for _, to := range neighbours {
			if kind != "" || from < to {
				fmt.Fprintf(out, "<edge source=\"%s\" target=\"%s\"/>\n", ids[from], ids[to])
			}
		}
	}
	fmt.Fprint(out, "</graph>\n</graphml>\n")
	return out.Flush()
}
