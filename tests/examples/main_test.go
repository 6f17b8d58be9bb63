// Package examples runs the files in docs/examples against the built binary, kills them and the node, and holds the
// outcome to the node's own log.
package examples

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestMain(m *testing.M) { node.Main(m) }

// example is a copy of one example's folder, with the clients that its node serves.
type example struct {
	t            *testing.T
	dir          string
	node         *node.Node
	wire         *wire.Client
	interpreters map[string]string // by extension
	programs     []*program
}

func open(t *testing.T, name string) *example {
	t.Parallel()
	other := os.Getenv("TEST_PYTHON")
	e := &example{t: t, dir: t.TempDir(), interpreters: map[string]string{
		".py":  working(t, "a Python with cryptography", "-c", "import cryptography", cmp.Or(other, "/usr/bin/python3"), cmp.Or(other, "python3")),
		".mjs": working(t, "Node 20 or later", "-e", "crypto.subtle.sign", "node"),
	}}
	e.node = node.Start(t, "--profile", "swarm")
	e.wire = wire.Connect(t, e.node.URL)
	for extension := range e.interpreters {
		shipped, err := filepath.Glob(filepath.Join("..", "..", "docs", "examples", name, "*"+extension))
		must(t, err)
		for _, path := range shipped {
			source, err := os.ReadFile(path)
			must(t, err)
			e.write(filepath.Base(path), string(source))
		}
		e.write("beacon"+extension, e.wire.Get("/client/beacon"+extension).Body)
	}
	return e
}

// working returns the first of some commands that runs a line of code.
func working(t *testing.T, what, flag, code string, commands ...string) string {
	for _, command := range commands {
		if exec.Command(command, flag, code).Run() == nil {
			return command
		}
	}
	node.Lacks(t, what)
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e *example) write(name, text string) {
	must(e.t, os.WriteFile(filepath.Join(e.dir, name), []byte(text), 0o600))
}

// read returns nothing for a file that is not there yet.
func (e *example) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(e.dir, name))
	return string(text)
}

// until waits for a condition, and fails at once if a program crashes.
func (e *example) until(what string, holds func() bool) {
	e.t.Helper()
	node.Eventually(e.t, what, func() bool {
		for _, p := range e.programs {
			if p.ended() && !p.awaited && !p.command.ProcessState.Success() {
				e.t.Fatalf("%s crashed:\n%s", p.command, p.output())
			}
		}
		return holds()
	})
}

// revive starts the killed node again.
func (e *example) revive() {
	e.node.Restart()
	e.wire.HangUp()
}

// program is a running file of the example.
type program struct {
	command *exec.Cmd
	output  func() string
	exited  chan struct{}
	awaited bool // the test expects its end
}

func (e *example) start(file string, args ...string) *program {
	log, err := os.CreateTemp(e.dir, "output")
	must(e.t, err)
	p := &program{
		command: exec.Command(e.interpreters[filepath.Ext(file)], append([]string{file}, args...)...),
		output:  func() string { return e.read(filepath.Base(log.Name())) },
		exited:  make(chan struct{}),
	}
	p.command.Dir, p.command.Stdout, p.command.Stderr = e.dir, log, log
	must(e.t, cmp.Or(p.command.Start(), log.Close()))
	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	e.t.Cleanup(p.kill)
	e.programs = append(e.programs, p)
	return p
}

// finish waits for a program to end with an exit code, and returns what it printed.
func (e *example) finish(p *program, code int) string {
	e.t.Helper()
	p.awaited = true
	e.until(p.command.String()+" to end", p.ended)
	if p.command.ProcessState.ExitCode() != code {
		e.t.Fatalf("%s ended with %s:\n%s", p.command, p.command.ProcessState, p.output())
	}
	return p.output()
}

func (p *program) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill sends SIGKILL.
func (p *program) kill() {
	p.awaited = true
	_ = p.command.Process.Kill() // it may have ended already
	<-p.exited
}
