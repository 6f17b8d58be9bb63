// Package clients tests beacon.mjs and beacon.py, as a node serves them, against the built binary. Most tests are
// written once, and reach each client through a driver script.
package clients

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // many of these wait out a client's pauses; the command line still outranks it
	node.Main(m)
}

//go:embed scripts/*.mjs scripts/*.py
var scripts embed.FS

type object = wire.Object

// flavour is a client with one of its two transports.
type flavour struct{ name, extension string }

var (
	javascript = flavour{"node", ".mjs"}
	python     = flavour{"threads", ".py"}
	languages  = []flavour{javascript, python}
	flavours   = []flavour{javascript, {"fetch", ".mjs"}, python, {"asyncio", ".py"}}
)

func each(t *testing.T, among []flavour, test func(*testing.T, flavour)) {
	t.Parallel()
	for _, f := range among {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.interpreter(t)
			test(t, f)
		})
	}
}

// firstWorking returns the first command that runs with the probe's arguments.
func firstWorking(commands []string, probe ...string) []string {
	for _, command := range commands {
		if words := strings.Fields(command); len(words) > 0 && exec.Command(words[0], append(words[1:], probe...)...).Run() == nil {
			return slices.Clip(words)
		}
	}
	return nil
}

var findPython = sync.OnceValue(func() []string {
	if other := os.Getenv("TEST_PYTHON"); other != "" {
		return strings.Fields(other)
	}
	return firstWorking([]string{"/usr/bin/python3", "python3"}, "-c", "import cryptography")
})

var findJavaScript = sync.OnceValue(func() []string {
	if other := os.Getenv("TEST_JAVASCRIPT"); other != "" {
		return strings.Fields(other)
	}
	return firstWorking([]string{"node", "node --experimental-websocket"}, "-e", "WebSocket")
})

func (f flavour) interpreter(t *testing.T) []string {
	find, what := findJavaScript, "Node 20.10 or later"
	if f.extension == ".py" {
		find, what = findPython, "a Python with cryptography"
	}
	if find() == nil {
		node.Lacks(t, what)
	}
	return find()
}

// home returns a folder with the scripts and the clients that a node serves.
func home(t *testing.T, n *node.Node) string {
	t.Helper()
	dir := t.TempDir()
	own, _ := fs.Sub(scripts, "scripts")
	must(t, os.CopyFS(dir, own))
	for _, name := range []string{"beacon.mjs", "beacon.py"} {
		response, err := http.Get(n.URL + "/client/" + name)
		must(t, err)
		source, err := io.ReadAll(response.Body)
		must(t, cmp.Or(err, response.Body.Close(), os.WriteFile(filepath.Join(dir, name), source, 0o600)))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func swarm(t *testing.T, args ...string) *node.Node {
	t.Helper()
	return node.Start(t, append([]string{"--profile", "swarm"}, args...)...)
}

// script is a running script that hears and says lines of JSON.
type script struct {
	t       *testing.T
	command *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
	stderr  bytes.Buffer
}

func (f flavour) start(t *testing.T, dir, name string) *script {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*node.Patience)
	t.Cleanup(cancel)
	words := append(f.interpreter(t), name+f.extension, f.name)
	s := &script{t: t, command: exec.CommandContext(ctx, words[0], words[1:]...)}
	s.command.Dir, s.command.Stderr, s.command.Env = dir, &s.stderr, append(os.Environ(), "PYTHONUTF8=1")
	in, err := s.command.StdinPipe()
	must(t, err)
	out, err := s.command.StdoutPipe()
	must(t, cmp.Or(err, s.command.Start()))
	s.in, s.out = in, bufio.NewReader(out)
	t.Cleanup(s.kill)
	return s
}

func (s *script) kill() {
	_ = s.command.Process.Kill() // it may have ended already
	_ = s.command.Wait()
}

func (s *script) say(value any) { fmt.Fprintln(s.in, wire.Canonical(value)) }

func (s *script) hear() wire.Value {
	s.t.Helper()
	line, err := s.out.ReadString('\n')
	if err != nil {
		s.kill()
		s.t.Fatalf("the script ended:\n%s", &s.stderr)
	}
	return wire.Parse(s.t, line)
}

// named is a call's last argument: Python's keywords, or JavaScript's object of options.
type named map[string]any

// begin starts a call in a driver.
func (s *script) begin(method string, args ...any) {
	var options any
	if last := len(args) - 1; last >= 0 {
		if given, ok := args[last].(named); ok {
			options, args = given, args[:last]
		}
	}
	s.say([]any{method, append([]any{}, args...), options})
}

func (s *script) call(method string, args ...any) wire.Value {
	s.t.Helper()
	s.begin(method, args...)
	return s.hear().Get("ok")
}

func (s *script) refused(code, method string, args ...any) wire.Value {
	s.t.Helper()
	s.begin(method, args...)
	return s.hear().Get("error").Want("code", code)
}

// acquired returns a driver whose client has the entity and beacon "fox".
func (f flavour) acquired(t *testing.T, n *node.Node, options named) *script {
	t.Helper()
	s := f.start(t, home(t, n), "driver")
	s.call("acquire", object{"handle": "fox"}, object{"channels": []string{"den"}}, options)
	return s
}

// next returns a followed stream's next event of a name, and leaves the client in its handler.
func (s *script) next(event string) wire.Value {
	s.t.Helper()
	for {
		heard := s.hear()
		if heard.Str("event") == event {
			return heard.Get("data")
		}
		if heard.Is("event", "pulse") {
			s.t.Fatalf("got %s while waiting for %s", heard, event)
		}
		s.goOn()
	}
}

func (s *script) goOn() { s.say(true) }

func (s *script) stop() {
	s.t.Helper()
	s.say(false)
	s.hear().Get("ok")
}

const inbox = "/v1/beacons/fox/inbox"

func toFox(payload any) object { return object{"to": "beacon:fox", "kind": "call", "payload": payload} }
