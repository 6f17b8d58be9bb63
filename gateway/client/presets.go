package client

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"beacon/runtime/protocol"
)

// Page chooses one page of a list. The zero Page is the first, at the node's default size.
type Page struct {
	Limit  int
	Cursor string // the NextCursor of the page before
}

// Query returns the query string for the page and for pairs of a name and a value, leaving out what is empty.
func (p Page) Query(pairs ...string) string {
	query := url.Values{}
	if pairs = append(pairs, "cursor", p.Cursor); p.Limit != 0 {
		query.Set("limit", strconv.Itoa(p.Limit))
	}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return "?" + query.Encode()
}

// Trace returns where a pulse came from, with one page of its family and its deliveries.
func (c *Client) Trace(ctx context.Context, pulseID string, page Page) (*protocol.Trace, error) {
	return Get[protocol.Trace](ctx, c, "/v1/pulses/"+url.PathEscape(pulseID)+"/trace"+page.Query())
}

// Discover searches the listed beacons, most recently active first.
func (c *Client) Discover(ctx context.Context, search protocol.Search, page Page) (*protocol.Directory, error) {
	query := page.Query("q", search.Text, "offering", search.Offering, "kind", search.Kind, "channel", search.Channel)
	return Get[protocol.Directory](ctx, c, "/v1/discover"+query)
}

// Harmonics measures the beacons that pulsed within a window, or the node's default for 0. A channel, unless it is "",
// narrows that to its members.
func (c *Client) Harmonics(ctx context.Context, channel string, window time.Duration, page Page) (*protocol.Harmonics, error) {
	minutes := ""
	if window != 0 {
		minutes = strconv.FormatFloat(window.Minutes(), 'f', -1, 64)
	}
	return Get[protocol.Harmonics](ctx, c, "/v1/harmonics"+page.Query("channel", channel, "window_min", minutes))
}

// Channels lists the channels that have members, by name.
func (c *Client) Channels(ctx context.Context, page Page) (*protocol.Channels, error) {
	return Get[protocol.Channels](ctx, c, "/v1/channels"+page.Query())
}

// Time reads the node's clock, and returns with it how far that is ahead of this machine's.
func (c *Client) Time(ctx context.Context) (clock *protocol.Clock, offset time.Duration, err error) {
	t0 := time.Now().UnixMilli()
	if clock, err = Get[protocol.Clock](ctx, c, fmt.Sprintf("/v1/time?t0=%d", t0)); err != nil {
		return nil, 0, err
	}
	return clock, time.Duration(clock.T1-t0+clock.T2-time.Now().UnixMilli()) * time.Millisecond / 2, nil
}
