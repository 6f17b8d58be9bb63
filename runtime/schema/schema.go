// Package schema owns signal schemas: JSON Schema draft-07 without regular expressions or remote references.
//
// Strangers write both the schemas and the payloads, so it promises that neither can cause I/O, a panic or more than
// a few milliseconds of work, and that no schema can affect another.
//
// qri-io/jsonschema judges bounds, lengths and formats (see library.go). It never sees a whole schema: its own walk
// fetches URLs, shares a registry, misreads several keywords and cannot be stopped. Compile builds a graph of nodes
// instead, and Validate walks that over the document's text, within a budget.
package schema

import (
	"fmt"
	"sync"
)

// The values of Error.Limit.
const (
	limitBytes = "schema_bytes"
	limitDepth = "schema_depth"
	limitCost  = "schema_cost"
)

// Limits bounds a schema's size, and how many subschemas may nest below its root. Zero means none; the bound on cost
// holds regardless.
type Limits struct{ Bytes, Depth int }

// Error says why a schema is refused.
type Error struct {
	Path   string // a JSON pointer into the schema
	Reason string
	Limit  string // "schema_bytes", "schema_depth", "schema_cost", or "" if the schema is malformed or forbidden
}

func (e *Error) Error() string {
	if e.Path == "" {
		return "the schema " + e.Reason
	}
	return fmt.Sprintf("%.200q in the schema %s", e.Path, e.Reason)
}

// Failure is one way in which a document misses a schema.
type Failure struct {
	Path    string `json:"path"` // a JSON pointer into the document
	Message string `json:"message"`
}

// Schema is a compiled schema. It never changes, so it is safe for concurrent use.
type Schema struct{ root *node }

// Compile checks and compiles a schema given as canonical JSON, and keeps no hold on raw. Its error is an *Error.
func Compile(raw []byte, limits Limits) (*Schema, error) {
	if limits.Bytes > 0 && len(raw) > limits.Bytes {
		return nil, &Error{Limit: limitBytes, Reason: fmt.Sprintf("has %d bytes; the limit is %d", len(raw), limits.Bytes)}
	}
	c := compiler{maxDepth: limits.Depth}
	c.values = make([]value, 0, len(raw)/6)
	if !c.read(string(raw)) {
		return nil, &Error{Reason: notCanonical}
	}
	root := c.compile()
	if c.err != nil {
		return nil, c.err
	}
	return &Schema{root}, nil
}

// runs holds scratch space only: a run is emptied before it goes back.
var runs = sync.Pool{New: func() any { return new(run) }}

// Validate returns nil if the document, which is canonical JSON, matches. Otherwise it returns the first failures.
func (s *Schema) Validate(document []byte) []Failure {
	r := runs.Get().(*run)
	failures := r.validate(s.root, document)
	r.reset()
	runs.Put(r)
	return failures
}
