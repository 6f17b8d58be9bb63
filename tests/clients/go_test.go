package clients

import (
	"context"
	"strings"
	"testing"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/tests/node"
	"beacon/tests/wire"
)

// The Go client's and the command line's halves of the failover tests.

func goFox(t *testing.T, urls ...string) *client.Client {
	t.Helper()
	c, err := client.New(strings.Join(urls, ", "))
	must(t, err)
	c.Key = signing.NewKey()
	grant, err := c.Acquire(t.Context(), protocol.EntityDeclaration{Handle: "fox"}, client.Declaration{})
	must(t, err)
	wire.Equal(t, "the beacon", grant.Beacon.Handle, "fox")
	return c
}

func goLeavesKilledAndFrozen(t *testing.T) {
	door, urls := doors(t, swarm(t))
	goCarriesThrough(t, goFox(t, urls...), door[0].kill, door[1].freeze)
}

// goCarriesThrough pipelines pulses to a stream, and has each failure come with some of them in flight.
func goCarriesThrough(t *testing.T, c *client.Client, failures ...func()) {
	ctx, cancel := context.WithTimeout(t.Context(), node.Patience*5/6)
	defer cancel()
	const each = 200
	count := each * (len(failures) + 1)
	received, ended := make(chan string, 2*count), make(chan error, 1)
	go func() {
		ended <- c.Stream(ctx, protocol.Topic{Kind: protocol.Inbox, Name: "fox"}, new(uint64), func(e *client.Event) error {
			if p, err := e.Pulse(); e.Name == "pulse" && err == nil {
				received <- string(p.Payload)
			}
			return nil
		})
	}()
	next := 0
	receive := func(upTo int) {
		for ; next < upTo; next++ {
			select {
			case payload := <-received:
				wire.Equal(t, "the next payload", wire.Raw(payload), next)
			case err := <-ended:
				t.Fatalf("the stream ended before pulse %d: %v", next, err)
			}
		}
	}
	sender, err := c.NewSender(ctx, "fox", 64)
	must(t, err)
	for i := range count {
		if i%each == 0 && i > 0 {
			receive(i - each/2)
			failures[i/each-1]()
		}
		must(t, sender.Send(client.Pulse{To: "beacon:fox", Kind: "count", Payload: i}, func(_ client.Reply, err error) {
			if err != nil {
				t.Errorf("pulse %d: %v", i, err)
			}
		}))
	}
	must(t, sender.Close())
	_, err = c.Send(ctx, "fox", client.Pulse{To: "beacon:fox", Kind: "count", Payload: count})
	must(t, err)
	receive(count + 1)
}

func goSettlesLostReplies(t *testing.T) {
	n, ctx := swarm(t), t.Context()
	both := []*proxy{newProxy(t, n), newProxy(t, n)}
	spoilBoth(both, "/v1/acquire", loseReply)
	c := goFox(t, both[0].URL, both[1].URL)

	spoilBoth(both, "/v1/auth", loseReply)
	_, err := c.Login(ctx)
	must(t, err)
	spoilBoth(both, "/v1/beacons", loseReply)
	cub, err := c.AddBeacon(ctx, client.Declaration{"handle": "cub"}, "", "")
	must(t, err)
	path := "/v1/beacons/" + cub.Beacon.ID
	for rev, fault := range []fault{loseReply, refuse(503, "unavailable", "3600")} {
		spoilBoth(both, path, fault)
		reshaped, err := c.Reshape(ctx, "cub", client.Declaration{"meta": rev}, "")
		must(t, err)
		wire.Equal(t, "the revision and the beacon's", []int{reshaped.Revision.Rev, reshaped.Beacon.Rev}, []int{rev + 1, rev + 1})
	}
	spoilBoth(both, path, loseReply)
	_, err = c.ReshapeFrom(ctx, cub.Beacon, client.Declaration{"meta": "late"}, "")
	wire.Equal(t, "a reshape that another overtook", protocol.CodeOf(err), protocol.RevConflict)

	spoilBoth(both, "/v1/proposals", loseReply)
	var idea protocol.ProposalRequest
	must(t, protocol.Decode("", []byte(`{"category":"other","title":"Once","body":"Only once."}`), &idea))
	if _, err := c.Propose(ctx, idea); !client.IsAway(err) {
		t.Errorf("a proposal whose reply was lost: %v", err)
	}
	wire.Equal(t, "proposals", len(wire.Connect(t, n.URL).Get("/v1/proposals").OK().List("proposals")), 1)
}

func commandsKeepToTheirCluster(t *testing.T, other *node.Node) {
	n := swarm(t)
	door, urls := doors(t, n)
	env := []string{"BEACON_KEYS=" + t.TempDir()}
	run := func(code int, urls []string, args ...string) string {
		t.Helper()
		result := node.Run(t, env, "", append(args, "--url", strings.Join(urls, ","))...)
		if result.Code != code {
			t.Fatalf("beacon %q at %q: %+v", args, urls, result)
		}
		return result.Stdout + result.Stderr
	}
	pulse := []string{"pulse", "fox", "--kind", "hello", "--to", "fox"}
	run(0, urls[:1], "acquire", "fox")
	run(0, urls[1:2], "acquire", "cub", "--as", "fox")
	run(0, urls[2:], "pulse", "cub", "--kind", "hello")
	if said := run(1, urls[1:], "acquire", "fox"); !strings.Contains(said, "already") {
		t.Errorf("acquiring again through another node: %s", said)
	}
	// A node that only claims the cluster's server key is not believed at an address that is not its domain.
	run(1, urls[1:2], append(pulse, "--domain", "elsewhere.test")...)

	door[0].target.Store(other) // a stranger now has the address that the keys were saved under
	door[0].sawKey.Store(false)
	door[1].kill()
	if said := run(0, urls, pulse...); !strings.Contains(said, "another server key") {
		t.Errorf("the stranger went unmentioned: %s", said)
	}
	run(0, urls, "tail", "fox", "--since", "0", "-n", "1")
	run(1, urls[:2], pulse...)
	wire.Equal(t, "an API key reached the stranger", door[0].sawKey.Load(), false)
}
