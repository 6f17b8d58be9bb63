package api

import (
	"net/http"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

func (s *Server) card(c *call) error {
	b, err := s.beacon(c.PathValue("ref"))
	if err != nil {
		return err
	}
	return c.answer(s.Notary.Card(b, now()))
}

// verifyRequest is an attestation, or a signature with what it signs.
type verifyRequest struct {
	protocol.Attestation
	Pubkey    string  `json:"pubkey"`
	Message   *string `json:"message"`
	Signature string  `json:"signature"`
}

// verify checks one of this node's attestations, or any entity's signature.
func (s *Server) verify(c *call) error {
	var request verifyRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	var verdict protocol.Validity
	switch attested, signed := request.Payload != nil, request.Message != nil; {
	case attested == signed:
		return protocol.BadRequest.Errorf("send either {payload, alg, sig} or {pubkey, message, signature}")
	case attested:
		verdict = protocol.ValidityOf(s.Notary.Key.Public().VerifyAttestation(&request.Attestation, now()))
	default:
		pubkey, err := signing.ParsePublicKey("pubkey", request.Pubkey)
		if err != nil {
			return err
		}
		if verdict.Valid = pubkey.Verify(*request.Message, request.Signature); !verdict.Valid {
			verdict.Reason = "this key did not sign this message"
		}
	}
	return c.Reply(http.StatusOK, verdict)
}
