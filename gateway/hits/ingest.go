package hits

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"beacon/actors/core"
	days "beacon/actors/hits"
	"beacon/actors/round"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// share is the hits of a batch that fell on one day, which one actor counts.
type share struct {
	hitsstore.Block
	doubts []doubt
	step   days.Record
}

func (s *Server) ingest(c *call) error {
	key, err := s.identify(c)
	if err != nil {
		return err
	}
	body, err := c.ReadBody(protocol.HitsBodyBytes)
	if protocol.CodeOf(err) == protocol.BadRequest {
		return protocol.Retry("the body did not arrive whole") // after a 400 the client would drop a good batch
	}
	if err != nil {
		return err
	}
	batch, err := hits.ParseBatch(body, now(), s.Limits)
	if err != nil {
		return err
	}
	site, ok := hits.SiteOf(batch.Host)
	if !ok || !key.Covers(site) {
		return hits.WrongHost.Errorf("this key is not for the host %.64q", batch.Host)
	}
	shares, reply := s.judge(batch, site)
	if err := s.commit(c, key, shares); err != nil {
		return err
	}
	for _, share := range shares {
		s.pursue(share)
	}
	return c.Reply(http.StatusOK, reply)
}

var errRestoring = protocol.Unavailable.Errorf("the node was restored from a backup, and does not know this key yet; keep it").After(time.Minute)

func (s *Server) identify(c *call) (*hits.Key, error) {
	secret := c.Header.Get("X-Beacon-Key")
	if secret == "" {
		return nil, s.stranger(c, "send the site's key in X-Beacon-Key")
	}
	if err := s.Fresh(); err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*hits.Key, error) {
		key, err := hitsstore.LoadKey(view, hits.HashKey(secret))
		if err != nil {
			return nil, err
		}
		if key != nil {
			if c.audit.Target = key.ID; key.RevokedAt != 0 {
				return nil, s.stranger(c, "the key has been revoked")
			}
			return key, nil
		}
		if restoring, err := s.restoring(view); err != nil {
			return nil, err
		} else if restoring {
			return nil, errRestoring
		}
		return nil, s.stranger(c, "the key is not known")
	})
}

// stranger refuses a caller that has no right to be here, and counts it against its address.
func (s *Server) stranger(c *call, why string) error {
	if err := s.Stranger(c.From); err != nil {
		return err
	}
	return protocol.Unauthorized.Errorf("%s", why)
}

// judge sorts the hits of AI clients by day. From here on only a doubt holds an address as it was sent.
func (s *Server) judge(batch *hits.Batch, site string) (shares []*share, reply hits.Reply) {
	judge, mask := hits.Judge{Evidence: s.evidence.Load(), Host: batch.Host, Lookups: s.lookups}, s.mask()
	for i := range batch.Claims {
		claim := &batch.Claims[i]
		hit, open, recognized := judge.Decide(claim)
		if !recognized {
			reply.Reasons.Unrecognized++
			continue
		}
		if claim.Address.IsValid() {
			hit.Address = mask(claim.Address)
		}
		day := hits.DayOf(hit.At)
		at := slices.IndexFunc(shares, func(s *share) bool { return s.Day == day })
		if at < 0 {
			block := hitsstore.Block{Site: site, Host: batch.Host, Day: day, Hits: make([]hits.Hit, 0, len(batch.Claims)-i)}
			at, shares = len(shares), append(shares, &share{Block: block})
		}
		to := shares[at]
		if open.Open() {
			to.doubts = append(to.doubts, newDoubt(len(to.Hits), &hit, open))
		}
		to.Hits = append(to.Hits, hit)
		reply.Accepted++
	}
	reply.Reasons.Malformed, reply.Skipped = batch.Malformed, batch.Malformed+reply.Reasons.Unrecognized
	return shares, reply
}

// The ways to store an address.
const (
	Hash    = "hash"
	Raw     = "raw"
	Discard = "discard"
)

// mask returns the function, for one goroutine, that gives an address its stored form.
func (s *Server) mask() func(netip.Addr) string {
	switch s.config.Addresses {
	case Raw:
		return netip.Addr.String
	case Discard:
		return func(netip.Addr) string { return "" }
	}
	mac, buffer := hmac.New(sha256.New, s.Notary.Derive("hits address")), make([]byte, 0, 64)
	return func(address netip.Addr) string {
		mac.Reset()
		mac.Write(address.AppendTo(buffer))
		return hex.EncodeToString(mac.Sum(buffer)[:16])
	}
}

// commit stores all the shares or none, and returns when they are on disk.
func (s *Server) commit(c *call, key *hits.Key, shares []*share) error {
	if len(shares) == 0 {
		return nil
	}
	change, bytes := new(round.Change), 0
	if site := shares[0].Site; !slices.Contains(key.Hosts, site) {
		change.Then(days.Wildcard(key.ID, hits.DayOf(now())), &days.Admit{Site: site})
	}
	for _, share := range shares {
		share.step = days.Record{Block: share.Encode(), Tally: hits.TallyOf(share.Hits)}
		if key.Pulses {
			if err := share.announce(); err != nil {
				return err
			}
		}
		bytes += 2 * len(share.step.Block) // its paths are written to the totals too
		for _, payload := range share.step.Pulses {
			bytes += len(payload)
		}
		change.Then(days.Name(share.Site, share.Day), &share.step)
	}
	return s.Change(c.Context(), change, bytes, core.Ordinary)
}

// announce adds a pulse for each hit, unless the site is an IPv6 address, which no channel can be named after.
func (s *share) announce() error {
	if s.step.Channel, _ = protocol.ParseChannel("", "hits."+s.Site); s.step.Channel == "" {
		return nil
	}
	for _, hit := range s.Hits {
		payload, err := canon.Of(hit.Public())
		if err != nil {
			return err
		}
		s.step.Pulses = append(s.step.Pulses, payload)
	}
	return nil
}
