package processor

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// field is one value in a program's source. Reading it as the wrong thing records a refusal and gives a zero value.
type field struct {
	*compiler
	parent, name string // joined only for a refusal, or to look inside
	raw          []byte // nil if absent
}

func (f field) place() string {
	if f.parent == "" || f.name == "" || f.name[0] == '[' {
		return f.parent + f.name
	}
	return f.parent + "." + f.name
}

func (f field) member(name string) field {
	return field{f.compiler, f.place(), name, canon.Member(f.raw, name)}
}

// items yields the elements of an array until something is refused.
func (f field) items() iter.Seq[field] {
	return func(yield func(field) bool) {
		place, i := f.place(), 0
		for raw := range canon.Elements(f.raw) {
			if f.err != nil || !yield(field{f.compiler, place, "[" + strconv.Itoa(i) + "]", raw}) {
				return
			}
			i++
		}
	}
}

// unset reports whether an optional field was left out. Null counts, since that is how many clients spell it.
func (f field) unset() bool { return canon.IsNull(f.raw) }

func (c *compiler) record(refusal *protocol.Error) {
	if c.err == nil {
		c.err = refusal
	}
}

func (f field) refusal(format string, args ...any) *protocol.Error {
	problem := fmt.Sprintf(format, args...)
	if f.raw == nil {
		problem = "is required, and " + problem
	}
	e := protocol.BadProcessor.Errorf("%s %s", f.place(), problem)
	e.Detail.Path = f.place()
	return e
}

func (f field) refuse(format string, args ...any) { f.record(f.refusal(format, args...)) }

// within refuses the field if n passes the limit.
func (f field) within(l protocol.Limit, n int) bool {
	if f.limits.Get(l) == 0 || n <= f.limits.Get(l) {
		return true
	}
	f.exceed(l, "comes to %d", n)
	return false
}

func (f field) exceed(l protocol.Limit, format string, args ...any) {
	e := f.limits.Refuse(protocol.BadProcessor, l)
	e.Message = fmt.Sprintf("%s %s: %s", f.place(), fmt.Sprintf(format, args...), e.Message)
	e.Detail.Path = f.place()
	f.record(e)
}

// only refuses anything but an object whose keys are among the known.
func (f field) only(known ...string) {
	if !canon.IsObject(f.raw) {
		f.refuse("must be an object")
	}
	for name, raw := range canon.Members(f.raw) {
		if !slices.Contains(known, string(name)) {
			quoted := fmt.Sprintf("%.64q", name)
			stray := field{f.compiler, f.place() + "." + quoted[1:len(quoted)-1], "", raw}
			stray.refuse("is not a known field: use %s", strings.Join(known, ", "))
			return
		}
	}
}

// list yields the elements of an array that must have some.
func (f field) list() iter.Seq[field] {
	if !canon.IsArray(f.raw) || string(f.raw) == "[]" {
		f.refuse("must be an array of at least one item")
	}
	return f.items()
}

func (f field) text() string {
	text, _ := canon.Text(f.raw)
	if text == "" {
		f.refuse("must be a non-empty string")
	}
	return text
}

// label reads a kind or a tag.
func (f field) label() string {
	text := f.text()
	f.within(protocol.NameBytes, len(text))
	return text
}

func (f field) labelOr(otherwise string) string {
	if f.unset() {
		return otherwise
	}
	return f.label()
}

// choice returns the position of the field's text among the options.
func (f field) choice(options ...string) int {
	text, _ := canon.Text(f.raw)
	i := slices.Index(options, text)
	if i < 0 {
		f.refuse("must be one of %s", strings.Join(options, ", "))
	}
	return max(i, 0)
}

func (f field) flag() bool {
	if !f.unset() && string(f.raw) != "true" && string(f.raw) != "false" {
		f.refuse("must be true or false")
	}
	return string(f.raw) == "true"
}

// maxCount keeps arithmetic on counts and milliseconds exact where the operator has lifted a limit.
const maxCount = 1_000_000_000_000

func (f field) count() int {
	n, _ := canon.Number(f.raw)
	if n < 1 || n > maxCount || n != math.Trunc(n) {
		f.refuse("must be a whole number from 1 to 10^12")
		return 1
	}
	return int(n)
}

func (f field) countWithin(l protocol.Limit) int {
	n := f.count()
	f.within(l, n)
	return n
}
