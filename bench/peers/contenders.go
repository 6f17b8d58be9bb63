package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beacon/bench/host"
	"beacon/bench/load"
)

// The peers' names, as --peers takes them.
const (
	jetSync        = "sync"
	jetDefault     = "default"
	centrifugoName = "centrifugo"
)

// contender is a system with its settings.
type contender struct {
	name, title string
	ours        bool
	start       starter
	// fastBatches, if set, is another way for it to take batches. Both are run, and the better one counts.
	fastBatches starter
}

// starter starts a trial's server, and sets its system and its restart.
type starter func(context.Context, *trial) error

// beacons returns plain Beacon, and then those of its variants that apply and are wanted.
func (o *options) beacons(binary string, apply bool) []contender {
	start := startBeacon
	if o.Cluster {
		start = startBeaconCluster
	}
	field := []contender{{name: "beacon", ours: true, start: start(binary, load.Style{})}}
	for _, v := range []struct {
		name, title string
		style       load.Style
	}{
		{"signed", "owner-signed (beforehand)", load.Style{Signed: true}},
		{"keyed", "with idempotency keys", load.Style{Keyed: true}},
		{"both", "owner-signed (beforehand), with idempotency keys", load.Style{Signed: true, Keyed: true}},
	} {
		if apply && slices.Contains(o.Variants, v.name) {
			field = append(field, contender{name: v.name, title: v.title, ours: true, start: start(binary, v.style)})
		}
	}
	return field
}

func startBeacon(binary string, style load.Style) starter {
	return func(ctx context.Context, t *trial) error {
		t.restart = func() error { return t.StartNode(ctx, binary) }
		if err := t.restart(); err != nil {
			return err
		}
		return t.cast(ctx, style)
	}
}

// cast acquires the trial's beacons.
func (t *trial) cast(ctx context.Context, style load.Style) error {
	cast := t.plan
	cast.Subscribers = max(cast.Subscribers, min(t.stored+t.idle, 1))
	system, err := load.Node{URL: t.cluster.URLs()}.Cast(ctx, cast, cmp.Or(style, t.style))
	if t.system = system; err == nil && t.idle > 0 {
		// They share a channel, as on the peers. Acquiring thousands of inboxes would leave garbage for them to reuse.
		system.Channels = []string{strings.TrimPrefix(system.To[0], "channel:")}
	}
	return err
}

// program is a peer's binary, and the version that the targets were set against.
type program struct{ name, module, version, versionArg string }

var (
	natsServer = program{"nats-server", "github.com/nats-io/nats-server/v2", "v2.15.3", "--version"}
	centrifugo = program{"centrifugo", "github.com/centrifugal/centrifugo/v6", "v6.9.1", "version"}
)

func (o *options) findPeers(ctx context.Context) (peers []contender, versions []string, err error) {
	for _, name := range []string{jetSync, jetDefault, centrifugoName} {
		if !slices.Contains(o.Peers, name) || o.Cluster && name == centrifugoName {
			continue
		}
		p := natsServer
		if name == centrifugoName {
			p = centrifugo
		}
		path, version, err := p.find(ctx)
		if err != nil {
			return nil, nil, err
		}
		peer := contender{name: name, title: "JetStream " + name}
		switch {
		case o.Cluster:
			peer.title, peer.start = peer.title+", 3 replicas", startJetStreamCluster(path, name == jetSync, pipelined)
			peer.fastBatches = startJetStreamCluster(path, name == jetSync, map[string]batching{jetSync: atomic, jetDefault: fast}[name])
		case name == jetSync:
			peer.start = startJetStream(path, true, atomic) // the other ways sync each message
		case name == jetDefault:
			peer.start, peer.fastBatches = startJetStream(path, false, pipelined), startJetStream(path, false, fast)
		default:
			peer.title, peer.start = "Centrifugo", startCentrifugo(path)
		}
		peers, versions = append(peers, peer), append(versions, version)
	}
	return peers, slices.Compact(versions), nil
}

func (p program) find(ctx context.Context) (path, version string, err error) {
	install := fmt.Sprintf("go install %s@%s", p.module, p.version)
	places := []string{p.name}
	if dirs, err := exec.CommandContext(ctx, "go", "env", "GOBIN", "GOPATH").Output(); err == nil {
		gobin, gopath, _ := strings.Cut(strings.ReplaceAll(string(dirs), "\r", ""), "\n")
		for _, root := range filepath.SplitList(strings.TrimSpace(gopath)) {
			places = append(places, filepath.Join(cmp.Or(gobin, filepath.Join(root, "bin")), p.name))
		}
	}
	for i := 0; i < len(places) && path == ""; i++ {
		path, _ = exec.LookPath(places[i])
	}
	if path == "" {
		return "", "", fmt.Errorf("%s is not on PATH or in Go's bin folder; run `%s`, or leave it out with --peers", p.name, install)
	}
	if version = p.versionAt(ctx, path); version != p.version {
		fmt.Fprintf(os.Stderr, "%s is %s, and the targets were set against %s: %s\n", path, version, p.version, install)
	}
	return path, p.name + " " + version, nil
}

// versionAt prefers the module's version, since a Centrifugo made by go install calls itself 0.0.0.
func (p program) versionAt(ctx context.Context, path string) string {
	built, _ := exec.CommandContext(ctx, "go", "version", "-m", path).Output()
	if match := regexp.MustCompile(`\tmod\t\S+\t(v\S+)`).FindSubmatch(built); match != nil {
		return string(match[1])
	}
	said, _ := host.Command(ctx, path, p.versionArg).Output()
	return cmp.Or(regexp.MustCompile(`v\d+\.\d+\.\d+`).FindString(string(said)), "of unknown version")
}

// configure writes a peer's settings into its folder.
func configure(server *host.Server, name, format string, args ...any) (string, error) {
	file := filepath.Join(server.Dir, name)
	return file, os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600)
}
