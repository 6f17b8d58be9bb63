package schema

import (
	"strings"

	"github.com/qri-io/jsonschema"
)

// format is one of draft-07's. A string has it if it passes the screen, and then the library.
type format struct {
	name string
	// screen refuses what the library would wrongly let through, and returns the text for the library to judge.
	screen func(string) (string, bool)
	// keyword is empty where the library refuses good strings or takes too long, and the screen is the whole check.
	keyword      jsonschema.Format
	steps        int
	stepsPerByte int
}

var formats = [...]format{
	{"date-time", screenDateTime, "date-time", 10, 1},
	{"date", screenDate, "date-time", 25, 1},
	{"time", screenTime, "date-time", 25, 1},
	{"email", only(isASCII, isBareAddress), "email", 35, 2},
	{"idn-email", only(isBareAddress), "idn-email", 35, 2},
	{"hostname", only(isASCII, isHostname), "", 2, 1},
	{"idn-hostname", only(isHostname), "", 2, 2},
	{"ipv4", only(func(s string) bool { return !strings.Contains(s, ":") }), "ipv4", 10, 0},
	{"ipv6", only(), "ipv6", 15, 0},
	{"uri", only(isASCII, isReferenceText, hasScheme), "uri-reference", 25, 1},
	{"uri-reference", only(isASCII, isReferenceText), "uri-reference", 25, 1},
	{"iri", only(isReferenceText, hasScheme), "iri-reference", 25, 2},
	{"iri-reference", only(isReferenceText), "iri-reference", 25, 2},
	{"uri-template", only(isTemplate), "", 2, 1},
	{"json-pointer", only(), "json-pointer", 10, 8},
	{"relative-json-pointer", screenRelativePointer, "json-pointer", 10, 8},
	{"regex", only(isRegex), "", 2, 1},
}

// formatNamed returns nil for a format that draft-07 does not define, which every string has.
func formatNamed(name string) *format {
	for i := range formats {
		if formats[i].name == name {
			return &formats[i]
		}
	}
	return nil
}

func (r *run) hasFormat(f *format, v int) bool {
	text := r.decoded(v)
	if r.budget -= 4 + f.stepsPerByte*len(text); r.budget < 0 {
		return false
	}
	text, ok := f.screen(text)
	if !ok {
		return false
	}
	r.budget -= f.steps
	return f.keyword == "" || r.ask(&f.keyword, text)
}

// only makes a screen that leaves the text as it is.
func only(tests ...func(string) bool) func(string) (string, bool) {
	return func(s string) (string, bool) {
		for _, passes := range tests {
			if !passes(s) {
				return s, false
			}
		}
		return s, true
	}
}
