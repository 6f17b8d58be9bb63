package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"beacon/actors/core"
	"beacon/actors/remoting"
	"beacon/persistence/folder"
	"beacon/persistence/replica"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

type clusterFlags struct {
	ClusterListen       string   `env:"BEACON_CLUSTER_LISTEN" placeholder:"HOST:PORT" help:"Be one node of a cluster, and listen here for the others."`
	ClusterSecrets      string   `env:"BEACON_CLUSTER_SECRETS" placeholder:"DIR" help:"What 'beacon cluster init' made."`
	Peers               []string `env:"BEACON_PEERS" placeholder:"HOST:PORT" help:"Every node's --cluster-listen, this one's included."`
	ClusterAdvertise    string   `env:"BEACON_CLUSTER_ADVERTISE" placeholder:"HOST:PORT" help:"This node's address in --peers, if that is not --cluster-listen."`
	ClusterRemotingPort uint16   `env:"BEACON_CLUSTER_REMOTING_PORT" placeholder:"PORT" help:"The second port, for messages between actors. Default: a free one."`
	ClusterLog          size     `env:"BEACON_CLUSTER_LOG" default:"256MB" help:"Keep this much of the log for a node that is away. One that needs more gets a copy."`

	secrets  folder.Secrets
	listener net.Listener
}

func (f *clusterFlags) validate() (err error) {
	switch {
	case f.ClusterListen == "" && f.ClusterSecrets == "" && len(f.Peers) == 0 && f.ClusterAdvertise == "":
		return nil
	case f.ClusterListen == "" || f.ClusterSecrets == "" || len(f.Peers) == 0:
		return errors.New("a node of a cluster needs --cluster-listen, --cluster-secrets and --peers")
	}
	self := "--cluster-advertise"
	if f.ClusterAdvertise == "" {
		self, f.ClusterAdvertise = "--cluster-listen", f.ClusterListen
	}
	if f.ClusterAdvertise, err = protocol.ParseMember(self, f.ClusterAdvertise); err != nil {
		return plain(err)
	}
	f.Peers = slices.DeleteFunc(f.Peers, func(peer string) bool { return strings.TrimSpace(peer) == "" })
	for i := range f.Peers {
		if f.Peers[i], err = protocol.ParseMember("each of --peers", f.Peers[i]); err != nil {
			return plain(err)
		}
	}
	slices.Sort(f.Peers)
	if f.Peers = slices.Compact(f.Peers); !slices.Contains(f.Peers, f.ClusterAdvertise) {
		return fmt.Errorf("--peers must list this node too, as %s; if the others know it by another address, give that as --cluster-advertise", f.ClusterAdvertise)
	}
	if len(f.Peers) < 3 {
		return errors.New("--peers must list three nodes or more: with fewer, the loss of one stops the cluster")
	}
	return nil
}

// plain leaves out a refusal's code.
func plain(err error) error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

// prepare checks a folder, which is nil if it is yet to be made, and takes the port. It returns the key for a new folder.
func (f *clusterFlags) prepare(data *folder.Folder) (_ *signing.Key, err error) {
	if f.ClusterListen == "" {
		if data != nil && data.Clustered() {
			return nil, fmt.Errorf("%s belongs to a cluster, so start it with its --cluster-listen, --cluster-secrets and --peers; "+
				"to run its data alone instead, delete %s first", data.Path, filepath.Join(data.Path, folder.RaftDir))
		}
		return signing.NewKey(), nil
	}
	if f.secrets, err = folder.LoadSecrets(f.ClusterSecrets); err != nil {
		return nil, err
	}
	if data != nil && data.Key.Public() != f.secrets.Key.Public() {
		return nil, fmt.Errorf("%s has another server key than the secrets in %s; to found a cluster on its data, make the secrets with "+
			"`beacon cluster init --from %[1]s`, and to join one, use an empty --data folder", data.Path, f.ClusterSecrets)
	}
	address, err := resolve("cluster-listen", f.ClusterListen)
	if err != nil {
		return nil, err
	}
	f.listener, err = listen("cluster-listen", address)
	return f.secrets.Key, err
}

// cluster returns the node's part in its cluster, or nil for a lone node.
func (f *clusterFlags) cluster(data *folder.Folder, node core.Config, url string) (*core.Cluster, error) {
	if f.listener == nil {
		return nil, nil
	}
	// The library takes a port by its number, and has to know beforehand how the others will name it.
	own := f.listener.Addr().(*net.TCPAddr).IP
	probe, err := listen("cluster-remoting-port", &net.TCPAddr{IP: own, Port: int(f.ClusterRemotingPort)})
	if err != nil {
		return nil, err
	}
	port := probe.Addr().(*net.TCPAddr).Port
	host, _, _ := net.SplitHostPort(f.ClusterAdvertise)
	actors := remoting.Config{Host: own.String(), Port: port, Address: net.JoinHostPort(host, strconv.Itoa(port)), TLS: f.secrets.Authority.TLS(time.Now)}
	member, err := replica.Open(replica.Config{
		Data: data, Store: node.Store, Notary: node.Notary, Authority: f.secrets.Authority, Format: folder.Format,
		Listener: f.listener, Address: f.ClusterAdvertise, Peers: f.Peers, LogBytes: int64(f.ClusterLog),
		Details: replica.Details{Remoting: actors.Address, URL: url, Version: version},
	})
	if err = cmp.Or(probe.Close(), err); err != nil {
		return nil, err
	}
	actors.Dialer = member.Dialer()
	return &core.Cluster{Replica: member, Remoting: actors}, data.SetToken(f.secrets.AdminToken)
}
