package edge

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Address is where a caller connects from.
type Address struct {
	Host    string
	Network netip.Prefix // what limits count: the address, or for IPv6 its /64
	Proxied bool         // the request came through a trusted proxy
	Secure  bool         // the caller's own connection has TLS
}

func addressOf(ip netip.Addr) Address {
	network, _ := ip.Prefix(min(64, ip.BitLen()))
	return Address{Host: ip.String(), Network: network}
}

// Proxies are the networks whose forwarding headers are believed.
type Proxies []netip.Prefix

func (p Proxies) trust(ip netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(ip) })
}

// Origin returns where a request came from. Each proxy appends the address that it heard from, so that is the last in
// X-Forwarded-For that is not a trusted proxy's; whatever comes before is the caller's own word.
func (p Proxies) Origin(r *http.Request) Address {
	ip := ParseAddress(r.RemoteAddr)
	if !p.trust(ip) {
		from := addressOf(ip)
		from.Secure = r.TLS != nil
		return from
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header["X-Forwarded-For"], ","), ",")) {
		forwarded := ParseAddress(strings.TrimSpace(hop))
		if !forwarded.IsValid() {
			break
		}
		if ip = forwarded; !p.trust(ip) {
			break
		}
	}
	from, scheme := addressOf(ip), r.Header.Get("X-Forwarded-Proto")
	from.Proxied, from.Secure = true, strings.EqualFold(scheme, "https") || scheme == "" && r.TLS != nil
	return from
}

// watchForProxy says once that a neighbouring machine forwards requests without being trusted. Nothing else would show
// it until all of that proxy's callers were limited as one.
func (e *Edge) watchForProxy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header["X-Forwarded-For"] != nil {
			if ip := ParseAddress(r.RemoteAddr); (ip.IsLoopback() || ip.IsPrivate()) && !e.Proxies.trust(ip) {
				e.strayProxy.Do(func() {
					slog.Warn("X-Forwarded-For is ignored, so these callers share one address's limits and audit entries; "+
						"if this is your proxy, give it to --trusted-proxy", "from", ip.String())
				})
			}
		}
		next.ServeHTTP(w, r)
	})
}

// ParseAddress reads an IP address with or without a port.
func ParseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap().WithZone("")
	}
	ip, _ := netip.ParseAddr(text)
	return ip.Unmap().WithZone("")
}

// Forwarded reports whether a request has a header that a proxy adds, trusted or not.
func Forwarded(r *http.Request) bool {
	for name := range r.Header {
		if strings.Contains(name, "Forwarded") || name == "Via" || strings.HasSuffix(name, "-Ip") {
			return true
		}
	}
	return false
}
