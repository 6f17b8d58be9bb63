package board

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "8") != nil {
		os.Exit(2)
	}
	m.Run()
}

func TestTimeAloneChangesTheStateOfWork(t *testing.T) {
	for _, c := range []struct {
		stored, generation string
		now                int64
		want               string
	}{
		{Claimed, "g", 49, Claimed}, {Claimed, "g", 50, Unclaimed}, {Submitted, "g", 50, Submitted}, {Submitted, "g", 100, Expired},
		{Claimed, "other", 50, RecoveryRequired}, {Unclaimed, "other", 100, Expired}, {Accepted, "other", 100, Accepted}, {Cancelled, "other", 100, Cancelled},
	} {
		w := Work{Stored: c.stored, Generation: "g", ClaimExpires: 50, Deadline: 100}
		if got := w.State(Moment{Now: c.now, Generation: c.generation}); got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestALapsedClaimIsFencedOff(t *testing.T) {
	work := Work{ID: "w", Stored: Claimed, Requester: "alice", Worker: "bob", Fence: 1, ClaimExpires: 50, Deadline: 200}
	move := func(account string, command Command) protocol.Code {
		next := work
		_, err := next.Apply(Move{Envelope: &Envelope{Command: command}, Document: new(Document), Caller: &Caller{Account: Account{ID: account}}, At: Moment{Now: 50}})
		if err == nil {
			work = next
		}
		return protocol.CodeOf(err)
	}
	for i, step := range []struct {
		account string
		Command
		want protocol.Code
	}{
		{"bob", Command{Operation: "work.renew", Amount: 1, TTL: 60}, WorkStateConflict},
		{"bob", Command{Operation: "work.claim", TTL: 151}, InvalidTTL},
		{"bob", Command{Operation: "work.claim", TTL: 60}, ""},
		{"bob", Command{Operation: "work.renew", Amount: 1, TTL: 150}, WorkFenceMismatch},
		{"bob", Command{Operation: "work.renew", Amount: 2, TTL: 150}, ""},
	} {
		if got := move(step.account, step.Command); got != step.want {
			t.Errorf("step %d got %q", i, got)
		}
	}
}

func TestAllowanceStartsAgainAtMidnightOnly(t *testing.T) {
	spent := Usage{Day: 5, Used: 70, Incoming: 10}
	for now, want := range map[int64]int64{5*Day - 1: 40, 6*Day - 1: 40, 6 * Day: 100} {
		if got := spent.On(now).Remaining(100); got != want {
			t.Errorf("at %d there is %d left", now, got)
		}
	}
}

func TestASieveNeverLosesAMatchAndRulesOutMostElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &Post{Message: Message{Text: rapid.StringN(1, 100, -1).Draw(t, "text"), Room: "room"}}
		var sieve Sieve
		sieve.Add(p)
		from := rapid.IntRange(0, len(p.Text)).Draw(t, "from")
		query := protocol.Fold(p.Text[from:rapid.IntRange(from, len(p.Text)).Draw(t, "to")])
		if !(Search{Text: query, Room: "room"}).Sifter()(sieve.Bits[:]) || (Search{Text: query, Room: "other"}).Sifter()(sieve.Bits[:]) {
			t.Fatalf("the sieve is wrong about %q", query)
		}
	})
}

func TestAMessageIsCanonicalAndNoLargerThanItsSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, hash := rapid.String(), Hash(nil)
		p := Post{Message: Message{
			ID: hash[:32], Author: hash, SHA256: hash, To: hash, ReplyTo: hash[:32], DelegationID: hash, PublicKey: hash, Signature: hash, Handle: "h", Curated: true,
			CreatedAt: 1 << 40, Sequence: 1 << 40, Text: text.Draw(t, "text"), SignedPayload: text.Draw(t, "payload"), Reason: text.Draw(t, "reason"),
		}}
		m := p.Shown(make([]Blob, rapid.IntRange(0, 2).Draw(t, "attachments")))
		encoded := Encode(&m)
		if canonical, err := canon.Append(nil, encoded); err != nil || string(canonical) != string(encoded) || len(encoded) > m.Size() {
			t.Fatalf("%s has %d bytes, a size of %d, and the canonical form %s", encoded, len(encoded), m.Size(), canonical)
		}
	})
}
