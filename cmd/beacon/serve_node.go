package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"os"
	"runtime"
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
)

// drainTime is how long a stopping node waits for its callers.
const drainTime = 5 * time.Second

// runNode wires a node together, and runs it until ctx ends or its store fails.
func (c *serveCommand) runNode(ctx context.Context, data *folder.Folder, limits *protocol.Limits, listener net.Listener, sites []site, secure *tls.Config) (err error) {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread that waits for the disk keeps its share of the scheduler for a while.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	open := store.Open
	if c.ClusterListen != "" {
		open = store.OpenReplica
		if err := settleAlone(data); err != nil {
			return err
		}
	}
	db, err := openStore(data, open)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	counts, err := metrics.New()
	if err = errors.Join(err, data.EnsureToken()); err != nil {
		return err
	}
	// A certificate is for the node's public name, so with TLS `beacon admin` gets a loopback port of its own.
	local := listener
	if secure != nil {
		if local, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	withdraw, err := data.Announce("http://" + localAddress(local))
	if err != nil {
		return err
	}
	defer withdraw()

	config := core.Config{
		Store: db, Storage: db, Limits: limits, Notary: data.Notary(), Metrics: counts,
		MinFree: int64(c.MinFree), DiskFree: func() (int64, error) { return folder.Free(data.Path) },
	}
	if config.Cluster, err = c.cluster(data, config, c.url(listener)); err != nil {
		return err
	}
	var logs []upkeep.Log
	for _, n := range c.neighbours() {
		kinds, more := n.core()
		config.Kinds, logs = append(config.Kinds, kinds...), append(logs, more...)
	}
	actors := core.New(config)
	keeper := upkeep.New(actors, upkeep.Policy{Age: time.Duration(c.Retain), Bytes: int64(c.RetainBytes)}, logs...)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	shared := edge.New(actors, c.edgeConfig(data, keeper))
	beacon := api.Config{Profile: c.Profile, Invite: c.Invite, PublicReads: c.PublicReads, Data: data.Path}
	if beacon.PageConfig, err = c.pageConfig(ctx); err != nil {
		return err
	}
	for _, s := range sites {
		gateway, err := s.open(ctx, shared, s.listener.Addr().(*net.TCPAddr))
		if err != nil {
			return err
		}
		beacon.Neighbours = append(beacon.Neighbours, gateway)
	}
	gateway := api.New(shared, beacon)
	defer gateway.Close()

	if err := actors.Start(); err != nil {
		return err
	}
	var background sync.WaitGroup
	background.Go(func() { keeper.Run(ctx) })
	broken := make(chan error, len(sites)+2)
	failed := func(err error) { broken <- err }
	shared.Serve(listener, secure, gateway, failed)
	if secure != nil {
		shared.Serve(local, nil, gateway, failed)
	}
	for i, s := range sites {
		shared.Serve(s.listener, secure, beacon.Neighbours[i], failed)
	}
	c.greet(listener, sites, data)
	if actors.Full() {
		slog.Warn("the disk has less free space than --min-free, so the node takes no writes until it has more", "free", size(actors.Free()), "min_free", c.MinFree)
	}

	select {
	case <-ctx.Done():
	case <-actors.Stopped():
	case err = <-broken:
	}
	if stop(); actors.Cluster != nil {
		actors.Cluster.Leave()
	}
	drain, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	shared.Shutdown(drain)
	err = errors.Join(err, actors.Close())
	background.Wait()
	return err
}

func (c *serveCommand) edgeConfig(data *folder.Folder, keeper *upkeep.Upkeep) edge.Config {
	config := edge.Config{PublicURL: c.PublicURL, AdminToken: data.AdminToken, Version: version, Upkeep: keeper}
	for _, proxy := range c.TrustedProxy {
		config.Proxies = append(config.Proxies, proxy.Prefix)
	}
	return config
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
