package schema

import (
	"context"

	"github.com/qri-io/jsonschema"
)

// The keywords of qri-io/jsonschema that are used here look at one scalar and touch none of its registries. It takes
// hundreds of nanoseconds to word a mismatch, and in a probe mismatches are routine, so a probe compares bounds and
// lengths directly.

const (
	stepsToAsk     = 4
	stepsToExplain = 150
)

// ask returns a library keyword's verdict. Its message is dropped, since it may quote the whole value.
func (r *run) ask(keyword jsonschema.Keyword, data any) bool {
	if r.library.Errs == nil {
		r.library = *jsonschema.NewValidationState(nil)
	}
	r.budget -= stepsToAsk
	keyword.ValidateKeyword(context.Background(), &r.library, data)
	if r.library.IsValid() {
		return true
	}
	r.budget -= stepsToExplain
	*r.library.Errs = nil
	return false
}
