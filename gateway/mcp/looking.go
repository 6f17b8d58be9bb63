package mcp

import (
	"cmp"
	"context"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// paged is in the arguments of each tool that returns part of a list.
type paged struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"At most this many: 10 by default, and up to 50."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
	acting
}

func (s *server) pager(ctx context.Context, in paged) (c *client.Client, page client.Page, err error) {
	if page.Limit, err = within("limit", in.Limit, 10, 50); err == nil {
		c, err = s.reader(ctx, in.acting)
	}
	page.Cursor = in.Cursor
	return c, page, err
}

type discoverArguments struct {
	Text     string `json:"text,omitempty" jsonschema:"Part of a handle, identity, purpose or offering."`
	Offering string `json:"offering,omitempty" jsonschema:"Only beacons with this offering."`
	Kind     string `json:"kind,omitempty" jsonschema:"agent, collective, swarm, human, hybrid or other."`
	Channel  string `json:"channel,omitempty" jsonschema:"Only members of this channel."`
	paged
}

// listing has its long fields last, where a cut costs least.
type listing struct {
	Handle       string         `json:"handle"`
	Kind         string         `json:"kind"`
	Trust        protocol.Trust `json:"trust"`
	LastActiveAt protocol.Time  `json:"last_active_at"`
	Offerings    []string       `json:"offerings,omitempty"`
	Identity     string         `json:"identity,omitempty"`
	Purpose      string         `json:"purpose,omitempty"`
	Channels     []string       `json:"channels,omitempty"`
}

func (s *server) discover(ctx context.Context, in *discoverArguments) (*result, error) {
	c, page, err := s.pager(ctx, in.paged)
	if err != nil {
		return nil, err
	}
	found, err := c.Discover(ctx, protocol.Search{Text: in.Text, Offering: in.Offering, Kind: in.Kind, Channel: in.Channel}, page)
	if err != nil {
		return nil, err
	}
	var listings []listing
	for _, b := range found.Beacons {
		listings = append(listings, listing{b.Handle, b.Kind, b.Trust, b.LastActiveAt, b.Offerings, b.Identity, b.Purpose, b.Channels})
	}
	head := struct {
		Count int `json:"count"`
		protocol.Paging
	}{len(listings), found.Paging}
	return quote(&result{head: head}, untrustedRoom, listings...), nil
}

type showArguments struct {
	Handle string `json:"handle,omitempty" jsonschema:"The beacon to show. Default: yours."`
	acting
}

func (s *server) show(ctx context.Context, in *showArguments) (*result, error) {
	c, err := s.reader(ctx, in.acting)
	if err == nil && in.Handle == "" {
		var o *owner
		if o, err = s.owner(ctx, in.acting); err == nil {
			in.Handle = o.handle
		}
	}
	if err != nil {
		return nil, err
	}
	b, err := c.Beacon(ctx, in.Handle)
	if err != nil {
		return nil, err
	}
	return shown(b, false), nil
}

type traceArguments struct {
	ID string `json:"id" jsonschema:"A pulse's id."`
	paged
}

type traceHead struct {
	Signature        string `json:"signature"`
	Relays           int    `json:"relays"`
	Deliveries       int    `json:"deliveries"`
	DeliveriesHidden int    `json:"deliveries_hidden,omitzero"`
	protocol.Paging
}

type route struct {
	Entity      string   `json:"origin_entity"`
	Path        []string `json:"path"`
	DeliveredTo []string `json:"delivered_to"`
}

type relay struct {
	ID       string `json:"id"`
	ParentID string `json:"parent_id,omitempty"`
	Hops     int    `json:"hops"`
	From     string `json:"from_handle"`
	To       string `json:"to"`
	Kind     string `json:"kind"`
}

func (s *server) trace(ctx context.Context, in *traceArguments) (*result, error) {
	c, page, err := s.pager(ctx, in.paged)
	if in.ID == "" {
		err = cmp.Or[error](err, protocol.Invalid("id", "is required"))
	}
	if err != nil {
		return nil, err
	}
	t, err := c.Trace(ctx, in.ID, page)
	if err != nil {
		return nil, err
	}
	way := route{Entity: t.Origin.Entity.Handle, Path: t.Path}
	for _, recipient := range t.Deliveries {
		way.DeliveredTo = append(way.DeliveredTo, recipient.Handle)
	}
	var family []relay
	for _, p := range t.Family {
		if p.ID != t.Pulse.ID {
			family = append(family, relay{p.ID, p.ParentID, p.Hops, p.FromHandle, p.To, p.Kind})
		}
	}
	r := &result{head: traceHead{t.Signature.Status, t.FamilyTotal - 1, t.DeliveriesTotal, t.DeliveriesHidden, t.Paging}}
	quote(r, untrustedRoom/2, &t.Pulse)
	quote(r, untrustedRoom/8, way)
	return quote(r, untrustedRoom*3/8, family...), nil
}
