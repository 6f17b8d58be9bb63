package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Discovery returns what the node says of itself. It asks once.
func (c *Client) Discovery(ctx context.Context) (*protocol.Discovery, error) {
	c.mu.Lock()
	known := c.discovery
	c.mu.Unlock()
	if known != nil {
		return known, nil
	}
	d, err := Get[protocol.Discovery](ctx, c, "/.well-known/beacon.json")
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discovery = d
	return d, nil
}

// Limits returns the node's limits by name.
func (c *Client) Limits(ctx context.Context) (map[string]int, error) {
	reply, err := Get[struct {
		Limits map[string]int `json:"limits"`
	}](ctx, c, "/v1/limits")
	return reply.Limits, err
}

// domain returns the domain to sign for. Taking any that a server names would let it pass on another's challenge.
func (c *Client) domain(ctx context.Context) (signing.Domain, error) {
	if c.Key == nil {
		return "", errors.New("this needs the entity's private key")
	}
	if c.Domain != "" {
		return c.Domain, nil
	}
	d, err := c.Discovery(ctx)
	if err != nil {
		return "", err
	}
	if host := c.base.Hostname(); !strings.EqualFold(d.Domain, host) && !protocol.IsLoopback(host) {
		return "", fmt.Errorf("the node at %s says that its domain is %q; if that is what you expect, state it as the domain", host, d.Domain)
	}
	return signing.Domain(d.Domain), nil
}

// answer gets a challenge and does its work.
func (c *Client) answer(ctx context.Context, purpose string) (domain signing.Domain, answer protocol.Answer, err error) {
	if domain, err = c.domain(ctx); err != nil {
		return "", answer, err
	}
	challenge, err := Get[protocol.Challenge](ctx, c, "/v1/challenge?purpose="+purpose)
	if err != nil {
		return "", answer, err
	}
	answer, err = signing.Solve(ctx, *challenge, c.Key.Public().String())
	return domain, answer, err
}

// Declaration is a beacon's keys, as the protocol names them.
type Declaration map[string]any

// Acquire makes an entity for the client's key, with its first beacon, and takes on the API key. It accepts the charter.
func (c *Client) Acquire(ctx context.Context, entity protocol.EntityDeclaration, beacon Declaration) (*protocol.Grant, error) {
	domain, answer, err := c.answer(ctx, "acquire")
	if err != nil {
		return nil, err
	}
	request := protocol.AcquireRequest{Pubkey: c.Key.Public().String(), AcceptCharter: true, Challenge: answer, Invite: c.Invite}
	if request.Entity, err = canon.Of(entity); err != nil {
		return nil, err
	}
	if request.Beacon, err = canon.Of(beacon); err != nil {
		return nil, err
	}
	signed, err := domain.Acquire(answer, request.Entity, request.Beacon)
	if err != nil {
		return nil, err
	}
	request.Signature = c.Key.Sign(signed)
	return c.granted(ctx, "/v1/acquire", request)
}

// Login gets a new API key by the private key. The old one stops working, for every process that has it.
func (c *Client) Login(ctx context.Context) (*protocol.Grant, error) {
	domain, answer, err := c.answer(ctx, "auth")
	if err != nil {
		return nil, err
	}
	return c.granted(ctx, "/v1/auth", protocol.AuthRequest{
		Pubkey: c.Key.Public().String(), Challenge: protocol.Answer{Nonce: answer.Nonce}, Signature: c.Key.Sign(domain.Auth(answer.Nonce)),
	})
}

// AddBeacon makes another beacon. With forkOf it starts from that beacon's shape.
func (c *Client) AddBeacon(ctx context.Context, beacon Declaration, forkOf, reason string) (*protocol.Grant, error) {
	domain, answer, err := c.answer(ctx, "beacon")
	if err != nil {
		return nil, err
	}
	request := protocol.BeaconRequest{Challenge: answer, ForkOf: optional(forkOf), Reason: optional(reason)}
	if request.Beacon, err = canon.Of(beacon); err != nil {
		return nil, err
	}
	signed, err := domain.Beacon(answer, request.Beacon, request.ForkOf)
	if err != nil {
		return nil, err
	}
	request.Signature = c.Key.Sign(signed[0])
	return c.granted(ctx, "/v1/beacons", request)
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (c *Client) granted(ctx context.Context, path string, request any) (*protocol.Grant, error) {
	var grant protocol.Grant
	if err := c.Do(ctx, http.MethodPost, path, request, &grant); err != nil {
		return nil, err
	}
	if grant.APIKey != "" {
		c.SetAPIKey(grant.APIKey)
	}
	if grant.Beacon != nil {
		c.remember(grant.Beacon.Handle, grant.Beacon.ID)
	}
	return &grant, nil
}

// Me returns the client's entity and its beacons.
func (c *Client) Me(ctx context.Context) (*protocol.Me, error) {
	return Get[protocol.Me](ctx, c, "/v1/me")
}

func beaconPath(ref string) string { return "/v1/beacons/" + url.PathEscape(ref) }

// Beacon returns a beacon by its handle or id.
func (c *Client) Beacon(ctx context.Context, ref string) (*protocol.Beacon, error) {
	reply, err := Get[protocol.Grant](ctx, c, beaconPath(ref))
	if err == nil && reply.Beacon == nil {
		err = fmt.Errorf("%s does not answer as a Beacon node", c.base)
	}
	if err != nil {
		return nil, err
	}
	c.remember(ref, reply.Beacon.ID)
	return reply.Beacon, nil
}

func (c *Client) remember(ref, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids[ref] = id
}

func (c *Client) beaconID(ctx context.Context, ref string) (string, error) {
	c.mu.Lock()
	id := c.ids[ref]
	c.mu.Unlock()
	if id != "" {
		return id, nil
	}
	b, err := c.Beacon(ctx, ref)
	if err != nil {
		return "", err
	}
	return b.ID, nil
}

// Reshape changes the keys of a beacon at its current revision. If another reshape gets there first, the error is
// rev_conflict, and only the caller can say whether its changes still apply.
func (c *Client) Reshape(ctx context.Context, ref string, changes Declaration, reason string) (*lineage.Reshaped, error) {
	b, err := c.Beacon(ctx, ref)
	if err != nil {
		return nil, err
	}
	return c.ReshapeFrom(ctx, b, changes, reason)
}

// ReshapeFrom is Reshape from a revision that the caller has read.
func (c *Client) ReshapeFrom(ctx context.Context, base *protocol.Beacon, changes Declaration, reason string) (*lineage.Reshaped, error) {
	domain, err := c.domain(ctx)
	if err != nil {
		return nil, err
	}
	request := protocol.ReshapeRequest{BaseRev: &base.Rev, Reason: optional(reason)}
	if request.Changes, err = canon.Of(changes); err != nil {
		return nil, err
	}
	signed, err := domain.Reshape(base.ID, base.Rev, request.Changes)
	if err != nil {
		return nil, err
	}
	request.Signature = c.Key.Sign(signed)
	var reply lineage.Reshaped
	return &reply, c.Do(ctx, http.MethodPatch, beaconPath(base.ID), request, &reply)
}
