package api

import (
	"cmp"
	"net/http"
	"net/http/pprof"
	"strings"

	"beacon/actors/entity"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// entityID finds an entity by its id or its own handle. A beacon's handle does not do: it may be another entity's name.
func (s *Server) entityID(ref string) (string, error) {
	folded := protocol.Fold(ref)
	id, err := store.Read(s.Store, func(view *store.View) (string, error) {
		if !strings.HasPrefix(folded, protocol.EntityPrefix) {
			return catalog.Holder(view, catalog.EntityHandles.Name(folded))
		}
		e, err := catalog.LoadEntity(view, folded)
		if e == nil {
			return "", err
		}
		return e.ID, nil
	})
	if id != "" || err != nil {
		return id, err
	}
	refusal := protocol.NotFound.Errorf("there is no entity %.64q", ref)
	if b, err := s.beacon(ref); err == nil {
		refusal.Hint = "That is a beacon. Its owner is " + b.EntityID + "."
	}
	return "", refusal
}

func (s *Server) setTrust(c *call) error {
	var request protocol.TrustRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	id, err := s.entityID(c.PathValue("ref"))
	if err := cmp.Or(protocol.CheckChoice("trust", string(request.Trust), protocol.TrustLevels), s.checkReason(request.Reason), err); err != nil {
		return err
	}
	step := &entity.SetTrust{Trust: request.Trust, Reason: request.Reason}
	if err := s.change(c, new(round.Change).Then(wave.Entity(id), step)); err != nil {
		return err
	}
	return c.reply(http.StatusOK, protocol.Grant{Entity: &step.Result})
}

func (s *Server) metrics(c *call) error {
	s.Metrics.ServeHTTP(c.w, c.Request)
	return nil
}

func (*Server) profile(c *call) error {
	switch c.PathValue("profile") {
	case "profile":
		pprof.Profile(c.w, c.Request)
	case "trace":
		pprof.Trace(c.w, c.Request)
	default:
		pprof.Index(c.w, c.Request) // which serves the named profiles, but not the command line with its invite
	}
	return nil
}
