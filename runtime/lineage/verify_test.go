package lineage_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// sample has a genesis, two reshapes, a change of trust and a last reshape.
func sample() *chain {
	c := newChain()
	c.reshape(`{"n":1}`)
	c.reshape(`{"n":2,"list":[1,2]}`)
	c.trust(protocol.Trusted)
	c.reshape(`{"n":3}`)
	return c
}

func bothForms(t *testing.T, test func(t *testing.T, snapshots bool)) {
	t.Run("with snapshots", func(t *testing.T) { test(t, true) })
	t.Run("without snapshots", func(t *testing.T) { test(t, false) })
}

// wantNamed checks that a verdict blames a field of a revision.
func wantNamed(t *testing.T, what string, verdict lineage.Verdict, rev int, check string) {
	t.Helper()
	named := slices.ContainsFunc(verdict.Problems, func(p lineage.Problem) bool { return p.Rev == rev && p.Check == check && p.Message != "" })
	if verdict.Valid || !named {
		t.Errorf("%s: want %s of revision %d named, got %+v", what, check, rev, verdict)
	}
}

func TestAnUntouchedLineageIsValid(t *testing.T) {
	bothForms(t, func(t *testing.T, snapshots bool) {
		c := sample()
		if v := c.verify(c.page(snapshots)); !v.Valid || v.Revisions != 5 || v.HeadHash != c.head.HeadHash || len(v.Problems) != 0 {
			t.Errorf("got %+v", v)
		}
	})
}

func TestEachAlteredFieldIsCaughtAndNamed(t *testing.T) {
	other := strings.Repeat("1", 64)
	alterations := []struct {
		field, check string
		alter        func(*lineage.Revision)
	}{
		{"beacon_id", "hash", func(r *lineage.Revision) { r.BeaconID = "bcn_other" }},
		{"rev", "rev", func(r *lineage.Revision) { r.Rev += 10 }},
		{"ts", "hash", func(r *lineage.Revision) { r.TS = "2001-01-01T00:00:00.000Z" }},
		{"the spelling of ts", "hash", func(r *lineage.Revision) { r.TS = r.TS[:len(r.TS)-1] + "+00:00" }},
		{"actor", "actor", func(r *lineage.Revision) { r.Actor = "ent_other" }},
		{"change_kind", "hash", func(r *lineage.Revision) { r.ChangeKind = lineage.Fork }},
		{"reason", "hash", func(r *lineage.Revision) { r.Reason = new("") }},
		{"changes", "hash", func(r *lineage.Revision) { r.Changes = jsontext.Value(`{"meta":0}`) }},
		{"owner_sig", "hash", func(r *lineage.Revision) { r.OwnerSig = new(signing.NewKey().Sign("x")) }},
		{"prev_hash", "prev_hash", func(r *lineage.Revision) { r.PrevHash = other }},
		{"snapshot", "hash", func(r *lineage.Revision) { r.Snapshot = jsontext.Value(`{"handle":"mallory"}`) }},
		{"hash", "hash", func(r *lineage.Revision) { r.Hash = other }},
		{"server_sig", "server_sig", func(r *lineage.Revision) { r.ServerSig = signing.NewKey().Sign("x") }},
		{"server_sig, to nothing", "server_sig", func(r *lineage.Revision) { r.ServerSig = "" }},
		{"diff, to one that does not apply", "diff", func(r *lineage.Revision) { r.Diff = jsontext.Value(`[{"op":"remove","path":"/no"}]`) }},
		{"diff, to no patch", "diff", func(r *lineage.Revision) { r.Diff = jsontext.Value(`7`) }},
	}
	bothForms(t, func(t *testing.T, snapshots bool) {
		c := sample()
		for _, a := range alterations {
			for rev := range c.revisions {
				page := c.page(snapshots)
				a.alter(&page.Revisions[rev])
				verdict := c.verify(page)
				wantNamed(t, a.field, verdict, page.Revisions[rev].Rev, a.check)
				if !verdict.Valid && verdict.Problems[0].Rev < rev {
					t.Errorf("%s of revision %d: an earlier one is blamed: %+v", a.field, rev, verdict)
				}
			}
		}
	})
}

