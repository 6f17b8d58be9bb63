package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

var (
	// shellBlock is a block of commands, and the block without a language that may follow it with their output.
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```\n(.*?)```)?")
	// shellWord is a run of quoted texts and other characters.
	shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	beaconRun = regexp.MustCompile(`^(?:go run \./cmd/beacon|beacon) (.*?)(?:\s+#.*)?$`)
	instant   = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	listening = regexp.MustCompile(`is listening on (\S+) `)
)

// TestReadme runs the README's commands as they are written, with the built binary in place of `go run`.
func TestReadme(t *testing.T) {
	t.Parallel()
	readme := strings.ReplaceAll(read(t, filepath.Join("..", "..", "README.md")), "\r\n", "\n")
	r := reader{t: t, env: []string{"BEACON_LISTEN=127.0.0.1:0", "BEACON_KEYS=" + t.TempDir()}}
	compared := 0
	for _, block := range shellBlock.FindAllStringSubmatch(readme, -1) {
		var last string
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
			last = r.follow(strings.TrimSpace(line))
		}
		if shown := block[2]; shown != "" {
			wire.Equal(t, "the output", instant.ReplaceAllString(last, "TIME"), instant.ReplaceAllString(shown, "TIME"))
			compared++
		}
	}
	if compared == 0 {
		t.Error("found no output to compare")
	}
}

// reader is someone who types what the README says.
type reader struct {
	t       *testing.T
	env     []string
	serving bool
}

// follow runs one line, and returns its output.
func (r *reader) follow(line string) string {
	command := beaconRun.FindStringSubmatch(line)
	if command == nil {
		if line != "" && !strings.HasPrefix(line, "go test ") && !strings.HasPrefix(line, "go install ") {
			r.t.Fatalf("this test cannot run %q", line)
		}
		return ""
	}
	var args []string
	for _, word := range shellWord.FindAllString(command[1], -1) {
		args = append(args, strings.Trim(word, `'"`))
	}
	if args[0] != "serve" && !r.serving {
		r.t.Fatalf("%q comes before a node is started", line)
	}
	p := start(r.t, r.env, args...)
	if args[0] == "serve" {
		node.Eventually(r.t, "the node's address", func() bool { return listening.MatchString(p.output()) })
		r.env, r.serving = append(r.env, "BEACON_URL="+listening.FindStringSubmatch(p.output())[1]), true
		return ""
	}
	output := p.succeed()
	if _, report, written := strings.Cut(output, "The report is "); written {
		_, err := os.Stat(filepath.Join(p.Dir, strings.TrimSpace(report)))
		check(r.t, err)
	}
	return output
}
