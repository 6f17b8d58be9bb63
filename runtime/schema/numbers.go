package schema

import (
	"strconv"
	"strings"

	"github.com/qri-io/jsonschema"
)

// exactDigits is how many digits a float is sure to keep.
const exactDigits = 15

// bound is a minimum or a maximum.
type bound struct {
	limit     decimal
	side      int // 1 if values must be above the limit, -1 if below
	inclusive bool
	keyword   jsonschema.Keyword // nil if a float might not hold the limit
	relation  string
	text      string
}

func newBound(name, text string) bound {
	b := bound{limit: parseDecimal(text), text: text}
	f, exact := asFloat(text)
	switch name {
	case "minimum":
		b.side, b.inclusive, b.relation, b.keyword = 1, true, "at least", new(jsonschema.Minimum(f))
	case "maximum":
		b.side, b.inclusive, b.relation, b.keyword = -1, true, "at most", new(jsonschema.Maximum(f))
	case "exclusiveMinimum":
		b.side, b.relation, b.keyword = 1, "above", new(jsonschema.ExclusiveMinimum(f))
	default:
		b.side, b.relation, b.keyword = -1, "below", new(jsonschema.ExclusiveMaximum(f))
	}
	if !exact {
		b.keyword = nil
	}
	return b
}

// asFloat converts the numbers that keep their order as floats. They are also the ones that convert quickly.
func asFloat(text string) (float64, bool) {
	if len(text) > exactDigits || strings.IndexByte(text, 'e') >= 0 {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}

func (r *run) checkNumber(rules *numberRules, v int) bool {
	text := r.raw(v)
	r.budget -= 2 + len(text)/2
	d := parseDecimal(text)
	var data any
	if !r.quiet && rules.bounds != nil {
		if f, exact := asFloat(text); exact {
			data = f
		}
	}
	ok := true
	for i := range rules.bounds {
		if b := &rules.bounds[i]; !r.within(b, d, data) {
			ok = r.fail(v, func() string { return "must be " + b.relation + " " + abridged(b.text) })
		}
	}
	if m := rules.divisor; m != nil {
		multiple, steps := m.divides(d)
		if r.budget -= steps; !multiple {
			ok = r.fail(v, func() string { return "must be a multiple of " + abridged(m.text) })
		}
	}
	return ok
}

func (r *run) within(b *bound, d decimal, data any) bool {
	if data != nil && b.keyword != nil {
		return r.ask(b.keyword, data)
	}
	r.budget -= 1 + len(d.digits)/4
	order := d.compare(b.limit)
	return order == b.side || order == 0 && b.inclusive
}
