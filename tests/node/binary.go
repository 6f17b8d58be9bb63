// Package node builds the beacon binary and runs it for black-box tests.
package node

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

// Binary is the built program, once Main has run.
var Binary string

// Main builds the binary, with the race detector if the tests have it, and runs them. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "beacon-binary-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "beacon.exe") // Windows needs the ending, and no other system minds it
	args := []string{"build", "-ldflags=-s -w", "-o", Binary}
	if Raced() {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "beacon/cmd/beacon")...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("cannot build beacon: %v\n%s", err, output))
	}
	m.Run()
}

// Raced reports whether the tests, and so the binary, have the race detector.
func Raced() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources has `go test` see that these tests depend on the binary's source. It caches a result until a file
// that the test looked at changes, and the build is not the test's own looking.
var dependOnSources = sync.OnceFunc(func() {
	for _, folder := range []string{"cmd", "bench", "gateway", "actors", "persistence", "runtime", "go.mod"} {
		_ = filepath.Walk(filepath.Join("..", "..", folder), func(string, fs.FileInfo, error) error { return nil })
	}
})

// Command returns the binary's command, with no BEACON_ variable but those in env.
func Command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	dependOnSources()
	command := exec.CommandContext(ctx, Binary, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BEACON_") })
	command.Env = append(append(command.Env, "GORACE=atexit_sleep_ms=0"), env...)
	return command
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the binary to its end.
func Run(t testing.TB, env []string, stdin string, args ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := Command(ctx, env, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("beacon %q did not finish: %v\n%s", args, err, &stderr)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Eventually polls until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(Patience); !holds(); <-poll.C {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// Lacks skips a test for want of something outside Go, or fails it in CI, where that must be installed.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
