package bee

import (
	"slices"
	"strings"
	"testing"
)

func TestACommandIsSplitAndNotInterpreted(t *testing.T) {
	words, err := ParseCommand(` go  "a b"'c"' '' $HOME;|\x `)
	if want := []string{"go", `a bc"`, "", `$HOME;|\x`}; err != nil || !slices.Equal(words, want) {
		t.Errorf("got %q and %v", words, err)
	}
	for _, bad := range []string{"", `go "open`} {
		if _, err := ParseCommand(bad); err == nil {
			t.Errorf("%q passed", bad)
		}
	}
}

func TestNoLineOfOthersTextIsOutsideTheFence(t *testing.T) {
	for _, end := range []string{"\n", "\r", "\r\n", "\v", "\u0085", "\u2028"} {
		if text := intentPrompt("bee", "a"+end+"b", nil).String(); !strings.Contains(text, " intent\n| a\n| b\nEND UNTRUSTED ") {
			t.Errorf("%q", text)
		}
	}
}
