// Package node builds the beacon binary and runs it for black-box tests.
package node

import (
	"bytes"
	"cmp"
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

	"github.com/gofrs/flock"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

// Binary is the built program, once Main has run.
var Binary string

// Main builds the binary, with the race detector if the tests have it, and runs them. Call it from TestMain.
func Main(m *testing.M) {
	cache, err := os.UserCacheDir()
	cache = filepath.Join(cache, "beacon-tests")
	if err = cmp.Or(err, os.MkdirAll(cache, 0o700)); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp(cache, "")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "beacon.exe") // Windows needs the ending, and no other system minds it
	if err := build(filepath.Join(cache, fmt.Sprint("race-", Raced()))); err != nil {
		panic(err)
	}
	m.Run()
}

// build goes by way of a file that every package's tests share, which Go does not link again while it is current.
func build(shared string) error {
	lock := flock.New(shared + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", fmt.Sprint("-race=", Raced()), "-o", shared, "beacon/cmd/beacon").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build beacon: %w\n%s", err, output)
	}
	return os.Link(shared, Binary)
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
