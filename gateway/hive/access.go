package hive

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"beacon/actors/core"
	community "beacon/actors/hive"
	"beacon/gateway/edge"
	"beacon/persistence/hivestore"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

var errUnproved = nostr.AuthRequired.Errorf("answer the AUTH challenge first")

// checkLocal keeps an open community from a proxy, a rebound name and another site's page, any of which can make a key.
func checkLocal(r *http.Request) error {
	origin := r.Header.Get("Origin")
	_, originHost, _ := strings.Cut(origin, "://")
	if edge.Foreign(r) != "" || origin != "" && !edge.IsLoopback(originHost) {
		return nostr.Restricted.Errorf("an open community serves only this machine, and the request has a forwarding header, " +
			"or a foreign Host or Origin; to serve others, start the node with --hive-public-url and add members")
	}
	return nil
}

// site is where a caller reached the relay.
type site struct {
	host  string // in its request
	local string // the address that it connected to
}

func siteOf(r *http.Request) site {
	local := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return site{protocol.Fold(r.Host), edge.ParseAddress(local.String()).String()}
}

// checkMeant refuses a proof that was made for another relay, which could have passed it on. That relay would write
// the Host header too, so the name must also be one that the node knows as its own.
func (r *Relay) checkMeant(address *url.URL, at site) error {
	name, domain := protocol.Fold(address.Hostname()), string(r.Notary.Domain)
	public, _ := url.Parse(r.PublicURL)
	own := protocol.IsLoopback(name) || name == at.local || name == domain || strings.HasSuffix(name, "."+domain)
	switch {
	case r.config.URL != nil && sameHost(address.Host, r.config.URL.Host):
	case r.config.URL == nil && r.PublicURL != "" && name == public.Hostname():
	case own && sameHost(address.Host, at.host):
	default:
		return nostr.Invalid.Errorf("the proof is for %.100q; if that is this relay, its operator must say so with --hive-public-url", address.Host)
	}
	return nil
}

func sameHost(a, b string) bool {
	bare := func(host string) string { return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80") }
	return strings.EqualFold(bare(a), bare(b))
}

// challenge runs the check of a proof. In a closed community it counts against the caller's address, unless the key
// that it returns is a member's.
func (r *Relay) challenge(from edge.Address, check func() (key string, _ error)) (member bool, _ error) {
	if r.config.Open {
		_, err := check()
		return err == nil, err
	}
	if err := r.Stranger(from); err != nil {
		return false, err
	}
	key, err := check()
	if err != nil {
		return false, err
	}
	if member, err = hivestore.Read(r.Store, func(view hivestore.View) (bool, error) { return r.admits(view, key), nil }); member {
		r.Recognise(from)
	}
	return member, err
}

// identify checks a request's NIP-98 header. An open community need not spend the proof: any key would do as well.
func (c *call) identify() error {
	_, err := c.relay.challenge(c.From, func() (string, error) {
		proof, address, err := nostr.CheckAuthorization(c.Header.Get("Authorization"), c.Method, time.Now())
		if err == nil {
			err = c.checkAddress(address)
		}
		if refusal, is := errors.AsType[*protocol.Error](err); is {
			return "", nostr.AuthRequired.Errorf("%s", refusal.Message)
		}
		c.proof, c.keys = proof, []string{proof.Pubkey}
		return proof.Pubkey, nil
	})
	if err != nil || c.relay.config.Open {
		return err
	}
	spend := community.Spend{Pubkey: c.proof.Pubkey, Sig: c.proof.Sig, CreatedAt: c.proof.CreatedAt}
	return c.relay.Change(c.Context(), community.Change(spend), 0, core.Essential)
}

func (c *call) checkAddress(address *url.URL) error {
	path := strings.TrimSuffix(address.Path, "/")
	if public := c.relay.config.URL; public != nil && sameHost(address.Host, public.Host) {
		path = strings.TrimPrefix(path, public.Path)
	}
	if path != strings.TrimSuffix(c.URL.Path, "/") || address.Query().Encode() != c.URL.Query().Encode() {
		return nostr.Invalid.Errorf("the u tag is not this request's URL, with its query")
	}
	return c.relay.checkMeant(address, siteOf(c.Request))
}
