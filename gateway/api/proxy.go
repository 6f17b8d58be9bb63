package api

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose forwarding headers are believed.
type Proxies []netip.Prefix

func (p Proxies) trust(ip netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(ip) })
}

// origin returns where a request came from. Each proxy appends the address that it heard from, so that is the last in
// X-Forwarded-For that is not a trusted proxy's; whatever comes before is the caller's own word.
func (p Proxies) origin(r *http.Request) address {
	ip := parseAddress(r.RemoteAddr)
	if !p.trust(ip) {
		return addressOf(ip)
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header["X-Forwarded-For"], ","), ",")) {
		forwarded := parseAddress(strings.TrimSpace(hop))
		if !forwarded.IsValid() {
			break
		}
		if ip = forwarded; !p.trust(ip) {
			break
		}
	}
	from := addressOf(ip)
	from.proxied = true
	return from
}

// parseAddress reads an IP address with or without a port.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap().WithZone("")
	}
	ip, _ := netip.ParseAddr(text)
	return ip.Unmap().WithZone("")
}

// secure reports whether the caller's own connection has TLS.
func (c *call) secure() bool {
	if scheme := c.Header.Get("X-Forwarded-Proto"); c.address.proxied && scheme != "" {
		return strings.EqualFold(scheme, "https")
	}
	return c.TLS != nil
}
