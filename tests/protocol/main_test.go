// Package protocol follows the Beacon protocol rule by rule, against the built binary.
package protocol

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

var none = []any{}

func TestMain(m *testing.M) { node.Main(m) }

// serve runs a parallel test on a node of its own.
func serve(t *testing.T, args ...string) (*node.Node, *wire.Client) {
	t.Helper()
	t.Parallel()
	n := node.Start(t, args...)
	return n, wire.Connect(t, n.URL)
}

// swarm is serve without rate limits, and with some "name=value" limits.
func swarm(t *testing.T, limits ...string) (*node.Node, *wire.Client) {
	t.Helper()
	return serve(t, flags("swarm", limits)...)
}

// public is serve with the protocol's limits, but for some "name=value" ones and an easier proof of work.
func public(t *testing.T, limits ...string) *wire.Client {
	t.Helper()
	_, c := serve(t, flags("public", append(limits, "pow_bits=4"))...)
	return c
}

func flags(profile string, limits []string) []string {
	args := []string{"--profile", profile}
	for _, limit := range limits {
		args = append(args, "--limit", limit)
	}
	return args
}

// crash kills a node and starts it again.
func crash(n *node.Node, c *wire.Client) {
	n.Kill()
	n.Restart()
	c.HangUp()
}

func joining(channels ...string) object { return object{"channels": channels} }

func kinds(pulses []wire.Value) []wire.Value { return wire.Pluck(pulses, "kind") }

// text is a string whose canonical form has so many bytes.
func text(bytes int) string { return strings.Repeat("x", bytes-len(`""`)) }

// hinted checks that an error has a hint, and names the limit that was hit.
func hinted(t *testing.T, refusal wire.Value, limit string) {
	t.Helper()
	if !refusal.Has("hint") || refusal.Str("hint") == "" {
		t.Errorf("no hint in %s", refusal)
	}
	mentions(t, refusal, limit)
}

func mentions(t *testing.T, v wire.Value, part string) {
	t.Helper()
	if !strings.Contains(v.String(), part) {
		t.Errorf("%.1000s does not mention %q", v, part)
	}
}

var withMilliseconds = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`)

// dated checks that a time has the protocol's form, and is so long after some moment between start and now.
func dated(t *testing.T, stamp string, start time.Time, after time.Duration) {
	t.Helper()
	at, err := time.Parse(time.RFC3339, stamp)
	if err != nil || !withMilliseconds.MatchString(stamp) {
		t.Fatalf("%q is not RFC 3339 UTC with milliseconds", stamp)
	}
	if at = at.Add(-after); at.Before(start.Add(-time.Second)) || at.After(time.Now().Add(time.Second)) {
		t.Errorf("%s is not %s after %s", stamp, after, start.UTC())
	}
}
