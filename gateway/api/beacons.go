package api

import (
	"net/http"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// beacon returns the committed beacon with a handle or id, in any case.
func (s *Server) beacon(ref string) (*protocol.Beacon, error) { return s.lookUp(ref, new(bool)) }

// lookUp is beacon for a request that looks up many, and needs to be made fresh at most once.
func (s *Server) lookUp(ref string, fresh *bool) (*protocol.Beacon, error) {
	folded := protocol.Fold(ref)
	if !protocol.IsRef(folded) {
		return nil, noBeacon(ref)
	}
	return secondLook(s, fresh, func() (*protocol.Beacon, error) {
		b, err := s.Catalog.Beacon(folded)
		if b == nil && err == nil {
			err = noBeacon(ref)
		}
		return b, err
	})
}

func noBeacon(ref string) error { return protocol.NotFound.Errorf("there is no beacon %.64q", ref) }

func (s *Server) ownBeacon(who *caller, ref string) (*protocol.Beacon, error) {
	if ref == "" {
		return nil, protocol.Invalid("beacon", "is required")
	}
	b, err := s.beacon(ref)
	if err == nil && !who.owns(b) {
		return nil, protocol.Forbidden.Errorf("beacon %s belongs to another entity", b.Handle)
	}
	return b, err
}

// inspects reports whether the caller may read a beacon's lineage, or fork it.
func (c *caller) inspects(b *protocol.Beacon) bool {
	return b.Visibility == protocol.Listed || c.owns(b)
}

func noListedBeacon(ref string) error {
	return protocol.NotFound.Errorf("there is no listed beacon %.64q", ref)
}

// shown returns a copy of a beacon with its address on this node.
func (s *Server) shown(c *call, b *protocol.Beacon) *protocol.Beacon {
	shown := *b
	shown.URL = s.baseURL(c) + "/b/" + b.Handle
	return &shown
}

func (s *Server) showBeacon(c *call) error {
	b, err := s.beacon(c.PathValue("ref"))
	if err != nil {
		return err
	}
	return c.Reply(http.StatusOK, protocol.Grant{Beacon: s.shown(c, b)})
}

func (s *Server) me(c *call) error { return s.describe(c, &c.caller.entity.Entity) }

// describe answers with an entity and its beacons.
func (s *Server) describe(c *call, e *protocol.Entity) error {
	return s.read(c, func(view *store.View) (any, error) {
		handles, err := catalog.Owned(view, e.ID)
		me := protocol.Me{Entity: *e, Beacons: make([]protocol.Beacon, 0, len(handles))}
		for _, handle := range handles {
			b, err := catalog.LoadBeacon(view, handle)
			if err != nil {
				return nil, err
			}
			me.Beacons = append(me.Beacons, *s.shown(c, b))
		}
		return me, err
	})
}
