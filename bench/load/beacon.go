package load

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Node is a Beacon node on which to acquire throw-away beacons.
type Node struct {
	URL      string // or a cluster's, with commas between them; the members are then spread over those
	Invite   string
	Domain   signing.Domain
	Unlisted bool // keeps them out of discovery
}

// Member is a beacon with an entity of its own, whose keys are kept nowhere.
type Member struct {
	*client.Client
	Handle, ID string
}

// Name returns a random handle or channel name.
func Name() string { return "bench-" + strings.ToLower(rand.Text()[:10]) }

// Acquire makes members that have a shape, which may be nil.
func (n Node) Acquire(ctx context.Context, count int, shape client.Declaration) ([]Member, error) {
	declared := client.Declaration{}
	if maps.Copy(declared, shape); n.Unlisted {
		declared["visibility"] = protocol.Unlisted
	}
	members, urls := make([]Member, count), strings.Split(n.URL, ",")
	_, err := Calls{Workers: min(count, 16), Count: count}.Repeat(ctx, func(_, i int) error {
		first := i % len(urls)
		c, err := client.New(strings.Join(slices.Concat(urls[first:], urls[:first]), ","))
		if err != nil {
			return err
		}
		c.Key, c.Domain, c.Invite = signing.NewKey(), n.Domain, n.Invite
		grant, err := c.Acquire(ctx, protocol.EntityDeclaration{Handle: Name()}, declared)
		if err == nil {
			members[i] = Member{c, grant.Beacon.Handle, grant.Beacon.ID}
		}
		return err
	})
	return members, err
}

func (m Member) header() http.Header { return http.Header{"Authorization": {"Bearer " + m.APIKey()}} }

// The transports.
const (
	WS   = "ws"
	HTTP = "http" // for sending, with one request in flight on a connection
	SSE  = "sse"
	Poll = "poll"
)

// Style is how pulses are sent to a node and received from it. The zero Style is plain pulses over WebSockets.
type Style struct {
	Transport, Receive string
	Signed             bool // by their owner, before the clock starts; the node checks each one as it comes
	Keyed              bool // each with an idempotency key of its own
}

// Beacon is a node as a System. Where a plan has more connections than there are members, they share them.
type Beacon struct {
	Style
	Senders, Subscribers []Member
	// To is the addresses that a sender's pulses go to, in turn.
	To []string
	// Channels, if set, are what each subscriber follows in place of its inbox. Only a WebSocket can follow several.
	Channels []string
}

// Cast acquires the members for a plan: senders to a new channel, and subscribers that have joined it.
func (n Node) Cast(ctx context.Context, plan Plan, style Style) (_ *Beacon, err error) {
	channel := Name()
	b := &Beacon{Style: style, To: []string{"channel:" + channel}}
	if b.Senders, err = n.Acquire(ctx, max(1, plan.Senders), nil); err != nil {
		return nil, err
	}
	b.Subscribers, err = n.Acquire(ctx, plan.Subscribers, client.Declaration{"channels": []string{channel}})
	return b, err
}
