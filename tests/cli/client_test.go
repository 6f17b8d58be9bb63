package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func newClient(t *testing.T, url string) *client.Client {
	t.Helper()
	c, err := client.New(url)
	check(t, err)
	c.Key = signing.NewKey()
	return c
}

func acquired(t *testing.T, url, handle string) *client.Client {
	t.Helper()
	c := newClient(t, url)
	_, err := c.Acquire(t.Context(), protocol.EntityDeclaration{Handle: handle}, client.Declaration{})
	check(t, err)
	return c
}

func TestASenderAndAStreamCarryEachPulseOnceAcrossKills(t *testing.T) {
	n, c, _ := swarm(t)
	alice, bob := acquired(t, n.URL, "alice"), acquired(t, n.URL, "bob")
	ctx, cancel := context.WithTimeout(t.Context(), 2*node.Patience)
	var both sync.WaitGroup
	defer both.Wait()
	defer cancel()
	const count, kills = 2000, 3

	var acknowledged, received []string
	listening, enough := make(chan struct{}), errors.New("enough")
	ready := sync.OnceFunc(func() { close(listening) })
	both.Go(func() {
		defer ready()
		err := bob.Stream(ctx, protocol.Topic{Kind: protocol.Inbox, Name: "bob"}, nil, func(e *client.Event) error {
			if ready(); e.Name != "pulse" {
				return nil
			}
			pulse, err := e.Pulse()
			if received = append(received, pulse.ID); len(received) == count {
				return enough
			}
			return err
		})
		if !errors.Is(err, enough) {
			t.Errorf("the stream ended with %v", err)
		}
	})
	<-listening

	// The sender does not wait for a kill that it orders, so each comes with pulses in flight.
	sender, err := alice.NewSender(ctx, "alice", 128)
	check(t, err)
	killNow := make(chan struct{})
	both.Go(func() {
		defer close(killNow)
		for i := range count {
			if i > 0 && i%(count/(kills+1)) == 0 {
				select {
				case killNow <- struct{}{}:
				case <-ctx.Done():
				}
			}
			err := sender.Send(client.Pulse{To: "beacon:bob", Kind: "count", Payload: i}, func(reply client.Reply, err error) {
				if err != nil {
					t.Errorf("pulse %d: %v", i, err)
				} else if ack, err := reply.Ack(); err == nil {
					acknowledged = append(acknowledged, ack.Pulse.ID)
				}
			})
			if err != nil {
				t.Errorf("pulse %d: %v", i, err)
				break
			}
		}
		if err := sender.Close(); err != nil {
			t.Errorf("the sender ended with %v", err)
		}
	})
	for range killNow {
		n.Kill()
		n.Restart()
	}
	both.Wait()

	c.HangUp()
	stored := c.Pulses("/v1/firehose")
	counted(t, stored, count)
	wire.Equal(t, "acknowledged", acknowledged, wire.Pluck(stored, "id"))
	wire.Equal(t, "received", received, wire.Pluck(stored, "id"))
}

// forgetful loses the first reply to a pulse, after the node has stored it.
type forgetful struct{ lost atomic.Bool }

func (f *forgetful) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := new(http.Transport).RoundTrip(r)
	if err == nil && strings.HasSuffix(r.URL.Path, "/pulse") && !f.lost.Swap(true) {
		response.Body.Close()
		return nil, errors.New("the reply was lost")
	}
	return response, err
}

func TestSendRetriesALostReplySafely(t *testing.T) {
	n, c, _ := swarm(t)
	alice := acquired(t, n.URL, "alice")
	alice.HTTP = &http.Client{Transport: new(forgetful)}
	ack, err := alice.Send(t.Context(), "alice", client.Pulse{Kind: "count", Payload: 0})
	check(t, err)
	wire.Equal(t, "duplicate", ack.Duplicate, true)
	counted(t, c.Pulses("/v1/firehose"), 1)
}

func TestAClientSignsOnlyForTheDomainThatItDialledOrWasGiven(t *testing.T) {
	n, _, _ := swarm(t, "--domain", "relay.example.org", "--invite", "come-in")
	toTheNode := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(n.URL, "http://"))
	}}}
	for _, test := range []struct {
		url    string
		stated signing.Domain
		works  bool
	}{
		{n.URL, "", true},
		{"http://relay.example.org", "", true},
		{"http://impostor.example.org", "", false},
		{"http://localhost.example.org", "", false},
		{"http://alias.example.org", "relay.example.org", true},
		{n.URL, "other.example.org", false},
	} {
		c := newClient(t, test.url)
		c.HTTP, c.Domain, c.Invite = toTheNode, test.stated, "come-in"
		if _, err := c.Acquire(t.Context(), protocol.EntityDeclaration{Handle: wire.Name("alice")}, client.Declaration{}); (err == nil) != test.works {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
