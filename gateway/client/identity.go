package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

const discoveryPath = "/.well-known/beacon.json"

// Discovery returns what the node says of itself. It asks once.
func (c *Client) Discovery(ctx context.Context) (*protocol.Discovery, error) {
	if known := c.discovery.Load(); known != nil {
		return known, nil
	}
	if c.several() {
		_, err := c.pick(ctx)
		return c.discovery.Load(), err
	}
	d, err := Get[protocol.Discovery](ctx, c, discoveryPath)
	if err != nil {
		return nil, err
	}
	c.discovery.Store(d)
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
	if !c.Believes(d.Domain) {
		return "", fmt.Errorf("the node at %s says that its domain is %q; if that is what you expect, state it as the domain", c.URL().Hostname(), d.Domain)
	}
	return signing.Domain(d.Domain), nil
}

// Believes reports whether a domain is the one stated, or else the host of an address, or all of those are loopback.
func (c *Client) Believes(domain string) bool {
	if c.Domain != "" {
		return strings.EqualFold(string(c.Domain), domain)
	}
	return slices.ContainsFunc(c.addresses, func(a *address) bool { return strings.EqualFold(a.Hostname(), domain) }) ||
		!slices.ContainsFunc(c.addresses, func(a *address) bool { return !protocol.IsLoopback(a.Hostname()) })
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
// If one node took the request and another had to confirm it, the grant has no certificate.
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
	return c.granted(ctx, "/v1/acquire", request, func() (*protocol.Grant, error) {
		grant, err := c.Login(ctx)
		if err == nil {
			grant.Beacon, err = c.made(ctx, request.Beacon, entity.Handle)
		}
		return grant, err
	})
}

// Login gets a new API key by the private key. The old one stops working, for every process that has it.
func (c *Client) Login(ctx context.Context) (*protocol.Grant, error) {
	domain, answer, err := c.answer(ctx, "auth")
	if err != nil {
		return nil, err
	}
	return c.granted(ctx, "/v1/auth", protocol.AuthRequest{
		Pubkey: c.Key.Public().String(), Challenge: protocol.Answer{Nonce: answer.Nonce}, Signature: c.Key.Sign(domain.Auth(answer.Nonce)),
	}, func() (*protocol.Grant, error) { return c.Login(ctx) })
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
	return c.granted(ctx, "/v1/beacons", request, func() (*protocol.Grant, error) {
		made, err := c.made(ctx, request.Beacon, "")
		return &protocol.Grant{Beacon: made}, err
	})
}

// made returns the entity's beacon that a declaration asked for, which has the given handle unless it names another.
func (c *Client) made(ctx context.Context, declared []byte, handle string) (*protocol.Beacon, error) {
	if named := canon.Member(declared, "handle"); !canon.IsNull(named) {
		handle, _ = canon.Text(named)
	}
	return c.Own(ctx, handle)
}

// Own returns one of the entity's beacons, by its handle.
func (c *Client) Own(ctx context.Context, handle string) (*protocol.Beacon, error) {
	me, err := c.Me(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(me.Beacons, func(b protocol.Beacon) bool { return b.Handle == handle }); i >= 0 {
		return &me.Beacons[i], nil
	}
	return nil, protocol.NotFound.Errorf("entity %s has no beacon %s", me.Entity.Handle, handle)
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// granted sends a request that spends a challenge. If it took effect and its reply was lost, the grant is recovered.
func (c *Client) granted(ctx context.Context, path string, request any, recovered func() (*protocol.Grant, error)) (*protocol.Grant, error) {
	var grant protocol.Grant
	lost, err := c.settle(ctx, http.MethodPost, path, request, &grant, protocol.BadChallenge)
	if lost {
		return recovered()
	}
	if err != nil {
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
		err = fmt.Errorf("%s does not answer as a Beacon node", c.URL())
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
	lost, conflict := c.settle(ctx, http.MethodPatch, beaconPath(base.ID), request, &reply, protocol.RevConflict)
	if !lost {
		return &reply, conflict
	}
	// The revision that got there first is this one if it has this signature.
	next, err := Get[lineage.Reshaped](ctx, c, fmt.Sprintf("%s/revisions/%d", beaconPath(base.ID), base.Rev+1))
	if err != nil {
		return nil, err
	}
	if r := next.Revision; r == nil || r.OwnerSig == nil || *r.OwnerSig != request.Signature {
		return nil, conflict
	}
	next.Beacon, err = c.Beacon(ctx, base.ID)
	return next, err
}
