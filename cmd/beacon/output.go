package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// appendInert appends text with every character that a terminal could act on spelled as \uXXXX. Applied to JSON
// without whitespace, it gives the same JSON.
func appendInert(dst, text []byte) []byte {
	start := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			dst, start = append(dst, text[start:i]...), i+size
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04x`, unit)
			}
		}
		i += size
	}
	return append(dst, text[start:]...)
}

func inert(text string) string { return string(appendInert(nil, []byte(text))) }

// stdout remembers a write that failed, so that a command whose result was lost does not exit with 0.
var stdout output

type output struct{ failure atomic.Pointer[error] }

func (o *output) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if err != nil {
		o.failure.Store(new(err))
	}
	return n, err
}

func (o *output) err() error { return *cmp.Or(o.failure.Load(), new(error)) }

// say prints one line of results.
func say(format string, args ...any) { fmt.Fprintln(&stdout, inert(fmt.Sprintf(format, args...))) }

// note prints one line that is not a result.
func note(format string, args ...any) { fmt.Fprintln(os.Stderr, inert(fmt.Sprintf(format, args...))) }

// sayJSON prints a value as one line.
func sayJSON(value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = stdout.Write(append(appendInert(nil, encoded), '\n'))
	}
	return err
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// sayIndented keeps a text's lines, and sets them in so that none can pass for a heading.
func sayIndented(text string) {
	for line := range strings.Lines(text) {
		say("    %s", strings.TrimRight(line, "\r\n"))
	}
}

// unixTime spells a time in seconds, as the board and Hive give it.
func unixTime(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }
