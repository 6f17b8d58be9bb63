package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/signing"
)

type devCommand struct {
	Dir   string   `default:"./beacon-cluster" help:"Where the secrets and the three data folders go."`
	Port  uint16   `default:"8080" help:"The first of three ports for clients. The nodes talk on the three after those."`
	Flags []string `arg:"" optional:"" help:"After --, flags of 'serve' for every node."`
}

func (*devCommand) Help() string { return "Example:\n\n\tbeacon cluster dev -- --profile swarm" }

const devNodes = 3

// Run outlasts any one node, so that the user can kill one and watch.
func (c *devCommand) Run(ctx context.Context) error {
	secrets := filepath.Join(c.Dir, "secrets")
	if _, err := folder.LoadSecrets(secrets); errors.Is(err, folder.ErrAbsent) {
		if err := folder.CreateSecrets(secrets, signing.NewKey()); err != nil {
			return err
		}
	}
	var urls, peers []string
	for i := range devNodes {
		urls = append(urls, fmt.Sprintf("http://127.0.0.1:%d", int(c.Port)+i))
		peers = append(peers, fmt.Sprintf("127.0.0.1:%d", int(c.Port)+devNodes+i))
	}
	ready := make(chan struct{})
	nodes, running := errgroup.WithContext(ctx)
	for i := range devNodes {
		name := fmt.Sprintf("node%d", i+1)
		args := append([]string{
			"serve", "--listen", strings.TrimPrefix(urls[i], "http://"), "--data", filepath.Join(c.Dir, name),
			"--cluster-listen", peers[i], "--cluster-secrets", secrets, "--peers", strings.Join(peers, ","),
		}, c.Flags...)
		nodes.Go(func() error {
			err := runChild(running, name, args)
			select {
			case <-ready:
				if ctx.Err() == nil {
					note("%s has ended. Start it again with: %s %s", name, self(), strings.Join(args, " "))
				}
				return nil
			default:
				return errors.Join(fmt.Errorf("%s did not start", name), err)
			}
		})
	}
	if awaitReady(running, urls) {
		close(ready)
		say("Three nodes are ready. Try, in another terminal:")
		say("  %s admin --data %s cluster status", self(), filepath.Join(c.Dir, "node1"))
		say("  %s acquire alice --url %s", self(), strings.Join(urls, ","))
	}
	if err := nodes.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// runChild runs this program until ctx ends, with its name before each line that it logs.
func runChild(ctx context.Context, name string, args []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, program, args...)
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(os.Interrupt) }, 2*drainTime
	logged, err := child.StderrPipe()
	if err = errors.Join(err, child.Start()); err != nil {
		return err
	}
	note("%s is process %d", name, child.Process.Pid)
	for lines := bufio.NewScanner(logged); lines.Scan(); {
		note("%s %s", name, lines.Text())
	}
	return child.Wait()
}

func awaitReady(ctx context.Context, urls []string) bool {
	for _, url := range urls {
		node, err := client.New(url)
		for err == nil && node.Do(ctx, http.MethodGet, "/readyz", nil, new(struct{})) != nil && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
	}
	return ctx.Err() == nil
}
