package topology

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A row is a line's cells, trimmed, up to the last that holds something.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// headings are what tools call an edge's two ends, in lower case and without spaces.
var headings = [][2]string{
	{"source", "target"}, {"from", "to"}, {"src", "dst"}, {"src", "dest"}, {"source", "destination"}, {"sender", "receiver"},
	{"sender", "recipient"}, {"node1", "node2"}, {"nodea", "nodeb"}, {"vertex1", "vertex2"}, {"parent", "child"},
	{"sourceid", "targetid"}, {"fromid", "toid"}, {"sourcenode", "targetnode"}, {"fromnode", "tonode"}, {"fromnodeid", "tonodeid"},
}

// titleRows is how far down a header is looked for. What stands above it is a title.
const titleRows = 10

// columns says where a row's parts are. Kind is Gephi's Type column, or -1.
type columns struct{ from, to, kind int }

func header(cells []string) (columns, bool) {
	plain := make([]string, len(cells))
	for i, cell := range cells {
		plain[i] = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "").Replace(strings.ToLower(cell))
	}
	for _, pair := range headings {
		if at := (columns{slices.Index(plain, pair[0]), slices.Index(plain, pair[1]), slices.Index(plain, "type")}); min(at.from, at.to) >= 0 {
			return at, true
		}
	}
	return columns{0, 1, -1}, false
}

func (s *Scenario) readEdgeList(text string, directed bool) error {
	lines := strings.Split(norm.NFC.String(text), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "#") && commentedRow.MatchString(line) {
			s.warn(i+1, "this starts with #, so it was read as a comment")
		}
		lines[i] = withoutExtras(line)
	}
	separator := findSeparator(lines)
	rows, err := split(lines, separator)
	if err != nil {
		return err
	}
	rows, at, err := s.edgeRows(rows, separator)
	if err != nil {
		return err
	}
	spellings := map[string]string{}
	for _, r := range rows {
		from, to, known := r.cell(at.from), r.cell(at.to), len(s.Names)
		if from == "" || to == "" {
			return atLine(r.line, "an edge needs two beacons, and this has %.64q and %.64q", from, to)
		}
		if s.join(s.add(from), s.add(to), directed || strings.EqualFold(r.cell(at.kind), "directed")); s.tooLarge() {
			return atLine(r.line, "%w", errTooLarge)
		}
		for _, name := range s.Names[known:] {
			if other := spellings[gist(name)]; other != "" {
				s.warn(r.line, "%.64q and %.64q look alike, and were read as two beacons", other, name)
			}
			spellings[gist(name)] = name
		}
	}
	return nil
}

// gist is the same for names that differ only as a typist or a spreadsheet makes them: Bob and bob., or 1 and 1.0.
func gist(name string) string {
	if number, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(number) < 1e15 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
}

const mostWarnings = 5

func (s *Scenario) warn(line int, format string, args ...any) {
	if len(s.Warnings) < mostWarnings {
		s.Warnings = append(s.Warnings, atLine(line, format, args...).Error())
	}
}

var (
	tuple        = regexp.MustCompile(`\([^()]*\)`)
	word         = regexp.MustCompile(`"[^"]*"|\S+`)
	commentedRow = regexp.MustCompile(`^#[^\s,;]+[,;\t]\S`)
	excelHint    = regexp.MustCompile(`^"?sep=.?"?$`)
)

// withoutExtras blanks a comment, and undoes two habits of networkx: a dict after an edge, and names such as (0, 1).
func withoutExtras(line string) string {
	bare := strings.TrimSpace(line)
	if bare == "" || bare[0] == '#' || bare[0] == '%' || len(bare) < 8 && excelHint.MatchString(bare) {
		return ""
	}
	if start := strings.IndexByte(line, '{'); start > 0 && strings.HasSuffix(bare, "}") && strings.Contains(" \t,;|", line[start-1:start]) {
		line = line[:start]
	}
	if bare[0] == '(' {
		line = tuple.ReplaceAllString(line, `"$0"`)
	}
	return line
}

