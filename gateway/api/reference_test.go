package api_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"beacon/gateway/api"
	"beacon/runtime/protocol"
)

var update = flag.Bool("update", false, "rewrite the reference page")

const referenceFile = "../../docs/reference.md"

func reference() string {
	var page strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	write("# Reference\n\nMade from the node's own tables by `go test ./gateway/api -run Reference -update`.\n\n## Routes\n")
	write("`health` and `open` routes need nothing. `public` ones need a key or stream token only on a node with an invite.")
	write("`key` needs an API key, `reader` that or a stream token, and `admin` the admin token.\n")
	write("| Route | Access | Gives |\n|---|---|---|")
	for _, r := range api.Routes() {
		write("| `%s %s` | %s | %s |", r.Method, strings.NewReplacer("{$}", "", "{", "<", "...}", ">", "}", ">").Replace(r.Path), r.Access, r.About)
	}
	write("\n## Limits\n\n`GET /v1/limits` shows those in force, and `--limit name=value` overrides one. 0 means none.\n")
	write("| Limit | `public` | `swarm` | Counts |\n|---|--:|--:|---|")
	for _, l := range protocol.Table {
		write("| `%s` | %d | %d | %s |", l.Name, l.Public, l.Swarm, l.About)
	}
	write("\n## Errors\n\nA refusal is `{\"error\": {\"code\", \"message\", \"detail\", \"hint\"}}`. Where a limit was hit, `detail` has `limit`")
	write("and `max`. 429 and 503 have `Retry-After`, and `detail.retry_after` in seconds.\n")
	write("| Status | Codes |\n|---|---|")
	for _, status := range slices.Sorted(maps.Keys(protocol.Codes)) {
		write("| %d | `%s` |", status, strings.ReplaceAll(strings.Trim(fmt.Sprint(protocol.Codes[status]), "[]"), " ", "`, `"))
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(referenceFile, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(referenceFile); err != nil || strings.ReplaceAll(string(saved), "\r\n", "\n") != reference() {
		t.Errorf("%s is out of date (%v); run: go test ./gateway/api -run Reference -update", referenceFile, err)
	}
}
