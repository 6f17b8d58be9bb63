package hits

import (
	"crypto/rand"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

var siteName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,254}$`)

// SiteOf returns the name that a host is counted under: in lower case, without a scheme, path, port or leading www.
func SiteOf(host string) (site string, ok bool) {
	site = strings.ToLower(strings.TrimSpace(host))
	site, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(site, "https://"), "http://"), "/")
	if name, _, err := net.SplitHostPort(site); err == nil {
		site = name
	}
	if address, err := netip.ParseAddr(strings.Trim(site, "[]")); err == nil {
		return address.WithZone("").String(), true
	}
	site, err := idna.ToASCII(strings.TrimSuffix(strings.TrimPrefix(site, "www."), "."))
	return strings.Clone(site), err == nil && siteName.MatchString(site) // an actor may keep it, and host is part of a body
}

// WrongHost refuses a host that a key may not report on.
const WrongHost protocol.Code = "host_not_allowed"

// Key is what the node knows of a site key, which is never the key itself.
type Key struct {
	ID        string        `json:"id"`
	Hosts     []string      `json:"hosts"`
	Pulses    bool          `json:"pulses"`
	CreatedAt protocol.Time `json:"created_at"`
	RevokedAt protocol.Time `json:"revoked_at,omitzero"`
}

// Covers reports whether the key may report on a site.
func (k *Key) Covers(site string) bool {
	return slices.ContainsFunc(k.Hosts, func(pattern string) bool {
		suffix, wild := strings.CutPrefix(pattern, "*")
		return pattern == site || wild && strings.HasSuffix("."+site, suffix)
	})
}

// HashKey returns what a key is stored under. Its start is the key's id.
func HashKey(secret string) string { return canon.Hash([]byte(secret)) }

// KeyIDLength is how much of a key's hash makes its id.
const KeyIDLength = 12

// KeyRequest asks for a new key, or for one that sites already have to be accepted.
type KeyRequest struct {
	Hosts  []string `json:"hosts"`
	Pulses bool     `json:"pulses,omitzero"`
	Secret string   `json:"key,omitempty"`
}

// Grant is a key's record, with the key if that is new.
type Grant struct {
	Key
	Secret string `json:"key,omitempty"`
}

// Keys is a node's site keys.
type Keys struct {
	Keys []Key `json:"keys"`
	// Restoring says that unknown keys get 503, since a restore may have lost them.
	Restoring bool `json:"restoring"`
}

var keyText = regexp.MustCompile(`^[!-~]{8,256}$`)

// Grant checks a request, and returns its outcome with the hash to store that under.
func (r KeyRequest) Grant(now protocol.Time) (g Grant, hash string, _ error) {
	if len(r.Hosts) == 0 {
		return g, "", protocol.Invalid("hosts", "must name a host, or * for all")
	}
	for _, host := range r.Hosts {
		name, wild := strings.CutPrefix(strings.TrimSpace(host), "*.")
		pattern, ok := SiteOf(name)
		if wild {
			pattern = "*." + pattern
		}
		if !ok && pattern != "*" {
			return g, "", protocol.BadRequest.Errorf("%.64q is not a host such as example.com or *.example.com", host)
		}
		g.Hosts = append(g.Hosts, pattern)
	}
	if r.Secret == "" {
		g.Secret = "hk_" + rand.Text()
		r.Secret = g.Secret
	}
	if !keyText.MatchString(r.Secret) {
		return g, "", protocol.Invalid("key", "must be 8 to 256 ASCII characters, without spaces")
	}
	hash = HashKey(r.Secret)
	g.ID, g.Hosts, g.Pulses, g.CreatedAt = hash[:KeyIDLength], slices.Compact(slices.Sorted(slices.Values(g.Hosts))), r.Pulses, now
	return g, hash, nil
}
