package api

import (
	"cmp"
	"net/http"
	"strings"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

type health struct {
	Status string `json:"status"`
}

func (*Server) health(c *call) error { return c.Reply(http.StatusOK, health{"alive"}) }

func (s *Server) readiness(c *call) error {
	if err := s.CutOff(); err != nil {
		return err
	}
	if !s.Ready() {
		return protocol.Retry("the node cannot commit just now")
	}
	if s.Full() {
		return protocol.Retry("the disk is nearly full, so the node takes no writes")
	}
	return c.Reply(http.StatusOK, health{"ready"})
}

func (s *Server) baseURL(c *call) string { return cmp.Or(s.PublicURL, c.Origin()) }

func (s *Server) domain() signing.Domain { return s.Notary.Domain }

func (s *Server) discovery(c *call) error {
	base := s.baseURL(c)
	return c.Reply(http.StatusOK, protocol.Discovery{
		Domain: string(s.domain()), BaseURL: base, WebSocket: "ws" + strings.TrimPrefix(base, "http") + "/v1/ws",
		Version: s.Version, ServerKey: s.Notary.ServerKey(), Profile: s.config.Profile, InviteRequired: s.config.Invite != "",
	})
}

func (s *Server) limits(c *call) error {
	return c.Reply(http.StatusOK, limitsReply{s.config.Profile, s.Limits.ByName()})
}