// findSeparator returns the one that makes a header, or else the first that most of the opening lines hold.
func findSeparator(lines []string) rune {
	var opening []string
	for i := 0; i < len(lines) && len(opening) < titleRows; i++ {
		if lines[i] != "" {
			opening = append(opening, lines[i])
		}
	}
	best := ' '
	for _, separator := range "|,;\t" {
		holding := 0
		for _, line := range opening {
			if rows, _ := split([]string{line}, separator); len(rows) == 1 && len(rows[0].cells) > 1 {
				if _, found := header(rows[0].cells); found {
					return separator
				}
				holding++
			}
		}
		if 2*holding > len(opening) {
			best = separator
		}
	}
	return best
}

// split leaves out empty rows. A separator of ' ' stands for any run of white space.
func split(lines []string, separator rune) (rows []row, err error) {
	keep := func(line int, cells []string) {
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
	if separator == ' ' {
		for i, line := range lines {
			keep(i+1, words(line))
		}
		return rows, nil
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		cells, err := reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, atLine(bad.StartLine, "%w", bad.Err)
		} else if errors.Is(err, io.EOF) {
			return rows, nil
		}
		line, _ := reader.FieldPos(0)
		keep(line, cells)
	}
}

func words(line string) []string {
	line, _, _ = strings.Cut(line, " # ")
	if !strings.Contains(line, `"`) {
		return strings.Fields(line)
	}
	cells := word.FindAllString(line, -1)
	for i := range cells {
		cells[i] = strings.Trim(cells[i], `"`)
	}
	return cells
}

// edgeRows drops the header and what is above it, and refuses rows that could be read in two ways.
func (s *Scenario) edgeRows(rows []row, separator rune) ([]row, columns, error) {
	for i, head := range rows[:min(len(rows), titleRows)] {
		if at, found := header(head.cells); found {
			if above := slices.IndexFunc(rows[:i], func(r row) bool { return len(r.cells) == len(head.cells) }); above >= 0 {
				s.warn(rows[above].line, "this was skipped as a title, since line %d looks like a header; if both are edges, put source,target first", head.line)
			}
			body := slices.DeleteFunc(rows[i+1:], func(r row) bool { return slices.Equal(r.cells, head.cells) })
			for _, r := range body {
				if len(r.cells) > len(head.cells) {
					return nil, at, atLine(r.line, "this has %d columns, and the header %d", len(r.cells), len(head.cells))
				}
			}
			return body, at, nil
		}
	}
	return rows, columns{0, 1, -1}, checkHeadless(rows, separator)
}

func checkHeadless(rows []row, separator rune) error {
	const remedy = "start the file with a header such as source,target, with commas between the columns"
	if len(rows) == 0 {
		return errors.New("there are no edges in it")
	}
	first := rows[0]
	for _, r := range rows {
		switch {
		case len(r.cells) < 2:
			return atLine(r.line, "an edge needs two beacons, and this has only %.64q", r.cells[0])
		case len(r.cells) != len(first.cells):
			return atLine(r.line, "this has %d columns, and line %d has %d; if both are edges, %s", len(r.cells), first.line, len(first.cells), remedy)
		case separator == ' ' && slices.ContainsFunc(r.cells[2:], isText):
			return atLine(r.line, "only numbers can follow an edge's two beacons; if a name has a space, %s", remedy)
		}
	}
	for i, cell := range first.cells {
		if isText(cell) && len(rows) > 2 && !slices.ContainsFunc(rows[1:], func(r row) bool { return isText(r.cells[i]) }) {
			return atLine(first.line, "%.64q looks like a heading, but does not say which columns are the edges; %s", cell, remedy)
		}
	}
	if len(first.cells) == len(rows) && len(rows) > 2 && !slices.ContainsFunc(rows, func(r row) bool { return !isBit(r.cells[0]) || !isBit(r.cells[1]) }) {
		return atLine(first.line, "this looks like an adjacency matrix; the lab reads one edge to a line")
	}
	return nil
}

func isText(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err != nil
}

func isBit(cell string) bool {
	number, err := strconv.ParseFloat(cell, 64)
	return err == nil && (number == 0 || number == 1)
}
