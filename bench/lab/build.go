package lab

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"beacon/bench/load"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// builders is how many beacons are made at once, and so can share an fsync.
const builders = 64

// A network is a wiring that stands on a node. Each run of share beacons has an entity, and one socket reads them.
type network struct {
	*wiring
	node     *Node
	version  string
	share    int
	entities []*client.Client
}

func (n *Node) addresses() []string { return strings.Fields(strings.ReplaceAll(n.URL, ",", " ")) }

// share is how many beacons an entity gets: few enough for the node's limits, and to give each address some.
func (n *Node) share(p *plan) int {
	return min(1000, (len(p.Names)-1)/len(n.addresses())+1,
		n.limit(protocol.BeaconsPerEntity), n.limit(protocol.SubscriptionsPerSocket), max(1, n.limit(protocol.WSMessagesPerS)-1))
}

func build(ctx context.Context, node *Node, p *plan, progress func(string, ...any)) (*network, error) {
	n := &network{wiring: wire(p, "lab-"+strings.ToLower(rand.Text()[:10])+"-"), node: node, share: node.share(p)}
	for addresses := node.addresses(); len(n.entities)*n.share < len(p.Names); {
		entity, err := client.New(addresses[len(n.entities)%len(addresses)])
		if err != nil {
			return nil, err
		}
		entity.Key, entity.Domain, entity.Invite = signing.NewKey(), node.Domain, node.Invite
		n.entities = append(n.entities, entity)
	}
	discovery, err := n.entities[0].Discovery(ctx)
	if err != nil {
		return nil, err
	}
	n.version = discovery.Version
	var made atomic.Int64
	defer every(func() { progress("building: %d of %d beacons", made.Load(), len(p.Names)) })()
	return n, n.makeAll(ctx, &made)
}

// makeAll makes each beacon after its elders, and after its entity's first. Those come earlier, so a builder has them.
func (n *network) makeAll(ctx context.Context, made *atomic.Int64) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	elders, done := n.elders(), make([]chan struct{}, len(n.Names))
	for i := range done {
		done[i] = make(chan struct{})
	}
	_, _ = load.Calls{Workers: min(builders, len(done)), Count: len(done)}.Repeat(ctx, func(_, beacon int) error {
		defer close(done[beacon])
		if first := beacon - beacon%n.share; first != beacon {
			elders[beacon] = append(elders[beacon], first)
		}
		for _, elder := range elders[beacon] {
			select {
			case <-done[elder]:
			case <-ctx.Done():
			}
		}
		if err := n.makeOne(ctx, beacon); err != nil {
			fail(fmt.Errorf("cannot make the beacon %.64q: %w", n.Names[beacon], err))
		}
		made.Add(1)
		return nil
	})
	return context.Cause(ctx)
}

func (n *network) makeOne(ctx context.Context, beacon int) (err error) {
	if entity := n.entities[beacon/n.share]; beacon%n.share == 0 {
		_, err = entity.Acquire(ctx, protocol.EntityDeclaration{Handle: n.name(beacon)}, n.declaration(beacon))
	} else {
		_, err = entity.AddBeacon(ctx, n.declaration(beacon), "", "")
	}
	return err
}

// dial opens a socket for an entity. It calls drained whenever it has read all that had arrived.
func (n *network) dial(ctx context.Context, entity int, drained func()) (*load.Socket, error) {
	c := n.entities[entity]
	socket, err := load.DialSocket(ctx, c.URL().String()+"/v1/ws", http.Header{"Authorization": {"Bearer " + c.APIKey()}}, drained)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = socket.Close() })
	}
	return socket, err
}

func (n *network) suspend(ctx context.Context, beacon int) error {
	operator, err := client.New(n.node.URL)
	if err != nil {
		return err
	}
	operator.SetAPIKey(n.node.AdminToken)
	if err := operator.Do(ctx, http.MethodPost, "/admin/beacons/"+n.name(beacon)+"/suspend", protocol.Reasoned{Reason: new("a lab scenario")}, nil); err != nil {
		return fmt.Errorf("cannot suspend %.64q: %w", n.Names[beacon], err)
	}
	return nil
}

// every calls show a few times a second, until the function that it returns has been called.
func every(show func()) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ticks:
				show()
			case <-stopping:
				return
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}
