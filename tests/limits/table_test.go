package limits

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"beacon/runtime/protocol"
)

func TestEveryLimitIsNamedByATest(t *testing.T) {
	files, _ := filepath.Glob("../*/*_test.go")
	// That one lists the limits without trying them.
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "discovery_test.go" })
	var source []byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		source = append(source, text...)
	}
	for _, limit := range protocol.Table {
		// Setting a limit to 0 only lifts it.
		if !regexp.MustCompile(`"` + limit.Name + `("|=[^0])`).Match(source) {
			t.Errorf("no test of the binary names %s", limit.Name)
		}
	}
}
