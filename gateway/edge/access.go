package edge

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"beacon/runtime/protocol"
)

// Bearer returns a request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// SameSecret compares in constant time. An empty secret matches nothing.
func SameSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// Foreign says what shows that a request came through a proxy or by a rebound name, or returns "". A listener that is
// open because it is on loopback must refuse those, and judge the Origin too.
func Foreign(r *http.Request) string {
	switch {
	case Forwarded(r):
		return "a forwarding header"
	case !IsLoopback(r.Host):
		return "a foreign Host"
	}
	return ""
}

// IsLoopback takes a host with or without a port.
func IsLoopback(host string) bool { return protocol.IsLoopback((&url.URL{Host: host}).Hostname()) }
