package schema

import (
	"fmt"
	"strings"
)

const (
	maxFailures = 20
	// maxPathBytes ends the list early where a payload's long names would be repeated in every path.
	maxPathBytes = 4096
	// maxQuoted is how much of the schema a message repeats. It repeats none of the document.
	maxQuoted = 80

	tooCostly = "is too costly to check against this schema"
)

// report collects the failures of a run.
type report struct {
	failures  []Failure
	pathBytes int
	// quiet is set when only the verdict is wanted: inside a probe, and once the list is full.
	quiet bool
}

// fail records a failure of the value v, and returns false. Most failures are inside probes, so the message is lazy.
func (r *run) fail(v int, message func() string) bool {
	if !r.quiet && r.budget >= 0 {
		r.record(v, message())
	}
	return false
}

func (r *run) record(v int, message string) {
	path := r.pointer(v)
	r.failures = append(r.failures, Failure{path, message})
	r.pathBytes += len(path)
	r.quiet = len(r.failures) == maxFailures || r.pathBytes > maxPathBytes
}

func says(message string) func() string { return func() string { return message } }

func abridged(text string) string {
	if len(text) <= maxQuoted {
		return text
	}
	return strings.ToValidUTF8(text[:maxQuoted], "") + "…"
}

func wrongType(allowed kind) string {
	if allowed == 0 {
		return "is not allowed"
	}
	var nouns []string
	for _, t := range jsonTypes {
		if allowed&t.kind == t.kind {
			nouns, allowed = append(nouns, t.noun), allowed&^t.kind
		}
	}
	return "must be " + strings.Join(nouns, " or ")
}

func (c *choice) message() string {
	if len(c.values) == 1 {
		return "must be " + abridged(c.values[0])
	}
	return "must be one of " + abridged("["+strings.Join(c.values, ",")+"]")
}

func (s span) message(tooFew bool, one, many string) string {
	side, limit := "most", s.max
	if tooFew {
		side, limit = "least", s.min
	}
	if limit == 1 {
		many = one
	}
	return fmt.Sprintf("must have at %s %d %s", side, limit, many)
}
