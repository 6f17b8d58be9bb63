package node

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Node is a running `beacon serve` on a free loopback port. It is killed when its test ends.
type Node struct {
	URL  string
	Data string

	t       testing.TB
	args    []string
	command *exec.Cmd
	exited  chan struct{}
	output  *os.File // not a pipe, so what the node printed before a reply can be read after it
}

// Start runs a node on a new folder, with further flags. With FOLLOWER=1 in the environment that is a follower of a new
// cluster, to try any test through one.
func Start(t testing.TB, args ...string) *Node {
	t.Helper()
	if os.Getenv("FOLLOWER") == "1" && !slices.Contains(args, "--peers") {
		_, followers := Leader(t, StartCluster(t, 3, args...)...)
		return followers[0]
	}
	return StartIn(t, filepath.Join(t.TempDir(), "data"), args...)
}

// StartIn is Start on a given folder.
func StartIn(t testing.TB, data string, args ...string) *Node {
	t.Helper()
	output, err := os.CreateTemp("", "beacon-output-")
	if err != nil {
		t.Fatal(err)
	}
	n := &Node{Data: data, t: t, args: args, output: output}
	t.Cleanup(func() {
		defer os.Remove(output.Name())
		defer output.Close()
		n.Kill()
		if text := n.Output(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic") {
			t.Errorf("the node said:\n%s", text)
		} else if t.Failed() && n.Flag("--peers") != "" {
			t.Logf("%s said:\n%s", n.Flag("--cluster-listen"), text)
		}
	})
	n.start("127.0.0.1:0")
	return n
}

var listening = regexp.MustCompile(`listening(?: on |","url":")(https?://[^ "]+)[ "]`)

func (n *Node) start(listen string) {
	n.t.Helper()
	earlier := len(n.Output())
	command := Command(context.Background(), nil, append([]string{"serve", "--listen", listen, "--data", n.Data}, n.args...)...)
	command.Stdout, command.Stderr = n.output, n.output
	if err := command.Start(); err != nil {
		n.t.Fatal(err)
	}
	exited := make(chan struct{})
	n.command, n.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	Eventually(n.t, "the node to listen", func() bool {
		select {
		case <-exited:
			n.t.Fatalf("the node did not start:\n%s", n.Output())
		default:
		}
		match := listening.FindStringSubmatch(n.Output()[earlier:])
		if match != nil && n.URL == "" {
			n.URL = match[1]
		}
		return match != nil
	})
}

// Restart starts a stopped or killed node again, at the same address, with further flags from now on.
func (n *Node) Restart(args ...string) {
	n.t.Helper()
	n.args = slices.Concat(n.args, args)
	_, address, _ := strings.Cut(n.URL, "://")
	n.start(address)
}

// Kill ends the node with SIGKILL.
func (n *Node) Kill() { n.Signal(syscall.SIGKILL) }

// Signal sends a signal, waits for the node to exit, and returns its exit code.
func (n *Node) Signal(signal os.Signal) int {
	if n.command == nil {
		return 0
	}
	_ = n.command.Process.Signal(signal) // it may have exited already
	<-n.exited
	return n.command.ProcessState.ExitCode()
}

// Neighbour returns the address of the board, hive or hits listener. After a restart a port of 0 is another.
func (n *Node) Neighbour(name string) string {
	n.t.Helper()
	found := regexp.MustCompile(`(?:Serving `+name+` on |"protocol":"`+name+`","url":")([^\s"]+)`).FindAllStringSubmatch(n.Output(), -1)
	if found == nil {
		n.t.Fatalf("the node does not serve %s:\n%s", name, n.Output())
	}
	return found[len(found)-1][1]
}

// AdminToken returns the bearer for the node's admin routes.
func (n *Node) AdminToken() string {
	n.t.Helper()
	token, err := os.ReadFile(filepath.Join(n.Data, "admin.token"))
	if err != nil {
		n.t.Fatal(err)
	}
	return strings.TrimSpace(string(token))
}

// PID is the running process's id.
func (n *Node) PID() int { return n.command.Process.Pid }

// Output is all that the node has printed.
func (n *Node) Output() string {
	text, err := os.ReadFile(n.output.Name())
	if err != nil {
		n.t.Error(err)
	}
	return string(text)
}
