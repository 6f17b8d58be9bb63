// Package client is Beacon's Go client. It signs pulses and gives them idempotency keys, retries only what is safe to
// repeat, and resumes streams from their cursor.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Client talks to one node as one entity. Set its fields before its first call; then goroutines may share it.
type Client struct {
	// Key is the entity's private key. Without it the client can read, and send unsigned pulses.
	Key *signing.Key
	// Domain must be stated unless the node's is the host in the URL, or that host is loopback.
	Domain signing.Domain
	Invite string
	// Renew, if set, supplies an API key in place of one that the node refuses, as it does after a restore. Call
	// Login in it, unless another process with the same key already has: each login ends the other's streams.
	Renew func(ctx context.Context, stale string) (string, error)
	// Waiting, if set, hears of each pause before a retry.
	Waiting func(cause error, pause time.Duration)
	HTTP    *http.Client

	base *url.URL

	mu        sync.Mutex
	apiKey    string
	discovery *protocol.Discovery
	ids       map[string]string // of beacons, by ref
}

// New returns a client for the node at a URL.
func New(nodeURL string) (*Client, error) {
	if !strings.Contains(nodeURL, "://") {
		nodeURL = "http://" + nodeURL
	}
	base, err := url.Parse(strings.TrimRight(nodeURL, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", nodeURL)
	}
	return &Client{base: base, ids: map[string]string{}, HTTP: shared}, nil
}

// shared follows no redirect: a signed request is for the node that was named.
var shared = &http.Client{
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute,
		TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: time.Minute,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// URL is the node's address.
func (c *Client) URL() *url.URL { return c.base }

// APIKey returns the key in use.
func (c *Client) APIKey() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.apiKey
}

// SetAPIKey sets the bearer of later calls.
func (c *Client) SetAPIKey(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apiKey = key
}

// Do makes one call, with body and reply as JSON unless they are nil. A refusal is a *protocol.Error.
func (c *Client) Do(ctx context.Context, method, path string, body, reply any) error {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return err
		}
	}
	response, err := c.open(ctx, method, path, encoded)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || reply == nil {
		return err
	}
	if err := json.Unmarshal(text, reply); err != nil {
		return fmt.Errorf("%s does not answer as a Beacon node: %w", c.base, err)
	}
	return nil
}

// Get is Do for a query.
func Get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	reply := new(T)
	return reply, c.Do(ctx, http.MethodGet, path, nil, reply)
}

// Download returns the body of a query, for the caller to read and close.
func (c *Client) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	response, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// open returns a successful response, and renews the API key once if that is what it takes.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	key := c.APIKey()
	response, err := c.request(ctx, method, path, body, key)
	if c.renewed(ctx, key, &err) {
		return c.request(ctx, method, path, body, c.APIKey())
	}
	return response, err
}

// renewed reports whether *err refused a stale key, and there is now a new one.
func (c *Client) renewed(ctx context.Context, stale string, err *error) bool {
	if c.Renew == nil || protocol.CodeOf(*err) != protocol.Unauthorized {
		return false
	}
	var fresh string
	if fresh, *err = c.Renew(ctx, stale); *err == nil {
		c.SetAPIKey(fresh)
	}
	return *err == nil
}

func (c *Client) request(ctx context.Context, method, path string, body []byte, key string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.HTTP.Do(request)
	if unreachable, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach a node at %s: %w", c.base, unreachable.Err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, c.refusal(response)
	}
	return response, nil
}

func (c *Client) refusal(response *http.Response) error {
	defer response.Body.Close()
	var body struct {
		Error *protocol.Error `json:"error"`
	}
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &body) != nil || body.Error == nil {
		return fmt.Errorf("%s answered %s, and not as a Beacon node", c.base, response.Status)
	}
	return body.Error
}

// maxAttempts bounds the retries of a call whose node is away or unavailable, to about a minute.
const maxAttempts = 20

// pause waits before another attempt, and returns an error if there should be none. A refusal that says when to come
// back is waited out; any other is final.
func (c *Client) pause(ctx context.Context, cause error, attempt int) error {
	wait := min(50*time.Millisecond<<min(attempt, 7), 4*time.Second)
	if refusal, ok := errors.AsType[*protocol.Error](cause); ok {
		if wait = time.Duration(refusal.Detail.RetryAfter) * time.Second; wait == 0 {
			return cause
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if attempt >= maxAttempts {
		return cause
	}
	if c.Waiting != nil {
		c.Waiting(cause, wait)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
