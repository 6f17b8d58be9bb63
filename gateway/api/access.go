package api

import (
	"net/http"
	"strings"
	"time"

	"beacon/actors/entity"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/gateway/edge"
	"beacon/persistence/catalog"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// caller is an entity that has shown a valid API key or stream token.
type caller struct {
	signing.Credential
	entity *catalog.Entity
	scope  string // for a stream token: the one beacon whose inbox it opens
}

// owns reports whether the caller has the owner's key to a beacon.
func (c *caller) owns(b *protocol.Beacon) bool {
	return c != nil && c.scope == "" && c.EntityID == b.EntityID
}

// act returns a change that begins with the entity's own check of the caller.
func (c *caller) act(revisionBytes int) *round.Change {
	return new(round.Change).Then(wave.Entity(c.EntityID), entity.Act{KeyHash: c.KeyHash, Bytes: revisionBytes})
}

var errNoKey = protocol.Unauthorized.Errorf("this needs an API key: %s", protocol.SendKey)

// admit identifies the caller, and refuses one that may not use a route.
func (s *Server) admit(c *call, access Access) error {
	if access == Health {
		return nil
	}
	if access == Admin && edge.SameSecret(edge.Bearer(c.Request), s.AdminToken) {
		return nil
	}
	if err := c.Enter(); err != nil {
		return err
	}
	var unidentified error
	if c.caller, unidentified = s.identify(c); unidentified != nil {
		c.subject.entity = bannedHolder(edge.Bearer(c.Request), unidentified)
		if err := s.Stranger(c.From); err != nil {
			return err
		}
	}
	switch {
	case access == Admin:
		return protocol.Unauthorized.Errorf("this needs the admin token, from admin.token in the data folder")
	case access == Open:
		return nil // even with a stale key, since that is how a client gets a new one
	case access == Public && s.readsArePublic() && protocol.CodeOf(unidentified) == protocol.Unauthorized:
		return nil
	case access == Key && unidentified == nil && c.caller.scope != "":
		return errNoKey
	}
	return unidentified
}

func (s *Server) readsArePublic() bool { return s.config.Invite == "" || s.config.PublicReads }

func (s *Server) identify(c *call) (*caller, error) {
	if key := edge.Bearer(c.Request); key != "" {
		return s.byKey(key)
	}
	if token := c.Param("token"); token != "" {
		return s.byToken(token)
	}
	return s.byCookie(c)
}

func (s *Server) byKey(key string) (*caller, error) {
	credential, ok := signing.ParseAPIKey(key)
	if !ok {
		return nil, entity.ErrKey
	}
	return s.byCredential(credential, "")
}

func (s *Server) byCredential(credential signing.Credential, scope string) (*caller, error) {
	return secondLook(s, new(bool), func() (*caller, error) {
		e, err := s.Catalog.Entity(credential.EntityID)
		switch {
		case err != nil:
			return nil, err
		case e == nil || !edge.SameSecret(e.KeyHash, credential.KeyHash):
			return nil, entity.ErrKey
		case e.Trust == protocol.Banned:
			return nil, e.Suspension()
		}
		return &caller{Credential: credential, entity: e, scope: scope}, nil
	})
}

// openStream counts a stream against its entity until release is called.
func (s *Server) openStream(who *caller) (release func(), err error) {
	release, err = s.open.Open(who.EntityID)
	if protocol.CodeOf(err) == protocol.RateLimited {
		s.RateLimited(who.EntityID)
	}
	return release, err
}

const (
	tokenPurpose = "stream"
	tokenPrefix  = "st_"
	tokenLife    = 10 * time.Minute
)

func (s *Server) streamToken(c *call) error {
	var request tokenRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	b, err := s.ownBeacon(c.caller, request.Beacon)
	if err != nil {
		return err
	}
	expires := now().Add(tokenLife)
	token := s.Notary.Seal(tokenPurpose, c.caller.EntityID+" "+c.caller.KeyHash+" "+b.Handle, expires)
	return c.Reply(http.StatusOK, protocol.StreamToken{Token: tokenPrefix + token, ExpiresAt: expires})
}

func (s *Server) byToken(token string) (*caller, error) {
	content, expires, ok := s.Notary.Unseal(tokenPurpose, strings.TrimPrefix(token, tokenPrefix))
	if !ok || now() >= expires {
		return nil, protocol.Unauthorized.Errorf("the stream token is not valid, or has expired; get another from POST /v1/stream-token")
	}
	parts := strings.Fields(content)
	return s.byCredential(signing.Credential{EntityID: parts[0], KeyHash: parts[1]}, parts[2])
}

// localOnly reports whether the node has no limits and no invite, and so must not be reachable from anywhere else.
func (s *Server) localOnly() bool { return s.config.Profile == protocol.Swarm && s.config.Invite == "" }

// checkLocal refuses what came through a proxy, by a rebound name, or from another origin's page.
func checkLocal(r *http.Request) error {
	refuse := func(cause string) error {
		refusal := protocol.Forbidden.Errorf("a swarm node without an invite serves only this machine, and the request has %s", cause)
		refusal.Hint = "Start the node with --invite TOKEN to serve others."
		return refusal
	}
	if cause := edge.Foreign(r); cause != "" {
		return refuse(cause)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host) {
		return refuse("a foreign Origin")
	}
	return nil
}
