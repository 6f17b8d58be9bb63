package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/actors/upkeep"
	"beacon/gateway/api"
	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
)

// drainTime is how long a stopping node waits for its callers.
const drainTime = 5 * time.Second

// openStore refuses a disk so full that Badger would die of opening it.
func openStore(data *folder.Folder) (*store.Store, error) {
	if free, err := folder.Free(data.Path); err == nil && free < core.Floor {
		return nil, fmt.Errorf("the disk of %s has %s free, and opening the data needs %s", data.Path, size(free), size(core.Floor))
	}
	db, err := store.Open(data.StoreDir())
	if errors.Is(err, store.ErrInUse) {
		return nil, fmt.Errorf("the data folder %s is in use by a running node; stop that, or choose another with --data", data.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", data.StoreDir(), err)
	}
	return db, nil
}

// runNode wires a node together, and runs it until ctx ends or its store fails.
func (c *serveCommand) runNode(ctx context.Context, data *folder.Folder, limits *protocol.Limits, listener net.Listener, secure *tls.Config) (err error) {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread that waits for the disk keeps its share of the scheduler for a while.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	db, err := openStore(data)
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

	actors := core.New(core.Config{
		Store: db, Storage: db, Limits: limits, Notary: data.Notary(), Metrics: counts,
		MinFree: int64(c.MinFree), DiskFree: func() (int64, error) { return folder.Free(data.Path) },
	})
	keeper := upkeep.New(actors, upkeep.Policy{Age: time.Duration(c.Retain), Bytes: int64(c.RetainBytes)})
	gateway := api.New(actors, c.gatewayConfig(data, keeper))
	actors.Start()
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { keeper.Run(ctx) })
	served := make(chan error, 2)
	go func() { served <- gateway.Serve(listener, secure) }()
	if secure != nil {
		go func() { served <- gateway.Serve(local, nil) }()
	}
	c.greet(listener, data)
	if actors.Full() {
		slog.Warn("the disk has less free space than --min-free, so the node takes no writes until it has more", "free", size(actors.Free()), "min_free", c.MinFree)
	}

	select {
	case <-ctx.Done():
	case <-actors.Stopped():
	case err = <-served:
	}
	stop()
	drain, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	gateway.Shutdown(drain)
	err = errors.Join(err, actors.Close())
	background.Wait()
	return err
}

func (c *serveCommand) gatewayConfig(data *folder.Folder, keeper *upkeep.Upkeep) api.Config {
	config := api.Config{
		PublicURL: c.PublicURL, Profile: c.Profile, Invite: c.Invite, PublicReads: c.PublicReads,
		AdminToken: data.AdminToken, Version: version, Data: data.Path, Upkeep: keeper,
	}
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

func (c *serveCommand) greet(listener net.Listener, data *folder.Folder) {
	scheme, flags, invite := "http://", "", ""
	url := scheme + localAddress(listener)
	if c.TLSCert != "" {
		scheme, url = "https://", cmp.Or(c.PublicURL, "https://"+localAddress(listener))
	}
	if c.LogFormat == "json" {
		slog.Info("listening", "url", scheme+listener.Addr().String(), "version", version, "domain", data.Domain, "profile", c.Profile, "data", c.Data)
		return
	}
	if url != defaultURL {
		flags = " --url " + url
	}
	if c.Invite != "" {
		invite = " --invite TOKEN"
	}
	fmt.Printf(`Beacon %s is listening on %s (domain %s, profile %s, data %s)

Try, in another terminal:
  %[6]s acquire alice%[7]s%[8]s
  %[6]s acquire bob%[7]s%[8]s
  %[6]s pulse alice --to bob --kind hello '{"text":"hi"}'%[7]s
  %[6]s tail bob --since 0%[7]s
`, version, scheme+listener.Addr().String(), data.Domain, c.Profile, inert(c.Data), self(), flags, invite)
}
