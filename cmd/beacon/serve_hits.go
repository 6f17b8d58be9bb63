package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	days "beacon/actors/hits"
	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
	ingest "beacon/gateway/hits"
	"beacon/gateway/hits/online"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

type hitsFlags struct {
	Hits          string    `env:"BEACON_HITS" placeholder:"HOST:PORT" help:"Take sites' reports of AI crawlers here."`
	HitsAddresses string    `env:"BEACON_HITS_ADDRESSES" default:"hash" help:"Store a crawler's address as a keyed hash, raw, or discard it."`
	HitsTable     string    `env:"BEACON_HITS_TABLE" placeholder:"FILE" help:"More providers and agents, in YAML or JSON."`
	HitsRanges    []string  `env:"BEACON_HITS_RANGES" placeholder:"PROVIDER=FILE" help:"Address ranges of a provider."`
	HitsDirectory []string  `env:"BEACON_HITS_DIRECTORY" placeholder:"HOST=FILE" help:"The key directory of a signer."`
	HitsOnline    bool      `env:"BEACON_HITS_ONLINE" help:"Fetch ranges and key directories, and ask reverse DNS."`
	HitsSource    []string  `env:"BEACON_HITS_SOURCE" placeholder:"PROVIDER=URL" help:"Fetch these ranges, and none of the table's."`
	HitsRefresh   span      `env:"BEACON_HITS_REFRESH" default:"6h" help:"How often ranges are fetched."`
	HitsResolver  string    `env:"BEACON_HITS_RESOLVER" placeholder:"IP[:PORT]" help:"The DNS server to ask. Default: the machine's."`
	HitsAllow     []network `env:"BEACON_HITS_ALLOW" placeholder:"RANGE" help:"Let --hits-online reach these addresses, though they are not public."`
}

func (f *hitsFlags) listen() (name, address string) { return "hits", f.Hits }

func (*hitsFlags) core() ([]round.Kind, []upkeep.Log) {
	return days.Kinds, []upkeep.Log{{Space: store.HitsLog, Trim: hitsstore.Trim}}
}

func (f *hitsFlags) open(ctx context.Context, e *edge.Edge, _ *net.TCPAddr) (_ edge.Neighbour, err error) {
	config := ingest.Config{Addresses: protocol.Fold(f.HitsAddresses), Refresh: time.Duration(f.HitsRefresh)}
	if config.Addresses != ingest.Hash && config.Addresses != ingest.Raw && config.Addresses != ingest.Discard {
		return nil, misuse{fmt.Errorf("--hits-addresses is hash, raw or discard, not %q", f.HitsAddresses)}
	}
	if config.Evidence, err = f.evidence(); err != nil {
		return nil, err
	}
	if config.Online, err = f.online(config.Evidence.Table); err != nil {
		return nil, err
	}
	return ingest.New(ctx, e, config), nil
}

func (f *hitsFlags) evidence() (hits.Evidence, error) {
	e := hits.Evidence{Table: hits.NewTable(), Ranges: map[*hits.Provider]hits.Ranges{}, Directories: map[string]hits.Directory{}}
	if f.HitsTable != "" {
		if _, err := parseFile(f.HitsTable, func(text []byte) (*hits.Table, error) { return e.Table, e.Extend(text) }); err != nil {
			return e, fmt.Errorf("--hits-table: %w", err)
		}
	}
	return e, errors.Join(
		eachProvider(e.Table, "--hits-ranges PROVIDER=FILE", f.HitsRanges, func(p *hits.Provider, file string) error {
			networks, err := parseFile(file, hits.ParseRanges)
			e.Ranges[p] = hits.NewRanges(e.Ranges[p], networks)
			return err
		}),
		eachNamed("--hits-directory HOST=FILE", f.HitsDirectory, func(host, file string) error {
			signer, ok := hits.ParseSigner("https://" + strings.TrimPrefix(protocol.Fold(host), "https://"))
			if !ok {
				return fmt.Errorf("%q is not a host such as chatgpt.com", host)
			}
			keys, err := parseFile(file, hits.ParseDirectory)
			e.Directories[signer.Host] = append(e.Directories[signer.Host], keys...)
			return err
		}),
	)
}

// online returns nil for a node that is to ask nobody.
func (f *hitsFlags) online(table *hits.Table) (*online.Client, error) {
	if !f.HitsOnline {
		if len(f.HitsSource)+len(f.HitsAllow) > 0 || f.HitsResolver != "" {
			return nil, misuse{errors.New("--hits-source, --hits-resolver and --hits-allow need --hits-online")}
		}
		return nil, nil
	}
	if f.HitsRefresh == 0 {
		return nil, misuse{errors.New("--hits-refresh cannot be 0")}
	}
	config := online.Config{UserAgent: "beacon/" + version}
	for _, allowed := range f.HitsAllow {
		config.Allow = hits.NewRanges(config.Allow, []netip.Prefix{allowed.Prefix})
	}
	if ip, err := netip.ParseAddr(f.HitsResolver); err == nil {
		config.Resolver = netip.AddrPortFrom(ip, 53)
	} else if config.Resolver, err = netip.ParseAddrPort(f.HitsResolver); err != nil && f.HitsResolver != "" {
		return nil, misuse{fmt.Errorf("--hits-resolver is an IP address, with or without a port, not %q", f.HitsResolver)}
	}
	if len(f.HitsSource) > 0 {
		for _, p := range table.Providers {
			p.Lists = nil
		}
	}
	return online.New(config), eachProvider(table, "--hits-source PROVIDER=URL", f.HitsSource, func(p *hits.Provider, url string) error { return p.AddLists(url) })
}

// eachNamed goes through the values of a flag that takes NAME=VALUE.
func eachNamed(usage string, values []string, use func(name, value string) error) error {
	for _, pair := range values {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return misuse{fmt.Errorf("%s: %q has no =", usage, pair)}
		}
		if err := use(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("%s: %w", usage, err)
		}
	}
	return nil
}

func eachProvider(table *hits.Table, usage string, values []string, use func(*hits.Provider, string) error) error {
	return eachNamed(usage, values, func(name, value string) error {
		if p := table.Provider(name); p != nil {
			return use(p, value)
		}
		var names []string
		for _, p := range table.Providers {
			names = append(names, p.Name)
		}
		return fmt.Errorf("there is no provider %q; --hits-table can add it to %s", name, strings.Join(names, ", "))
	})
}