func TestADiffThatGivesAnotherSnapshotIsCaught(t *testing.T) {
	c := sample()
	for snapshots, check := range map[bool]string{true: "diff", false: "hash"} {
		for rev := range c.revisions {
			page := c.page(snapshots)
			r := &page.Revisions[rev]
			r.Diff = append(bytes.TrimSuffix(r.Diff, []byte("]")), `,{"op":"add","path":"/purpose","value":"forged"}]`...)
			wantNamed(t, "a further step", c.verify(page), rev, check)
		}
	}
}

func TestDroppedSwappedAndRepeatedRevisionsAreCaught(t *testing.T) {
	bothForms(t, func(t *testing.T, snapshots bool) {
		c := sample()
		for rev := range len(c.revisions) - 1 {
			dropped, swapped, repeated := c.page(snapshots), c.page(snapshots), c.page(snapshots)
			dropped.Revisions = slices.Delete(dropped.Revisions, rev, rev+1)
			swapped.Revisions[rev], swapped.Revisions[rev+1] = swapped.Revisions[rev+1], swapped.Revisions[rev]
			repeated.Revisions = slices.Insert(repeated.Revisions, rev+1, repeated.Revisions[rev+1])
			for what, page := range map[string]*lineage.Page{"dropped": dropped, "swapped": swapped, "repeated": repeated} {
				wantNamed(t, what, c.verify(page), rev+1, "rev")
				wantNamed(t, what, c.verify(page), rev+1, "prev_hash")
			}
		}
	})
}

func TestALineageMustBeWholeAndOfItsBeacon(t *testing.T) {
	c := sample()
	wantNamed(t, "empty", c.verify(&lineage.Page{BeaconID: beaconID}), 0, "rev")

	page := c.page(false)
	page.HasMore = true
	wantNamed(t, "a first page", c.verify(page), 4, "has_more")

	page = c.page(false)
	page.BeaconID = "bcn_other"
	wantNamed(t, "under another name", c.verify(page), 4, "beacon_id")

	page = c.page(false)
	page.Revisions = page.Revisions[:4]
	if head := c.verify(page).HeadHash; head != c.revisions[3].Hash {
		t.Errorf("a lineage cut short states the head %s", head)
	}
}

func TestAnotherKeyOrDomainIsCaught(t *testing.T) {
	c := sample()
	for what, verifier := range map[string]*lineage.Verifier{
		"key":    {Domain: domain, ServerKey: signing.NewKey().Public()},
		"domain": {Domain: "other.test", ServerKey: c.notary.Key.Public()},
	} {
		wantNamed(t, what, verifier.Page(c.page(true)), 0, "server_sig")
	}
}

// The server's key can make any hash good again, so only the owner's signature shows that the owner did not ask.
func TestTheServerCannotForgeTheOwnersChange(t *testing.T) {
	for what, forge := range map[string]func(*lineage.Revision){
		"other changes":  func(r *lineage.Revision) { r.Changes = jsontext.Value(`{"meta":0}`) },
		"no signature":   func(r *lineage.Revision) { r.OwnerSig = nil },
		"a stranger's":   func(r *lineage.Revision) { r.OwnerSig = new(signing.NewKey().Sign("x")) },
		"as an operator": func(r *lineage.Revision) { r.OwnerSig, r.Actor = nil, lineage.Operator },
	} {
		c := sample()
		page := c.page(true)
		r := &page.Revisions[4]
		forge(r)
		r.Hash = must(canon.HashOf(r.Hashed))
		r.ServerSig = c.notary.Key.Sign(fmt.Sprintf("%s|revision|%s|4|%s", domain, beaconID, r.Hash))
		wantNamed(t, what, c.verify(page), 4, "owner_sig")
	}
}

// Signatures are checked in batches, and a bad one must be traced to its own revision in any of them.
func TestOneBadSignatureAmongManyIsNamed(t *testing.T) {
	c := newChain()
	for n := range 300 {
		c.reshape(fmt.Sprint(n))
	}
	for _, rev := range []int{127, 128, 300} {
		page := c.page(false)
		page.Revisions[rev].ServerSig = page.Revisions[1].ServerSig
		verdict := c.verify(page)
		if wantNamed(t, "a copied signature", verdict, rev, "server_sig"); len(verdict.Problems) != 1 {
			t.Errorf("want one problem, got %+v", verdict.Problems)
		}
	}
}
