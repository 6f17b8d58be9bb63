// Package remoting owns the way from a follower's gateway to the leader's actors, over Proto.Actor's remote.
//
// That library delivers at most once, and in order only within a connection. So a follower talks to one epoch of one
// leader in a session, whose envelopes are numbered each way. The first that goes missing ends the session: nothing
// sent after it takes effect, and the follower refuses all that it still owed, as when a lone node's epoch ends.
package remoting

import (
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"reflect"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"beacon/actors/round"
	"beacon/runtime/system"
)

// Config says where a node's actors are reached.
type Config struct {
	Host    string // to listen on
	Port    int
	Address string // the same, as the others reach it
	TLS     *tls.Config
	Dialer  *net.Dialer
}

// Node is one node's end. It has an actor system of its own, so no actor that owns state can be addressed from outside.
type Node struct {
	root         *actor.RootContext
	remote       *remote.Remote
	address      string
	desk, uplink *actor.PID
	steps        map[string]reflect.Type
	lanes        atomic.Uint64
}

// The names of the two actors.
const (
	deskName   = "desk"
	uplinkName = "uplink"
)

// Start listens.
func Start(config Config, kinds []round.Kind) (n *Node, err error) {
	actors := system.New()
	n = &Node{root: actors.Root, address: config.Address, steps: map[string]reflect.Type{}}
	for _, kind := range kinds {
		for _, step := range kind.Steps {
			n.steps[nameOf(step)] = reflect.TypeOf(step)
		}
	}
	const window = 4 << 20
	secured, pings := credentials.NewTLS(config.TLS), 10*time.Second
	settings := remote.Configure("["+config.Host+"]", config.Port,
		remote.WithAdvertisedHost(config.Address),
		remote.WithEndpointWriterQueueSize(64), remote.WithEndpointWriterBatchSize(8),
		remote.WithServerOptions(
			grpc.Creds(secured), grpc.MaxRecvMsgSize(math.MaxInt32), // admission bounds what is sent; past 4 MB it would vanish
			grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * pings, Timeout: silence}),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pings / 2}),
		),
		remote.WithDialOptions(
			grpc.WithTransportCredentials(secured), grpc.WithAuthority(config.TLS.ServerName),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pings, Timeout: silence}),
			grpc.WithConnectParams(grpc.ConnectParams{MinConnectTimeout: silence}),
			grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
				return config.Dialer.DialContext(ctx, "tcp", address)
			}),
		))
	settings.MaxRetryCount = 1
	defer func() {
		if cause := recover(); cause != nil { // which is how the library reports a port in use
			n, err = nil, fmt.Errorf("cannot listen on %s: %v", net.JoinHostPort(config.Host, strconv.Itoa(config.Port)), cause)
		}
	}()
	n.remote = remote.NewRemote(actors, settings)
	n.remote.Start()
	restart := actor.WithGuardian(actor.RestartingSupervisorStrategy()) // its sessions then end by their silence
	if n.desk, err = n.root.SpawnNamed(system.Props(func() actor.Actor { return &desk{node: n} }, restart), deskName); err != nil {
		return nil, err
	}
	n.uplink, err = n.root.SpawnNamed(system.Props(func() actor.Actor { return &uplink{node: n} }, restart), uplinkName)
	return n, err
}

// Stop closes the port.
func (n *Node) Stop() { n.remote.Shutdown(false) }
