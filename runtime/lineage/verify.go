package lineage

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Verdict is the reply of GET /v1/beacons/<ref>/lineage/verify.
type Verdict struct {
	Valid     bool      `json:"valid"`
	Revisions int       `json:"revisions"`
	HeadHash  string    `json:"head_hash"`
	Problems  []Problem `json:"problems"`
}

// Problem is one thing wrong with one revision. Check names the field whose check failed.
type Problem struct {
	Rev     int    `json:"rev"`
	Check   string `json:"check"`
	Message string `json:"message"`
}

// maxProblems bounds a verdict: one break can make every later revision look wrong.
const maxProblems = 100

// Verifier walks a lineage from its genesis, in constant memory. A revision that comes without its snapshot has it
// rebuilt from the diffs, and the hash then proves both.
type Verifier struct {
	Domain    signing.Domain
	ServerKey signing.PublicKey

	verdict    Verdict
	signatures signing.Verifier
	waiting    map[string]*claims // by public key, to be checked in one batch
	previous   *Revision
	owner      protocol.Snapshot // as of the genesis
}

// claims are signatures by one key, each with the problem that it is if it does not verify.
type claims struct {
	signed   []signing.Signed
	problems []Problem
}

const claimsPerBatch = 128

// Add checks the next revision.
func (v *Verifier) Add(revision *Revision) {
	r := *revision
	before := jsontext.Value(nothing)
	if v.previous != nil {
		before = v.previous.Snapshot
	}
	v.checkPlace(&r)
	v.checkSnapshot(&r, before)
	if hash, err := canon.HashOf(r.Hashed); err != nil || hash != r.Hash {
		v.problem(&r, "hash", "its content does not have the hash that it states")
	}
	v.claim(&r, "server_sig", v.ServerKey.String(), v.Domain.Revision(r.BeaconID, r.Rev, r.Hash), r.ServerSig)
	if v.previous == nil {
		_ = json.Unmarshal(r.Snapshot, &v.owner) // without an owner, the owner's signatures fail below
	}
	v.checkOwner(&r)
	v.previous = &r
	v.verdict.Revisions++
}

// Verdict says whether all that was added is a lineage. It cannot tell whether later revisions exist: compare
// HeadHash with a card for that.
func (v *Verifier) Verdict() Verdict {
	for key := range v.waiting {
		v.settle(key)
	}
	verdict := v.verdict
	if v.previous == nil {
		verdict.Problems = []Problem{{Check: "rev", Message: "there is no genesis"}}
	} else {
		verdict.HeadHash = v.previous.Hash
	}
	slices.SortStableFunc(verdict.Problems, func(a, b Problem) int { return a.Rev - b.Rev })
	verdict.Valid = len(verdict.Problems) == 0
	return verdict
}

// Page verifies a saved lineage, which must be whole.
func (v *Verifier) Page(page *Page) Verdict {
	for i := range page.Revisions {
		v.Add(&page.Revisions[i])
	}
	if last := v.previous; last != nil && last.BeaconID != page.BeaconID {
		v.problem(last, "beacon_id", "it is not the beacon that the lineage names")
	}
	if last := v.previous; last != nil && page.HasMore {
		v.problem(last, "has_more", "this is only the first page of the lineage; `beacon lineage --json` saves all of it")
	}
	return v.Verdict()
}

func (v *Verifier) problem(r *Revision, check, format string, args ...any) {
	v.note(Problem{r.Rev, check, fmt.Sprintf(format, args...)})
}

func (v *Verifier) note(p Problem) {
	if len(v.verdict.Problems) < maxProblems {
		v.verdict.Problems = append(v.verdict.Problems, p)
	}
}

func (v *Verifier) checkPlace(r *Revision) {
	rev, link := 0, NoHash
	if p := v.previous; p != nil {
		if rev, link = p.Rev+1, p.Hash; r.BeaconID != p.BeaconID {
			v.problem(r, "beacon_id", "it belongs to another beacon than the revision before it")
		}
	}
	switch {
	case r.Rev > rev:
		v.problem(r, "rev", "revision %d should be here: it is missing or out of order", rev)
	case r.Rev < rev:
		v.problem(r, "rev", "it is repeated or out of order: revision %d should be here", rev)
	}
	if r.PrevHash != link {
		v.problem(r, "prev_hash", "it does not link to the revision before it")
	}
}

// checkSnapshot leaves r with a snapshot, if it has one or its diff gives one.
func (v *Verifier) checkSnapshot(r *Revision, before []byte) {
	rebuilt, err := apply(before, r.Diff)
	if r.Snapshot == nil {
		if r.Snapshot = rebuilt; err != nil {
			v.problem(r, "diff", "it does not apply to the snapshot before it")
		}
		return
	}
	if stated, _ := canon.Of(r.Snapshot); err != nil || !bytes.Equal(stated, rebuilt) {
		v.problem(r, "diff", "it does not turn the snapshot before it into this one")
	}
}

func (v *Verifier) checkOwner(r *Revision) {
	signed, err := v.ownerSigned(r)
	switch {
	case err == nil && signed == nil:
		if r.Actor != Operator && r.Actor != System {
			v.problem(r, "actor", "only the node or its operator makes a change of kind %.32q", r.ChangeKind)
		}
	case err != nil || r.OwnerSig == nil:
		v.problem(r, "owner_sig", "it lacks the owner's signature, or what that covers")
	case r.Actor != v.owner.EntityID:
		v.problem(r, "actor", "it is not the beacon's owner")
	default:
		// Of two spellings, the one to check is the first unless the second is signed.
		if owner, err := signing.ParsePublicKey("", v.owner.OwnerPubkey); err != nil || len(signed) == 1 || !owner.Verify(signed[1], *r.OwnerSig) {
			v.claim(r, "owner_sig", v.owner.OwnerPubkey, signed[0], *r.OwnerSig)
		}
	}
}

// ownerSigned lists the strings that the owner may have signed for a revision: none if the change was not the owner's.
func (v *Verifier) ownerSigned(r *Revision) ([]string, error) {
	switch r.ChangeKind {
	case Reshape:
		signed, err := v.Domain.Reshape(r.BeaconID, r.Rev-1, r.Changes)
		return []string{signed}, err
	case Genesis, Fork:
		var origin Origin
		if err := json.Unmarshal(r.Changes, &origin); err != nil {
			return nil, err
		}
		if origin.Entity == nil {
			return v.Domain.Beacon(origin.Challenge, origin.Beacon, origin.ForkOf)
		}
		signed, err := v.Domain.Acquire(origin.Challenge, origin.Entity, origin.Beacon)
		return []string{signed}, err
	}
	return nil, nil
}

func (v *Verifier) claim(r *Revision, check, key, message, signature string) {
	if v.waiting == nil {
		v.waiting = map[string]*claims{}
	}
	if v.waiting[key] == nil {
		v.waiting[key] = new(claims)
	}
	c := v.waiting[key]
	c.signed = append(c.signed, signing.Signed{Message: message, Signature: signature})
	c.problems = append(c.problems, Problem{r.Rev, check, "the signature does not verify for this key and domain"})
	if len(c.signed) == claimsPerBatch {
		v.settle(key)
	}
}

func (v *Verifier) settle(key string) {
	c := v.waiting[key]
	delete(v.waiting, key)
	valid, err := v.signatures.Verify(key, c.signed)
	for i, problem := range c.problems {
		if err != nil || !valid[i] {
			v.note(problem)
		}
	}
}
