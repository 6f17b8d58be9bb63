package api

import (
	"cmp"
	"net/http"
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

func (s *Server) listEntities(c *call) error {
	limit, err := c.limit(defaultPage)
	if err != nil {
		return err
	}
	return s.read(c, func(view *store.View) (any, error) {
		page := new(protocol.Entities)
		return page, catalog.ScanEntities(view, c.Param("after"), func(e *catalog.Entity) bool {
			if page.HasMore = len(page.Entities) == limit; !page.HasMore {
				page.Entities = append(page.Entities, e.Entity)
			}
			return !page.HasMore
		})
	})
}

func (s *Server) showEntity(c *call) error {
	id, err := s.entityID(c.PathValue("ref"))
	if err != nil {
		return err
	}
	e, err := s.Catalog.Entity(id)
	if err != nil {
		return err
	}
	return s.describe(c, &e.Entity)
}

func (s *Server) setTrust(c *call) error {
	var request protocol.TrustRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	if err := protocol.CheckChoice("trust", string(request.Trust), protocol.TrustLevels); err != nil {
		return err
	}
	return s.changeTrust(c, &entity.SetTrust{Trust: request.Trust, Reason: request.Reason})
}

// suspendEntity is a quarantine that lasts until the operator ends it.
func (s *Server) suspendEntity(c *call) error { return s.setStanding(c, protocol.Quarantined) }
func (s *Server) restoreEntity(c *call) error { return s.setStanding(c, entity.AsBefore) }

func (s *Server) setStanding(c *call, trust protocol.Trust) error {
	var request protocol.Reasoned
	if err := c.Decode(&request); err != nil {
		return err
	}
	return s.changeTrust(c, &entity.SetTrust{Trust: trust, Reason: request.Reason})
}

func (s *Server) changeTrust(c *call, step *entity.SetTrust) error {
	id, err := s.entityID(c.PathValue("ref"))
	if err := cmp.Or(err, s.checkReason(step.Reason)); err != nil {
		return err
	}
	if err := s.change(c, new(round.Change).Then(wave.Entity(id), step)); err != nil {
		return err
	}
	return c.Reply(http.StatusOK, protocol.Grant{Entity: &step.Result})
}
