// Package online owns every request that --hits-online makes: address ranges, key directories and reverse DNS. A
// stranger chooses the URL of a key directory, so each connection goes to a public address or to none.
package online

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"beacon/runtime/hits"
)

// Config is what the operator chose.
type Config struct {
	Allow     hits.Ranges    // networks that count as public
	Resolver  netip.AddrPort // the machine's, if invalid
	UserAgent string
}

const maxRedirects = 5

// Client is safe for concurrent use.
type Client struct {
	Config
	http        *http.Client
	resolver    *net.Resolver
	directories *cache[hits.Directory]
	names       *cache[[]hits.Name]
}

// New returns a client. It sends nothing until it is asked.
func New(config Config) *Client {
	c := &Client{Config: config, resolver: net.DefaultResolver, directories: newCache[hits.Directory](256), names: newCache[[]hits.Name](50_000)}
	if config.Resolver.IsValid() {
		c.resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, config.Resolver.String())
		}}
	}
	// The transport has no proxy, which would resolve names where Control cannot see.
	dialer := &net.Dialer{Resolver: c.resolver, Control: c.guard}
	c.http = &http.Client{
		Transport:     &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10, TLSHandshakeTimeout: lookupTime},
		CheckRedirect: checkRedirect,
	}
	return c
}

// guard sees the address that is about to be dialled, so neither a redirect nor a name that changes gets past it.
func (c *Client) guard(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if ip := to.Addr().Unmap(); err == nil && !hits.IsPublic(ip) && !c.Allow.Contains(ip) {
		return fmt.Errorf("%s is not a public address, and --hits-allow does not name it", ip)
	}
	return err
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("a redirect leaves HTTPS")
	}
	return nil
}

func (c *Client) fetch(ctx context.Context, url string, most int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", c.UserAgent)
	request.Header.Set("Accept", "application/http-message-signatures-directory+json, application/json, */*")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, most+1))
	if int64(len(body)) > most {
		return nil, fmt.Errorf("more than %d bytes", most)
	}
	return body, err
}

const (
	listBytes = 32 << 20
	listTime  = time.Minute
)

// Ranges fetches all of a provider's lists, or fails: with one missing, its own crawlers would look spoofed.
func (c *Client) Ranges(ctx context.Context, p *hits.Provider) (all []netip.Prefix, _ error) {
	for _, url := range p.Lists {
		ctx, cancel := context.WithTimeout(ctx, listTime)
		text, err := c.fetch(ctx, url, listBytes)
		cancel()
		var networks []netip.Prefix
		if err == nil {
			networks, err = hits.ParseRanges(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", url, err)
		}
		all = append(all, networks...)
	}
	return all, nil
}
