// Package client is Beacon's Go client. It signs pulses and gives them idempotency keys, retries only what is safe to
// repeat, and resumes streams from their cursor. Given several of a cluster's addresses, it moves to the next when its
// node fails, and sends its API key to none that shows another server key.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Client talks to one node or cluster as one entity. Set its fields before its first call; then goroutines may share it.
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
	// Pin is the server key that each of several addresses must show. If it is empty, the first to answer sets it.
	Pin string
	// Refused, if set, hears once of each address that shows another.
	Refused func(error)
	HTTP    *http.Client

	addresses []*address
	current   atomic.Int64 // the index of the one in use
	checks    singleflight.Group
	discovery atomic.Pointer[protocol.Discovery]

	mu     sync.Mutex
	apiKey string
	ids    map[string]string // of beacons, by ref
}

// New returns a client for the node at a URL, or for a cluster's nodes at several with commas between them.
func New(nodeURLs string) (*Client, error) {
	addresses, err := parseAddresses(nodeURLs)
	if err != nil {
		return nil, err
	}
	return &Client{addresses: addresses, ids: map[string]string{}, HTTP: shared}, nil
}

// shared follows no redirect: a signed request is for the node that was named.
var shared = &http.Client{
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute,
		TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: time.Minute,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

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

// Do makes one call, with body and reply as JSON unless they are nil. A refusal is a *protocol.Error. If the node is
// away, a query goes on to the other addresses, and any other call does so only if it was not sent.
func (c *Client) Do(ctx context.Context, method, path string, body, reply any) error {
	again := unsent
	if method == http.MethodGet {
		again = IsAway
	}
	return c.persist(ctx, again, func() error { return c.once(ctx, method, path, body, reply) })
}

func (c *Client) once(ctx context.Context, method, path string, body, reply any) error {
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
	return c.decode(response, reply)
}

func (c *Client) decode(response *http.Response, reply any) error {
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || reply == nil {
		return err
	}
	if err := json.Unmarshal(text, reply); err != nil {
		return fmt.Errorf("%s does not answer as a Beacon node: %w", c.URL(), err)
	}
	return nil
}

// Get is Do for a query.
func Get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	reply := new(T)
	return reply, c.Do(ctx, http.MethodGet, path, nil, reply)
}

// Download returns the body of a query, for the caller to read and close.
func (c *Client) Download(ctx context.Context, path string) (body io.ReadCloser, err error) {
	err = c.persist(ctx, IsAway, func() error {
		response, err := c.open(ctx, http.MethodGet, path, nil)
		if err == nil {
			body = response.Body
		}
		return err
	})
	return body, err
}

// open returns a successful response.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (response *http.Response, err error) {
	err = c.authorized(ctx, func(a *address, key string) error {
		response, err = c.request(ctx, a, method, path, body, key)
		return err
	})
	return response, err
}

// authorized gives try an address and the API key, and renews the key once if that is what it takes.
func (c *Client) authorized(ctx context.Context, try func(a *address, key string) error) error {
	for renewed := false; ; renewed = true {
		a, err := c.pick(ctx)
		if err != nil {
			return err
		}
		key := c.APIKey()
		err = c.blame(ctx, a, try(a, key))
		if renewed || c.Renew == nil || protocol.CodeOf(err) != protocol.Unauthorized {
			return err
		}
		if key, err = c.Renew(ctx, key); err != nil {
			return err
		}
		c.SetAPIKey(key)
	}
}

func (c *Client) request(ctx context.Context, a *address, method, path string, body []byte, key string) (*http.Response, error) {
	watched, stop := c.watch(ctx, a)
	request, err := http.NewRequestWithContext(watched, method, a.String()+path, bytes.NewReader(body))
	if err != nil {
		stop()
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.HTTP.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		stop()
		return nil, unreachable(a, failure.Err)
	}
	response.Body = &answer{response.Body, stop, func(err error) error {
		return c.blame(ctx, a, awayError{error: fmt.Errorf("the answer from %s broke off: %w", a, err)})
	}}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, refusal(a, response)
	}
	return response, nil
}

// answer is a response's body. Its node is watched until it is closed, and blamed if it breaks off.
type answer struct {
	io.ReadCloser
	unwatch func()
	broke   func(error) error
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = a.broke(err)
	}
	return n, err
}

func (a *answer) Close() error {
	defer a.unwatch()
	return a.ReadCloser.Close()
}

func refusal(a *address, response *http.Response) error {
	defer response.Body.Close()
	var body struct {
		Error *protocol.Error `json:"error"`
	}
	if json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &body) == nil && body.Error != nil {
		return body.Error
	}
	err := fmt.Errorf("%s answered %s, and not as a Beacon node", a, response.Status)
	if response.StatusCode >= http.StatusInternalServerError { // a proxy whose node is away
		return awayError{error: err}
	}
	return err
}

// maxAttempts bounds the retries of a call whose node is away or unavailable, to about a minute. With several
// addresses the pauses are shorter, and there are more of them.
const maxAttempts = 20

// pause waits before another attempt, and returns an error if there should be none. A refusal that says when to come
// back is waited out, if that is before ctx's deadline; any other is final.
func (c *Client) pause(ctx context.Context, cause error, attempt int) error {
	wait, attempts := min(50*time.Millisecond<<min(attempt, 7), 4*time.Second), maxAttempts
	if c.several() && IsAway(cause) {
		wait, attempts = min(wait, time.Second), 3*maxAttempts
	} else if refusal, ok := errors.AsType[*protocol.Error](cause); ok {
		if wait = time.Duration(refusal.Detail.RetryAfter) * time.Second; wait == 0 {
			return cause
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if deadline, limited := ctx.Deadline(); attempt >= attempts || limited && time.Until(deadline) < wait {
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
