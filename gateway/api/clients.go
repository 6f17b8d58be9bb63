package api

import (
	"net/http"

	"beacon/gateway/edge"
	"beacon/gateway/web"
	"beacon/runtime/protocol"
)

func (s *Server) clientFile(c *call) error {
	body, contentType, ok := web.Client(c.PathValue("name"), s.baseURL(c), string(s.domain()))
	if !ok {
		return protocol.NotFound.Errorf("there is no client %.64q; there are beacon.mjs and beacon.py", c.PathValue("name"))
	}
	return c.Answer(http.StatusOK, edge.Media{contentType}, body)
}
