package api

import (
	"cmp"
	"net/http"
	"time"

	"beacon/actors/beacon"
	"beacon/actors/claim"
	"beacon/actors/core"
	"beacon/actors/entity"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/gateway/edge"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// The purposes of a challenge.
const (
	forAcquire = "acquire"
	forAuth    = "auth"
	forBeacon  = "beacon"
)

const challengeLife = 5 * time.Minute

func (s *Server) difficulty(purpose string) int {
	if purpose == forAuth {
		return 0
	}
	return s.Limits.Get(protocol.PowBits)
}

func (s *Server) challenge(c *call) error {
	purpose := cmp.Or(protocol.Fold(c.Param("purpose")), forAcquire)
	if err := protocol.CheckChoice("purpose", purpose, []string{forAcquire, forAuth, forBeacon}); err != nil {
		return err
	}
	expires := now().Add(challengeLife)
	return c.Reply(http.StatusOK, protocol.Challenge{
		Nonce: s.Notary.Nonce(purpose, expires), Purpose: purpose, Difficulty: s.difficulty(purpose), ExpiresAt: expires,
	})
}

// redeem checks an answer, and returns a change that begins by spending its challenge.
func (s *Server) redeem(purpose string, answer protocol.Answer, pubkey string) (*round.Change, error) {
	expires, err := s.Notary.CheckNonce(purpose, answer.Nonce, now())
	if err != nil {
		return nil, err
	}
	return claim.Spend(answer.Nonce, expires), signing.CheckWork(answer, pubkey, s.difficulty(purpose))
}

func (s *Server) acquire(c *call) error {
	var request protocol.AcquireRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	change, pubkey, err := s.proveAcquire(&request)
	if err != nil {
		return err
	}
	create, err := s.declareEntity(&request, pubkey)
	if err != nil {
		return err
	}
	key, credential := signing.NewAPIKey(create.Entity.ID)
	create.Entity.KeyHash = credential.KeyHash
	if err := s.acquires.Take(c.From, s.Limits, protocol.AcquiresPerHourPerAddress, time.Hour); err != nil {
		return err
	}
	if err := s.change(c, change.Then(wave.Entity(create.Entity.ID), create)); err != nil {
		s.acquires.GiveBack(c.From)
		return err
	}
	c.subject.entity = create.Entity.ID
	return s.grant(c, protocol.Grant{Entity: &create.Entity.Entity, APIKey: key}, create.Beacon)
}

// proveAcquire checks the invite, the work and the signature.
func (s *Server) proveAcquire(request *protocol.AcquireRequest) (change *round.Change, pubkey signing.PublicKey, err error) {
	if s.config.Invite != "" && !edge.SameSecret(request.Invite, s.config.Invite) {
		if request.Invite != "" {
			return nil, pubkey, protocol.Forbidden.Errorf("the invite is not this node's")
		}
		return nil, pubkey, protocol.Forbidden.Errorf("this node is for the invited: %s", protocol.SendInvite)
	}
	if !request.AcceptCharter {
		return nil, pubkey, protocol.Invalid("accept_charter", "must be true; read /charter first")
	}
	if request.Entity == nil {
		return nil, pubkey, protocol.Invalid("entity", "is required")
	}
	if pubkey, err = signing.ParsePublicKey("pubkey", request.Pubkey); err != nil {
		return nil, pubkey, err
	}
	if change, err = s.redeem(forAcquire, request.Challenge, request.Pubkey); err != nil {
		return nil, pubkey, err
	}
	signed, err := s.domain().Acquire(request.Challenge, request.Entity, request.Beacon)
	if err != nil {
		return nil, pubkey, err
	}
	return change, pubkey, pubkey.Check(signed, request.Signature)
}

func (s *Server) declareEntity(request *protocol.AcquireRequest, pubkey signing.PublicKey) (*entity.Create, error) {
	var declared protocol.EntityDeclaration
	if err := protocol.Decode("entity", request.Entity, &declared); err != nil {
		return nil, err
	}
	e := protocol.Entity{
		ID: protocol.NewID(protocol.EntityPrefix), Pubkey: pubkey.String(),
		Handle: declared.Handle, Kind: cmp.Or(declared.Kind, "agent"), Origin: declared.Origin,
	}
	if err := cmp.Or(
		protocol.CheckHandle("entity.handle", e.Handle),
		protocol.CheckChoice("entity.kind", e.Kind, protocol.Kinds),
		s.Limits.Check(protocol.TextBytes, "entity.origin", len(e.Origin)),
	); err != nil {
		return nil, err
	}
	origin := lineage.Origin{Entity: request.Entity, Beacon: request.Beacon, Challenge: request.Challenge}
	first, err := s.declareBeacon(&e, e.Handle, protocol.Shape{}, origin, lineage.Cause{OwnerSig: &request.Signature})
	return &entity.Create{Entity: catalog.Entity{Entity: e}, Beacon: first}, err
}

// grant answers with a new beacon and its certificate.
func (s *Server) grant(c *call, grant protocol.Grant, created *beacon.Create) (err error) {
	c.subject.handle = created.Snapshot.Handle
	grant.Beacon = s.shown(c, created.Result.Beacon)
	if grant.Certificate, err = s.Notary.Certificate(grant.Beacon); err != nil {
		return err
	}
	return c.Reply(http.StatusCreated, grant)
}

func (s *Server) login(c *call) error {
	var request protocol.AuthRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	pubkey, err := signing.ParsePublicKey("pubkey", request.Pubkey)
	if err != nil {
		return err
	}
	change, err := s.redeem(forAuth, request.Challenge, request.Pubkey)
	if err != nil {
		return err
	}
	if err := pubkey.Check(s.domain().Auth(request.Challenge.Nonce), request.Signature); err != nil {
		return err
	}
	id, err := store.Read(s.Store, func(view *store.View) (string, error) {
		return catalog.Holder(view, catalog.Pubkeys.Name(pubkey.String()))
	})
	if id == "" {
		return cmp.Or[error](err, protocol.NotFound.Errorf("no entity has this public key; %s", protocol.AcquireAgain))
	}
	key, credential := signing.NewAPIKey(id)
	c.subject.entity, c.need = id, core.Essential
	step := &entity.Login{KeyHash: credential.KeyHash}
	if err := s.change(c, change.Then(wave.Entity(id), step)); err != nil {
		return err
	}
	return c.Reply(http.StatusOK, protocol.Grant{Entity: &step.Result, APIKey: key})
}
