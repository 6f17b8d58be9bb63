package schema

import (
	"unicode/utf8"

	"github.com/qri-io/jsonschema"
)

func (r *run) checkText(rules *textRules, v int) bool {
	ok := true
	// A character takes from 1 to 6 bytes, which settles most lengths without counting.
	size, s := len(r.raw(v))-len(`""`), rules.length
	if (size+5)/6 < s.min && !r.longEnough(v, s.min) {
		ok = r.fail(v, func() string { return s.message(true, "character", "characters") })
	}
	if size > s.max && !r.shortEnough(v, s.max) {
		ok = r.fail(v, func() string { return s.message(false, "character", "characters") })
	}
	if f := rules.format; f != nil && !r.stopped(ok) && !r.hasFormat(f, v) {
		ok = r.fail(v, func() string { return "must have the format " + f.name })
	}
	return ok
}

func (r *run) longEnough(v, least int) bool {
	if r.quiet {
		return r.characters(v) >= least
	}
	return r.ask(new(jsonschema.MinLength(least)), r.decoded(v))
}

func (r *run) shortEnough(v, most int) bool {
	if r.quiet {
		return r.characters(v) <= most
	}
	return r.ask(new(jsonschema.MaxLength(most)), r.decoded(v))
}

func (r *run) characters(v int) int {
	if r.values[v].size == 0 {
		r.values[v].size = int32(utf8.RuneCountInString(r.decoded(v)))
	}
	return int(r.values[v].size)
}

// decoded returns the content of the string v, and charges for reading it through.
func (r *run) decoded(v int) string {
	raw, text := r.raw(v), r.content(v)
	r.budget -= 2 + len(raw)/4
	if escaped := len(text) < len(raw)-len(`""`); escaped {
		r.budget -= 5 + len(raw)
	}
	return text
}
