package topology

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// A scalar is a value as it was typed, so that the name 007 is not the number 7. Its line is 0 if it was left out.
type scalar struct {
	text string
	line int
}

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (s *scalar) UnmarshalYAML(node ast.Node) error {
	token := node.GetToken()
	switch node.Type() {
	case ast.NullType:
	case ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType, ast.NanType, ast.InfinityType:
		s.text, s.line = strings.TrimSpace(token.Value), token.Position.Line
	default:
		return &yaml.SyntaxError{Message: "expected one name or number here", Token: token}
	}
	return nil
}

// lined puts an error of the YAML library's on one line.
func lined(err error) error {
	if bad, ok := errors.AsType[yaml.Error](err); ok && bad.GetToken() != nil {
		message := bad.GetMessage()
		if _, wrongType := errors.AsType[*yaml.TypeError](err); wrongType {
			message = fmt.Sprintf("%.64q is the wrong kind of value here", bad.GetToken().Value)
		}
		return atLine(bad.GetToken().Position.Line, "%s", message)
	}
	return err
}

// A reader keeps the first mistake, so that a part can read all its fields and leave the checking to the end.
type reader struct {
	*Scenario
	root     ast.Node
	channels map[string]int
	err      error
}

func (r *reader) fail(line int, format string, args ...any) {
	r.err = cmp.Or(r.err, atLine(line, format, args...))
}

// failAt is fail at a path such as beacons[2].inbound[0], or at as much of it as the file has.
func (r *reader) failAt(path string, format string, args ...any) {
	for ; r.err == nil; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		node := r.root
		if query, err := yaml.PathString("$." + path); err == nil && path != "" {
			node, _ = query.FilterNode(r.root)
		} else if path != "" {
			continue
		}
		if node != nil {
			r.fail(node.GetToken().Position.Line, format, args...)
		}
	}
}

func (r *reader) number(name string, s scalar, least float64) *float64 {
	if s.line == 0 {
		return nil
	}
	value, err := strconv.ParseFloat(s.text, 64)
	if err != nil || !(value >= least && value <= 1e9) {
		r.fail(s.line, "%s must be a number from %g to a billion, not %.64q", name, least, s.text)
	}
	return &value
}

func (r *reader) whole(name string, s scalar, least float64) *int {
	value := r.number(name, s, least)
	if value == nil {
		return nil
	}
	if *value != float64(int(*value)) {
		r.fail(s.line, "%s must be a whole number, not %.64q", name, s.text)
	}
	return new(int(*value))
}

func (r *reader) duration(name string, s scalar) time.Duration {
	value, err := time.ParseDuration(strings.ReplaceAll(s.text, " ", ""))
	if s.line > 0 && (err != nil || value < 0) {
		r.fail(s.line, "%s must be a time such as 500ms or 2s, not %.64q", name, s.text)
	}
	return value
}

// beacon looks up a name, which the item at path must have.
func (r *reader) beacon(path string, s scalar) int {
	number, err := r.Find(s.text)
	if s.line == 0 {
		r.failAt(path, "this needs the name of a beacon")
	} else if err != nil {
		r.fail(s.line, "%w", err)
	}
	return number
}

// target reads "beacon:<name>" or "channel:<name>".
func (r *reader) target(path, to string) *Target {
	switch kind, name, _ := strings.Cut(to, ":"); strings.ToLower(kind) {
	case "beacon":
		number, err := r.Find(strings.TrimSpace(name))
		if err != nil {
			r.failAt(path, "%w", err)
		}
		return &Target{Number: number}
	case "channel":
		if number, known := r.channels[strings.ToLower(strings.TrimSpace(name))]; known {
			return &Target{Channel: true, Number: number}
		}
		r.failAt(path, "no beacon has %.64q among its channels", name)
	default:
		r.failAt(path, `"to" must be beacon:<name> or channel:<name>, not %.64q`, to)
	}
	return nil
}

func orZero[T any](value *T) T { return *cmp.Or(value, new(T)) }
