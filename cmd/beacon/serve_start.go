package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"beacon/gateway/edge"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// check reads what the flags name, and changes nothing.
func (n *node) check() (err error) {
	if n.limits, err = protocol.NewLimits(n.Profile, n.Limit...); err != nil {
		return misuse{err}
	}
	if n.address, err = resolve("listen", n.Listen); err != nil {
		return err
	}
	if n.Profile == protocol.Swarm && n.Invite == "" && (!n.address.IP.IsLoopback() || n.PublicURL != "" || len(n.TrustedProxy) > 0) {
		return misuse{errors.New("--profile swarm has no rate limits, so off loopback or with --public-url or --trusted-proxy it needs --invite TOKEN")}
	}
	if n.TLSCert+n.TLSKey != "" {
		if n.secure, err = edge.TLS(n.TLSCert, n.TLSKey); err != nil {
			return err
		}
	}
	if n.data, err = folder.Load(n.Data); errors.Is(err, folder.ErrAbsent) {
		return nil
	}
	return err
}

// claim takes the ports before it makes the folder, so that a start that fails fixes no domain. After an error the
// process ends, which frees them.
func (n *node) claim() error {
	domain, err := n.domain(n.data, n.address)
	if err != nil {
		return err
	}
	if n.front, err = listen("listen", n.address); err != nil {
		return err
	}
	// A certificate is for the node's public name, so with TLS `beacon admin` gets a loopback port of its own.
	if n.local = n.front; n.secure != nil {
		if n.local, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	if n.sites, err = n.listenForNeighbours(); err != nil {
		return err
	}
	key, err := n.prepare(n.data)
	if err != nil || n.data != nil {
		return err
	}
	if n.data, err = folder.Create(n.Data, domain, key); err != nil {
		return fmt.Errorf("cannot make the data folder: %w", err)
	}
	return nil
}

// domain returns the domain of a folder, which is nil if it is yet to be made.
func (c *serveCommand) domain(data *folder.Folder, address *net.TCPAddr) (signing.Domain, error) {
	public, _ := url.Parse(c.PublicURL)
	wanted := signing.Domain(cmp.Or(c.Domain, public.Hostname()))
	switch {
	case data == nil && wanted == "" && !address.IP.IsLoopback():
		return "", errors.New("a new node off loopback needs --public-url or --domain: the domain begins every signed string, and cannot change later")
	case data == nil:
		return cmp.Or(wanted, "localhost"), nil
	case wanted != "" && wanted != data.Domain && (c.Domain != "" || data.Domain == "localhost"):
		return "", fmt.Errorf("%s was made for the domain %s, and its signatures depend on that; use a new --data folder for %s, or pass --domain %[2]s",
			c.Data, data.Domain, wanted)
	}
	return data.Domain, nil
}

func listen(flag string, address *net.TCPAddr) (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", address)
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another with --%s", address, failure.Err, flag)
	}
	return listener, err
}

func resolve(flag, text string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, misuse{fmt.Errorf("--%s is HOST:PORT: %w", flag, err)}
	}
	return address, nil
}
