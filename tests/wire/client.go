package wire

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
)

// Client makes requests to one node. Goroutines may share it.
type Client struct {
	T      testing.TB
	URL    string
	Domain string
	Invite string // sent with Acquire, unless empty

	serverKey ed25519.PublicKey
	keyID     string
	header    http.Header
	http      *http.Client
}

// Connect reads a node's discovery document, and returns a client without credentials.
func Connect(t testing.TB, url string) *Client {
	t.Helper()
	c := &Client{T: t, URL: url, header: http.Header{}, http: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	t.Cleanup(c.HangUp)
	discovery := c.Get("/.well-known/beacon.json").OK()
	c.Domain, c.keyID = discovery.Str("domain"), discovery.Str("server_key.key_id")
	c.serverKey, _ = base64.RawURLEncoding.DecodeString(discovery.Str("server_key.public_key"))
	return c
}

// HangUp closes the client's idle connections, which is wise after a node's restart.
func (c *Client) HangUp() { c.http.CloseIdleConnections() }

// With returns a client that also sends a header, which may be Host.
func (c *Client) With(name, value string) *Client {
	other := *c
	other.header = c.header.Clone()
	other.header.Set(name, value)
	return &other
}

// At returns a client that sends the same headers to another node of the cluster.
func (c *Client) At(url string) *Client {
	other := *c
	other.URL = url
	return &other
}

// Within returns a client whose Try gives up after a time.
func (c *Client) Within(d time.Duration) *Client {
	other, limited := *c, *c.http
	other.http, limited.Timeout = &limited, d
	return &other
}

// Bearer returns a client that sends an API key or another token.
func (c *Client) Bearer(token string) *Client { return c.With("Authorization", "Bearer "+token) }

// Anonymous returns a client that sends no Authorization.
func (c *Client) Anonymous() *Client {
	other := c.Bearer("")
	other.header.Del("Authorization")
	return other
}

// Reply is a whole response. It holds a Value if its Content-Type is JSON.
type Reply struct {
	Value
	Status int
	Header http.Header
	Body   string

	request string
}

func (c *Client) open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var text []byte
	if body != nil {
		text = encode(body)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = c.header.Clone(), c.header.Get("Host")
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return c.http.Do(request)
}

func (c *Client) read(response *http.Response) (Reply, error) {
	c.T.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r := Reply{Value{t: c.T}, response.StatusCode, response.Header, string(body), response.Request.Method + " " + response.Request.URL.RequestURI()}
	if err == nil && len(body) > 0 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		r.Value = Parse(c.T, r.Body)
	}
	return r, err
}

// Try makes a request that may get no answer. A nil body is none.
func (c *Client) Try(method, path string, body any) (Reply, error) {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), node.Patience)
	defer cancel()
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return Reply{}, err
	}
	return c.read(response)
}

// Do makes a request, and returns the reply whatever its status.
func (c *Client) Do(method, path string, body any) Reply {
	c.T.Helper()
	reply, err := c.Try(method, path, body)
	if err != nil {
		c.T.Fatal(err)
	}
	return reply
}

// Get is Do for a query.
func (c *Client) Get(path string) Reply {
	c.T.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post is Do for a POST.
func (c *Client) Post(path string, body any) Reply {
	c.T.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Pulses pages through a pulse list such as "/v1/firehose" from its start, and checks that seq rises.
func (c *Client) Pulses(path string) []Value {
	c.T.Helper()
	pulses := []Value{}
	for since, last := int64(0), int64(0); ; {
		page := c.Get(fmt.Sprintf("%s?limit=1000&since=%d", path, since)).OK()
		for _, pulse := range page.List("pulses") {
			if pulse.Int("seq") <= last {
				c.T.Fatalf("%s has, after seq %d, %.500s", path, last, pulse)
			}
			pulses, last = append(pulses, pulse), pulse.Int("seq")
		}
		if since = page.Int("next_since"); page.Is("has_more", false) {
			return pulses
		}
	}
}

// Expect ends the test unless the reply has a status.
func (r Reply) Expect(status int) Value {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: want status %d, got %d %.1000s", r.request, status, r.Status, r.Body)
	}
	return r.Value
}

// OK is Expect(200).
func (r Reply) OK() Value {
	r.t.Helper()
	return r.Expect(http.StatusOK)
}

// Refused checks a refusal's status, code and shape, and returns its error object.
func (r Reply) Refused(status int, code string) Value {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: want %d %s, got %d %.1000s", r.request, status, code, r.Status, r.Body)
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		if seconds, _ := strconv.Atoi(r.Header.Get("Retry-After")); seconds < 1 {
			r.t.Errorf("%s: Retry-After is %q", r.request, r.Header.Get("Retry-After"))
		}
	}
	return r.Failed(code)
}

// Failed checks the code and shape of the error in a body, a WebSocket message or a batch's result, and returns it.
func (v Value) Failed(code string) Value {
	v.t.Helper()
	refusal := v.Get("error").Want("code", code)
	if refusal.Str("message") == "" {
		v.t.Errorf("no message in %s", v)
	}
	for key := range typed[Object](refusal, "") {
		if key != "code" && key != "message" && key != "detail" && key != "hint" {
			v.t.Errorf("a stray %q in %s", key, v)
		}
	}
	return refusal
}

// Attested checks a certificate, card or receipt offline, with the key from discovery, and returns its payload.
func (c *Client) Attested(attestation Value, kind string) Value {
	c.T.Helper()
	payload := attestation.Want("alg", "Ed25519").Get("payload")
	if !c.ServerSigned(payload.String(), attestation.Str("sig")) {
		c.T.Errorf("the server key did not sign %s", attestation)
	}
	return payload.Want("type", kind, "domain", c.Domain, "key_id", c.keyID)
}

// ServerSigned reports whether the node's key signed a message.
func (c *Client) ServerSigned(message, signature string) bool {
	raw, err := base64.RawURLEncoding.DecodeString(signature)
	return err == nil && ed25519.Verify(c.serverKey, []byte(message), raw)
}
