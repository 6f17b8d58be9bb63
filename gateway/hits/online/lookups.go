package online

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

const (
	lookupTime     = 5 * time.Second
	directoryBytes = 128 << 10
	maxNames       = 8 // of one address, whose owner chooses them
)

// Cached is the hits.Lookups of a request's path. It knows only what has been asked already, and never waits.
type Cached struct{ client *Client }

// Cached returns what the client remembers.
func (c *Client) Cached() Cached { return Cached{c} }

// Directory implements hits.Lookups.
func (c Cached) Directory(url string) (hits.Directory, bool) { return c.client.directories.peek(url) }

// Names implements hits.Lookups.
func (c Cached) Names(address netip.Addr) ([]hits.Name, bool) {
	return c.client.names.peek(address.String())
}

// Asking is the hits.Lookups that waits for the network. Where that fails, the answer is that there is nothing.
type Asking struct {
	ctx    context.Context
	client *Client
	table  *hits.Table
}

// Asking returns look-ups that end with ctx. They follow only the names that a provider in the table claims.
func (c *Client) Asking(ctx context.Context, table *hits.Table) Asking { return Asking{ctx, c, table} }

// Directory implements hits.Lookups.
func (a Asking) Directory(url string) (hits.Directory, bool) {
	return a.client.directories.get(a.ctx, url, func(ctx context.Context) (hits.Directory, bool) {
		text, err := a.client.fetch(ctx, url, directoryBytes)
		if err != nil {
			return nil, false
		}
		keys, err := hits.ParseDirectory(text)
		return keys, err == nil
	}), true
}

// Names implements hits.Lookups.
func (a Asking) Names(address netip.Addr) ([]hits.Name, bool) {
	if !hits.IsPublic(address) && !a.client.Allow.Contains(address) {
		return nil, true // a proxy's, most likely, whose local name says nothing of the crawler
	}
	return a.client.names.get(a.ctx, address.String(), func(ctx context.Context) (names []hits.Name, sure bool) {
		hosts, err := a.client.resolver.LookupAddr(ctx, address.String())
		if err != nil {
			return nil, false
		}
		sure = true
		for _, host := range hosts[:min(len(hosts), maxNames)] {
			name := hits.Name{Host: strings.TrimSuffix(protocol.Fold(host), ".") + ".", Forward: hits.Unverified}
			if slices.ContainsFunc(a.table.Providers, func(p *hits.Provider) bool { return p.Claims(name.Host) }) {
				name.Forward = a.confirm(ctx, name.Host, address)
				sure = sure && name.Forward != hits.Unverified
			}
			names = append(names, name)
		}
		return names, sure
	}), true
}

// confirm asks for the address's own family alone. Of two queries one could fail unseen, and look like a forgery.
func (a Asking) confirm(ctx context.Context, host string, address netip.Addr) hits.State {
	family := "ip6"
	if address.Is4() {
		family = "ip4"
	}
	found, err := a.client.resolver.LookupNetIP(ctx, family, host)
	switch {
	case err != nil:
		return hits.Unverified
	case slices.ContainsFunc(found, func(ip netip.Addr) bool { return ip.Unmap() == address }):
		return hits.Verified
	}
	return hits.Spoofed
}
