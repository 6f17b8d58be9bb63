package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/actors/upkeep"
	"beacon/gateway/api"
	"beacon/gateway/edge"
	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// drainTime is how long a stopping node waits for its callers.
const drainTime = 5 * time.Second

// node is the parts of a running `beacon serve`, in the order that they are made.
type node struct {
	*serveCommand
	limits       *protocol.Limits
	address      *net.TCPAddr
	secure       *tls.Config // nil without TLS
	front, local net.Listener
	sites        []site
	data         *folder.Folder

	db       *store.Store
	actors   *core.Core
	upkeep   *upkeep.Upkeep
	edge     *edge.Edge
	gateways []edge.Neighbour // one for each site
	api      *api.Server
}

// run wires the node together, and runs it until ctx ends or its store fails.
func (n *node) run(ctx context.Context) (err error) {
	system.Tune()
	if err := n.openStore(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.db.Close()) }()
	if err := n.data.EnsureToken(); err != nil {
		return err
	}
	withdraw, err := n.data.Announce("http://" + localAddress(n.local))
	if err != nil {
		return err
	}
	defer withdraw()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := n.wireCore(); err != nil {
		return err
	}
	if err := n.wireGateways(ctx); err != nil {
		return err
	}
	defer n.api.Close()
	if err := n.actors.Start(); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { n.upkeep.Run(ctx) })
	err = n.serve(ctx)
	stop()
	return errors.Join(err, n.drain())
}

func (n *node) openStore() (err error) {
	open := store.Open
	if n.ClusterListen != "" {
		open, err = store.OpenReplica, settleAlone(n.data)
	}
	if err == nil {
		n.db, err = openStore(n.data, open)
	}
	return err
}

func (n *node) wireCore() error {
	counts, err := metrics.New()
	if err != nil {
		return err
	}
	config := core.Config{
		Store: n.db, Storage: n.db, Limits: n.limits, Notary: n.data.Notary(), Metrics: counts,
		MinFree: int64(n.MinFree), DiskFree: func() (int64, error) { return folder.Free(n.data.Path) },
	}
	if config.Cluster, err = n.cluster(n.data, config, n.url(n.front)); err != nil {
		return err
	}
	var logs []upkeep.Log
	for _, neighbour := range n.neighbours() {
		kinds, more := neighbour.core()
		config.Kinds, logs = append(config.Kinds, kinds...), append(logs, more...)
	}
	n.actors = core.New(config)
	n.upkeep = upkeep.New(n.actors, upkeep.Policy{Age: time.Duration(n.Retain), Bytes: int64(n.RetainBytes)}, logs...)
	return nil
}

func (n *node) wireGateways(ctx context.Context) error {
	config := edge.Config{PublicURL: n.PublicURL, AdminToken: n.data.AdminToken, Version: version, Upkeep: n.upkeep}
	for _, proxy := range n.TrustedProxy {
		config.Proxies = append(config.Proxies, proxy.Prefix)
	}
	n.edge = edge.New(n.actors, config)
	pages, err := n.pageConfig(ctx)
	if err != nil {
		return err
	}
	for _, s := range n.sites {
		gateway, err := s.open(ctx, n.edge, s.listener.Addr().(*net.TCPAddr))
		if err != nil {
			return err
		}
		n.gateways = append(n.gateways, gateway)
	}
	n.api = api.New(n.edge, api.Config{
		Profile: n.Profile, Invite: n.Invite, PublicReads: n.PublicReads, Data: n.data.Path, Neighbours: n.gateways, PageConfig: pages,
	})
	return nil
}

// serve answers until ctx ends, the core stops or a listener breaks.
func (n *node) serve(ctx context.Context) error {
	broken := make(chan error, len(n.sites)+2)
	failed := func(err error) { broken <- err }
	n.edge.Serve(n.front, n.secure, n.api, failed)
	if n.secure != nil {
		n.edge.Serve(n.local, nil, n.api, failed)
	}
	for i, s := range n.sites {
		n.edge.Serve(s.listener, n.secure, n.gateways[i], failed)
	}
	n.greet(n.front, n.sites, n.data)
	if n.actors.Full() {
		slog.Warn("the disk has less free space than --min-free, so the node takes no writes until it has more", "free", size(n.actors.Free()), "min_free", n.MinFree)
	}
	select {
	case err := <-broken:
		return err
	case <-n.actors.Stopped():
	case <-ctx.Done():
	}
	return nil
}

// drain hands over the leadership, answers what was admitted, and stops the core.
func (n *node) drain() error {
	if n.actors.Cluster != nil {
		n.actors.Cluster.Leave()
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	n.edge.Shutdown(ctx)
	return n.actors.Close()
}

// localAddress is where this machine reaches a listener.
func localAddress(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// url is an address at which the node can be tried.
func (c *serveCommand) url(listener net.Listener) string {
	if c.TLSCert != "" {
		return cmp.Or(c.PublicURL, "https://"+localAddress(listener))
	}
	return "http://" + localAddress(listener)
}
