package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	community "beacon/actors/hive"
	"beacon/actors/round"
	"beacon/actors/upkeep"
	"beacon/gateway/edge"
	"beacon/gateway/hive"
	"beacon/gateway/hiveclient"
	"beacon/persistence/hivestore"
	"beacon/persistence/store"
)

type hiveFlags struct {
	Hive          string `env:"BEACON_HIVE" placeholder:"HOST:PORT" help:"Serve a Hive community's Nostr relay here, such as 127.0.0.1:7447. Open to any key on loopback, else to members."`
	HivePublicURL string `env:"BEACON_HIVE_PUBLIC_URL" placeholder:"URL" help:"The address that its clients use, if it is not --hive. Only members then get in."`
	HivePulses    bool   `env:"BEACON_HIVE_PULSES" help:"Copy a members-only community's messages to the public channels hive.<channel>."`
}

func (f *hiveFlags) listen() (name, address string) { return "hive", f.Hive }

func (*hiveFlags) core() ([]round.Kind, []upkeep.Log) {
	return []round.Kind{community.Kind}, []upkeep.Log{{Space: store.HiveLog, Trim: hivestore.Trim}}
}

func (f *hiveFlags) open(_ context.Context, e *edge.Edge, at *net.TCPAddr) (_ edge.Neighbour, err error) {
	config := hive.Config{Open: at.IP.IsLoopback() && e.PublicURL == "" && len(e.Proxies) == 0 && f.HivePublicURL == ""}
	config.Pulses = config.Open || f.HivePulses
	if f.HivePublicURL != "" {
		if config.URL, err = hiveclient.ParseURL(f.HivePublicURL); err != nil {
			return nil, misuse{fmt.Errorf("--hive-public-url: %w", err)}
		}
	}
	if !config.Open {
		slog.Info("the hive is for members only; add each with: beacon admin hive add-member PUBKEY")
	}
	return hive.New(e, config), nil
}
