package client

import (
	"context"
	"fmt"
	"net/url"

	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Lineage returns a beacon's whole history, with every snapshot if full is set.
func (c *Client) Lineage(ctx context.Context, ref string, full bool) (*lineage.Page, error) {
	whole := &lineage.Page{HasMore: true}
	for whole.HasMore {
		page, err := Get[lineage.Page](ctx, c, fmt.Sprintf("%s/lineage?limit=1000&full=%t&from=%d", beaconPath(ref), full, len(whole.Revisions)))
		if err != nil {
			return nil, err
		}
		page.HasMore = page.HasMore && len(page.Revisions) > 0
		page.Revisions = append(whole.Revisions, page.Revisions...)
		whole = page
	}
	return whole, nil
}

// Card returns a beacon's signed card.
func (c *Client) Card(ctx context.Context, ref string) (*protocol.Attestation, error) {
	return Get[protocol.Attestation](ctx, c, "/b/"+url.PathEscape(ref)+"/card")
}

// ServerKey returns the key that the node says it signs with. Keep it, to check attestations and lineage offline.
func (c *Client) ServerKey(ctx context.Context) (signing.PublicKey, error) {
	d, err := c.Discovery(ctx)
	if err != nil {
		return signing.PublicKey{}, err
	}
	return signing.ParsePublicKey("server_key", d.ServerKey.PublicKey)
}
