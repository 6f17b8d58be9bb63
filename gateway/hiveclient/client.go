// Package hiveclient owns a member's side of a Hive relay's HTTP routes. Every request carries a NIP-98 proof.
package hiveclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Client is one key at one relay.
type Client struct {
	Key  *nostr.Key
	Base *url.URL
}

// ParseURL reads a relay's address, and returns its form for HTTP.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err == nil {
		u.Scheme = map[string]string{"http": "http", "ws": "http", "https": "https", "wss": "https"}[u.Scheme]
	}
	if err != nil || u.Scheme == "" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, fmt.Errorf("a relay's address is like https://hive.example.org or ws://127.0.0.1:7447, not %q", text)
	}
	u.Host = protocol.Fold(u.Host)
	return u, nil
}

// Refusal is an answer other than 200.
type Refusal struct {
	Status  int
	Reason  string
	foreign bool // it is not in a relay's shape, and so may be a proxy's
}

func (r *Refusal) Error() string { return r.Reason }

// Final reports whether sending the same again is of no use. Of a proxy's refusals, only that of a size is about the event.
func (r *Refusal) Final() bool {
	return r.Status == http.StatusRequestEntityTooLarge || !r.foreign && (r.Status == http.StatusBadRequest || r.Status == http.StatusForbidden)
}

// A proof is for one address, so no redirect is followed.
var web = &http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// maxReply is well above the largest, a session with all its offers.
const maxReply = 256 << 20

// Do makes one request, and decodes its reply.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, reply any) error {
	address := c.Base.String() + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", c.Key.Authorization(time.Now(), method, address, body))
	response, err := web.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach a Hive relay at %s (a node serves one with --hive): %w", c.Base, err)
	}
	defer response.Body.Close()
	text := io.LimitReader(response.Body, maxReply)
	if response.StatusCode == http.StatusOK {
		return json.UnmarshalRead(text, reply)
	}
	var failure hive.Failure
	foreign := json.UnmarshalRead(text, &failure) != nil || failure.Error == ""
	if foreign {
		failure.Error = fmt.Sprintf("%s answered %s, and not as a Hive relay does; is that the node's --hive address?", c.Base, response.Status)
	}
	return &Refusal{response.StatusCode, failure.Error, foreign}
}

// Get reads one route.
func Get[T any](ctx context.Context, c *Client, path string) (reply T, err error) {
	err = c.Do(ctx, http.MethodGet, path, nil, &reply)
	return reply, err
}

// All reads every page of a list.
func All[T any](ctx context.Context, c *Client, path string, query url.Values) (items []T, _ error) {
	if query == nil {
		query = url.Values{}
	}
	for {
		page, err := Get[hive.Page[T]](ctx, c, path+"?"+query.Encode())
		if items = append(items, page.Items...); err != nil || page.NextCursor == nil {
			return items, err
		}
		query.Set("cursor", *page.NextCursor)
	}
}

// Sign makes the event for a message in hive-logs. Its nonce keeps pause, resume, pause in one second three events.
func (c *Client) Sign(createdAt int64, p hive.Payload) (*nostr.Event, error) {
	p.By = c.Key.Public
	content, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("the text is not UTF-8: %w", err)
	}
	return c.Key.Sign(createdAt, hive.KindMessage, append(hive.Logs.Tags(), []string{"nonce", rand.Text()[:8]}), string(content)), nil
}

// Publish returns once an event is on the relay's disk. Sending one again does no harm.
func (c *Client) Publish(ctx context.Context, e *nostr.Event) error {
	return c.Do(ctx, http.MethodPost, "/events", e.AppendJSON(nil), new(hive.Receipt))
}

// Path returns the route to one of a list's rows. Its name may be any text, even "..".
func Path(list, name string) string {
	return list + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}
