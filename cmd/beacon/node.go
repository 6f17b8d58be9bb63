package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"time"

	"beacon/actors/core"
	"beacon/gateway/api"
	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// drainTime is how long a stopping node waits for its callers.
const drainTime = 5 * time.Second

// runNode wires a node together, and runs it until ctx ends or its store fails.
func (c *serveCommand) runNode(ctx context.Context, data *folder.Folder, limits *protocol.Limits, listener net.Listener) (err error) {
	if os.Getenv("GOMAXPROCS") == "" {
		// A thread that waits for the disk keeps its share of the scheduler for a while.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	db, err := store.Open(data.StoreDir())
	if errors.Is(err, store.ErrInUse) {
		return fmt.Errorf("the data folder %s is in use by another node; stop that one, or choose another with --data", c.Data)
	}
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", data.StoreDir(), err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	counts, err := metrics.New()
	if err = errors.Join(err, data.EnsureToken()); err != nil {
		return err
	}
	url := localURL(listener.Addr().(*net.TCPAddr))
	withdraw, err := data.Announce(url)
	if err != nil {
		return err
	}
	defer withdraw()

	actors := core.New(core.Config{Store: db, Storage: db, Limits: limits, Notary: signing.NewNotary(data.Domain, data.Key), Metrics: counts})
	gateway := api.New(actors, api.Config{
		PublicURL: c.PublicURL, Profile: c.Profile, Invite: c.Invite, PublicReads: c.PublicReads, AdminToken: data.AdminToken, Version: version,
	})
	actors.Start()
	served := make(chan error, 1)
	go func() { served <- gateway.Serve(listener) }()
	c.greet(listener.Addr().String(), url, data)

	select {
	case <-ctx.Done():
	case <-actors.Stopped():
	case err = <-served:
	}
	drain, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	gateway.Shutdown(drain)
	return errors.Join(err, actors.Close())
}

// localURL is where this machine reaches a listener.
func localURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return "http://" + address.String()
}

func (c *serveCommand) greet(address, url string, data *folder.Folder) {
	flags, invite := "", ""
	if url != defaultURL {
		flags = " --url " + url
	}
	if c.Invite != "" {
		invite = " --invite TOKEN"
	}
	fmt.Printf(`Beacon %s is listening on http://%s (domain %s, profile %s, data %s)

Try, in another terminal:
  %[6]s acquire alice%[7]s%[8]s
  %[6]s acquire bob%[7]s%[8]s
  %[6]s pulse alice --to bob --kind hello '{"text":"hi"}'%[7]s
  %[6]s tail bob --since 0%[7]s
`, version, address, data.Domain, c.Profile, inert(c.Data), self(), flags, invite)
}
