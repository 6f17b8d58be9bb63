package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// The flags that several commands share.

type jsonFlag struct {
	JSON bool `help:"Print JSON, one value to a line."`
}

// print prints a result as JSON if that was asked for, and otherwise for people.
func (f jsonFlag) print(result any, forPeople func()) error {
	if f.JSON {
		return sayJSON(result)
	}
	forPeople()
	return nil
}

type inviteFlag struct {
	Invite string `env:"BEACON_INVITE" placeholder:"TOKEN" help:"The operator's invite, if the node has one."`
}

const defaultURL = "http://127.0.0.1:8080"

// dial returns a client for the value of a --url.
func dial(url string) (*client.Client, error) {
	c, err := client.New(url)
	if err != nil {
		return nil, misuse{err}
	}
	return c, nil
}

// addressFlags say which node to call.
type addressFlags struct {
	URL    string `env:"BEACON_URL" default:"http://127.0.0.1:8080" help:"The node, or several nodes of a cluster with commas between them."`
	Domain string `env:"BEACON_DOMAIN" placeholder:"NAME" help:"The node's domain, if it is not the host in --url."`
}

func (f addressFlags) client() (*client.Client, error) {
	c, err := dial(cmp.Or(f.URL, defaultURL))
	if err != nil {
		return nil, err
	}
	c.Domain = signing.Domain(protocol.Fold(f.Domain))
	c.Waiting = func(cause error, pause time.Duration) {
		if pause >= time.Second {
			note("%v; trying again in %s", cause, pause.Round(time.Second))
		}
	}
	c.Refused = report
	return c, nil
}

// loadNode is the node as a benchmark calls it, with beacons that nobody needs to discover.
func (f addressFlags) loadNode(invite string) load.Node {
	return load.Node{URL: cmp.Or(f.URL, defaultURL), Invite: invite, Domain: signing.Domain(protocol.Fold(f.Domain)), Unlisted: true}
}

// keyFlags say which node to call, and where its keys are.
type keyFlags struct {
	addressFlags
	keysFlag
}

// nodeFlags are for a command that calls a node as an entity or a stranger.
type nodeFlags struct {
	keyFlags
	jsonFlag
}

// readerFlags are shared by the commands that need no key, but may use one.
type readerFlags struct {
	As string `env:"BEACON_AS" placeholder:"BEACON" help:"Read with the key of this beacon of yours, as a node with an invite requires."`
	nodeFlags
}

// reader returns a client with the key that was asked for; else with the key to a beacon, if the user has that.
func (f *readerFlags) reader(ctx context.Context, beacon string) (*client.Client, error) {
	node, err := f.as(ctx, cmp.Or(f.As, beacon))
	if _, stranger := errors.AsType[errNoKey](err); stranger && f.As == "" {
		return f.as(ctx, "")
	}
	return node, err
}
