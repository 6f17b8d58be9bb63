package api

import (
	"net/http"

	"beacon/persistence/replica"
	"beacon/runtime/protocol"
)

var errAlone = protocol.NotFound.Errorf("this node is in no cluster: it was started without --cluster-listen")

func (s *Server) members(c *call) error {
	if s.Cluster == nil {
		return errAlone
	}
	return c.Reply(http.StatusOK, s.Cluster.Status(c.Context()))
}

func order(name string) handle {
	return func(s *Server, c *call) error { return s.order(c, name) }
}

func (s *Server) order(c *call, order string) error {
	var request protocol.MemberRequest
	err := c.Decode(&request)
	switch {
	case s.Cluster == nil:
		return errAlone
	case err == nil && (request.Address != "" || order != replica.Transfer):
		request.Address, err = protocol.ParseMember("address", request.Address)
	}
	if err == nil {
		err = s.Cluster.Order(c.Context(), order, request.Address)
	}
	if err != nil {
		return err
	}
	return s.members(c)
}
