// Package host owns the servers that a benchmark runs on this machine: it starts each on loopback in a folder of its
// own, reads what it uses, and stops it. It signals no process but those that it started.
package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// patience is how long a server has to start or to stop.
const patience = 2 * time.Minute

// Server is a program that listens, with a temporary folder.
type Server struct {
	Dir     string
	Address string // as host:port, once it has started

	command *exec.Cmd
	exited  chan struct{}
}

// NewServer makes the folder. The caller must Close the server.
func NewServer() (*Server, error) {
	dir, err := os.MkdirTemp("", "beacon-bench-")
	return &Server{Dir: dir}, err
}

// Data is where in its folder the server should keep what it stores.
func (s *Server) Data() string { return filepath.Join(s.Dir, "data") }

func (s *Server) logFile() string { return filepath.Join(s.Dir, "log") }

// Command returns a command that takes no settings from the environment, which could point it at another machine.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "BEACON_") || strings.HasPrefix(v, "CENTRIFUGO_")
	})
	return command
}

// Start runs a program, and waits until it accepts connections at the address that announcement finds in its output.
func (s *Server) Start(ctx context.Context, announcement *regexp.Regexp, program string, args ...string) error {
	log, err := os.Create(s.logFile())
	if err != nil {
		return err
	}
	defer log.Close()
	command, exited := Command(ctx, program, args...), make(chan struct{})
	command.Dir, command.Stdout, command.Stderr = s.Dir, log, log
	if err := command.Start(); err != nil {
		return err
	}
	s.command, s.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	for deadline := time.After(patience); !s.listens(announcement); {
		select {
		case <-exited:
			return fmt.Errorf("%s ended as it started: %s", filepath.Base(program), s.lastWords())
		case <-deadline:
			return fmt.Errorf("%s did not start: %s", filepath.Base(program), s.lastWords())
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

func (s *Server) listens(announcement *regexp.Regexp) bool {
	said, _ := os.ReadFile(s.logFile())
	match := announcement.FindSubmatch(said)
	if match == nil {
		return false
	}
	s.Address = string(match[1])
	conn, err := net.Dial("tcp", s.Address)
	return err == nil && conn.Close() == nil
}

func (s *Server) lastWords() string {
	said, _ := os.ReadFile(s.logFile())
	return strings.TrimSpace(string(said[max(0, len(said)-600):]))
}

// URL is the server's address for HTTP.
func (s *Server) URL() string { return "http://" + s.Address }

// Stop ends the program cleanly, and keeps its folder.
func (s *Server) Stop() error {
	if err := s.command.Process.Signal(os.Interrupt); errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("the server had ended already: %s", s.lastWords())
	} else if err != nil {
		return fmt.Errorf("a clean stop is %w: %w", errors.ErrUnsupported, err) // as on Windows
	}
	select {
	case <-s.exited:
	case <-time.After(patience):
		return errors.New("the server did not stop")
	}
	if !s.command.ProcessState.Success() {
		return fmt.Errorf("the server stopped with %s: %s", s.command.ProcessState, s.lastWords())
	}
	return nil
}

// Close kills the program if it is running, and removes its folder.
func (s *Server) Close() {
	if s.command != nil {
		_ = s.command.Process.Kill()
		<-s.exited
	}
	_ = os.RemoveAll(s.Dir)
}

// FreePort returns a loopback port, for a program that cannot choose its own.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// Wait sleeps, unless ctx ends first.
func Wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
