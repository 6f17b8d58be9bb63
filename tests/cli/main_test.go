// Package cli tests the beacon command as a person at a terminal uses it, and the Go client under it.
package cli

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

// user runs commands against one node, with a key folder of its own.
type user struct {
	t    *testing.T
	url  string
	keys string
}

// swarm runs a parallel test on a node of its own, without rate limits.
func swarm(t *testing.T, args ...string) (*node.Node, *wire.Client, user) {
	t.Helper()
	t.Parallel()
	n := node.Start(t, append([]string{"--profile", "swarm"}, args...)...)
	return n, wire.Connect(t, n.URL), newUser(t, n.URL)
}

func newUser(t *testing.T, url string) user { return user{t, url, filepath.Join(t.TempDir(), "keys")} }

func (u user) try(stdin string, args ...string) node.Result {
	u.t.Helper()
	return node.Run(u.t, []string{"BEACON_KEYS=" + u.keys}, stdin, append(args, "--url", u.url)...)
}

// run returns the output of a command that must succeed.
func (u user) run(args ...string) string {
	u.t.Helper()
	result := u.try("", args...)
	if result.Code != 0 {
		u.t.Fatalf("beacon %q: %+v", args, result)
	}
	return result.Stdout
}

func (u user) start(args ...string) *process {
	u.t.Helper()
	return start(u.t, []string{"BEACON_KEYS=" + u.keys}, append(args, "--url", u.url)...)
}

// file returns the path of a key file, or "" if there is none.
func (u user) file(name string) string {
	paths, _ := filepath.Glob(filepath.Join(u.keys, "*", name))
	return strings.Join(paths, " and ")
}

// process is a command that runs beside its test, and is killed when the test ends.
type process struct {
	*exec.Cmd
	t              *testing.T
	input          io.WriteCloser
	stdout, stderr string // the files that it prints to
}

func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	ctx, kill := context.WithTimeout(t.Context(), 2*node.Patience)
	p := &process{Cmd: node.Command(ctx, env, args...), t: t}
	p.Dir = t.TempDir()
	p.stdout, p.stderr = filepath.Join(p.Dir, "stdout"), filepath.Join(p.Dir, "stderr")
	create := func(path string) *os.File {
		file, err := os.Create(path)
		check(t, err)
		t.Cleanup(func() { file.Close() })
		return file
	}
	p.Stdout, p.Stderr = create(p.stdout), create(p.stderr)
	var err error
	p.input, err = p.StdinPipe()
	check(t, err)
	check(t, p.Start())
	t.Cleanup(func() {
		kill()
		_ = p.Wait() // the test may have waited already
	})
	return p
}

func (p *process) output() string { return read(p.t, p.stdout) + read(p.t, p.stderr) }

func (p *process) await(text string) {
	p.t.Helper()
	node.Eventually(p.t, "the output "+text, func() bool { return strings.Contains(p.output(), text) })
}

// succeed waits for the exit code 0, and returns the standard output.
func (p *process) succeed() string {
	p.t.Helper()
	if err := p.Wait(); err != nil {
		p.t.Fatalf("%q: %v\n%.2000s", p.Args[1:], err, read(p.t, p.stderr))
	}
	return read(p.t, p.stdout)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func hasMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has mode %o, not %o", path, info.Mode().Perm(), want)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not mention %q", text, part)
		}
	}
}

// failed checks that a command failed with one line, which mentions some things.
func failed(t *testing.T, result node.Result, parts ...string) {
	t.Helper()
	if result.Code == 0 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		t.Errorf("want a failure in one line, got %+v", result)
	}
	mentions(t, result.Stderr, parts...)
}

func jsonLines(t *testing.T, text string) (values []wire.Value) {
	t.Helper()
	for line := range strings.Lines(text) {
		values = append(values, wire.Parse(t, line))
	}
	return values
}

// counted checks that the payloads of some pulses are 0, 1, 2 and so on, up to a count.
func counted(t *testing.T, pulses []wire.Value, count int) {
	t.Helper()
	for i, pulse := range pulses {
		if pulse.Int("payload") != int64(i) {
			t.Fatalf("pulse %d is %s", i, pulse)
		}
	}
	wire.Equal(t, "the number of pulses", len(pulses), count)
}
