package topology

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Source is a file, if it names one, and otherwise a shape.
type Source struct {
	Shape    Shape
	File     string
	Content  []byte
	Directed bool
}

// Draw returns the source's scenario. The seed matters only to a shape that is drawn at random.
func (source Source) Draw(seed uint64) (*Scenario, error) {
	s := new(Scenario)
	if source.File == "" {
		return s, s.drawShape(source.Shape, source.Directed, seed)
	}
	err := s.read(source, seed)
	if err != nil {
		err = fmt.Errorf("%s: %w", source.File, err)
	}
	return s, err
}

func (s *Scenario) drawShape(shape Shape, directed bool, seed uint64) error {
	shape, err := shape.settled()
	if err != nil {
		return fmt.Errorf("%s: %w", shape.Name, err)
	}
	s.Shape = &shape
	shape.draw(&s.Graph, directed, seed)
	return s.settle()
}

// lookalikes are formats that could pass for an edge list, and be misread.
var lookalikes = []string{".adjlist", ".lgl", ".net", ".mtx", ".gml", ".dot", ".gv", ".xlsx", ".xls", ".ods", ".gz", ".graphmlz"}

func (s *Scenario) read(source Source, seed uint64) error {
	ending := strings.ToLower(filepath.Ext(source.File))
	if slices.Contains(lookalikes, ending) {
		return fmt.Errorf("the lab does not read %s files; save it as GraphML, or as an edge list such as CSV", ending)
	}
	content, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), source.Content)
	if err != nil {
		return err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("<")) || ending == ".graphml" {
		err = s.readGraphML(text, source.Directed)
	} else if err = checkText(text); err != nil {
		return err
	} else if slices.Contains([]string{".yaml", ".yml", ".json"}, ending) || strings.HasPrefix(strings.TrimSpace(text), "{") {
		return s.readScenario(text, source.Directed, seed)
	} else {
		err = s.readEdgeList(text, source.Directed)
	}
	if err != nil {
		return err
	}
	return s.settle()
}

func checkText(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return atLine(i+1, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return nil
}

func atLine(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}
