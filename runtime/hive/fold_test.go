package hive

import (
	"flag"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// rows is a State in memory.
type rows map[string]string

func (r rows) Get(key string) []byte {
	if value, found := r[key]; found {
		return []byte(value)
	}
	return nil
}

func (r rows) Put(key string, value []byte) {
	if r[key] = string(value); value == nil {
		delete(r, key)
	}
}

func (r rows) List(prefix, from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, key := range slices.Sorted(maps.Keys(r)) {
			if strings.HasPrefix(key, prefix) && key >= from && !yield(key, []byte(r[key])) {
				return
			}
		}
	}
}

type fields = map[string]any

var (
	keys      = []string{strings.Repeat("a", 64), strings.Repeat("b", 64), strings.Repeat("c", 64)}
	anyKey    = rapid.SampledFrom(keys)
	limits, _ = protocol.NewLimits(protocol.Public)
	noon      = time.Unix(1_800_000_000-1_800_000_000%86400+43200, 0)
)

func read(by string, date int64, kind string, f fields) (*Message, error) {
	f["type"] = kind
	content, _ := json.Marshal(f, json.Deterministic(true))
	id := canon.Hash(fmt.Append(content, by, date))
	return Read(&nostr.Event{ID: id[len(id)-64:], Pubkey: by, CreatedAt: date, Kind: KindMessage, Tags: Logs.Tags(), Content: string(content)})
}

// drawMessage draws from so few names and dates that messages meet.
func drawMessage(t *rapid.T, kinds ...string) *Message {
	pick := func(choices ...any) any { return rapid.SampledFrom(choices).Draw(t, "choice") }
	key := func() string { return anyKey.Draw(t, "key") }
	by, id, date := key(), pick("x", "y"), noon.Unix()+rapid.Int64Range(0, 2).Draw(t, "date")
	kind := rapid.SampledFrom(kinds).Draw(t, "type")
	var f fields
	switch kind {
	case TypeProtocol:
		f = fields{"name": id, "match": "m", "body": pick("one", "two"), "tombstone": pick(false, true)}
	case TypeSession:
		f = fields{"session_id": id, "prompt": "p", "deadline": date + 86400*9, "quorum": pick(0, 1, 2), "resolver": key(), "pool": pick(0, 2, 3)}
	case TypeOffer:
		f = fields{"session_id": id, "offer": pick("one", "two")}
	case TypeSettle:
		payout := []fields{{"to": key(), "jelly": pick(1, 2)}, {"to": key(), "jelly": 1}}
		f = fields{"session_id": id, "status": pick(Settled, UnderQuorum), "payout": payout[:pick(0, 1, 2).(int)]}
	case TypeJoin:
		f = fields{"name": id, "owner_pubkey": key(), "is_bee": pick(true, false)}
	case TypeControl:
		f = fields{"bee": key(), "action": pick("pause", "resume")}
	case TypeAltkey:
		f = fields{pick("alt", "owner").(string): keys[(slices.Index(keys, by)+pick(1, 2).(int))%3], "revoke": pick(false, false, true)}
	case TypeProposal:
		f = fields{"proposal_id": id, "text": "t"}
	case TypeVote:
		f = fields{"proposal_id": id, "choice": pick("yes", "Yes", "no")}
	case TypeFeedback:
		f = fields{"result": id, "result_by": key(), "dir": pick("up", "down")}
	case TypeReport, TypeMute:
		f = fields{"subject": key(), "until": date}
	case TypeTip:
		f = fields{"to": key(), "amount": 1, "tx": id}
	default:
		f = fields{"intent": "i", "result": "r", "for": key(), "evm": id, "on": pick(true, false)}
	}
	m, err := read(by, date, kind, f)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// community folds messages, and holds each to what is true of every fold.
type community struct {
	rows
	turn     Turn
	accepted []*Message
}

func newCommunity() *community {
	c := &community{rows: rows{}}
	c.turn = Turn{State: c.rows, Limits: limits, Now: noon}
	return c
}

func (c *community) fold(t *rapid.T, m *Message) bool {
	before := maps.Clone(c.rows)
	c.turn.Seq++
	if err := c.turn.Fold(m); err != nil {
		if !maps.Equal(before, c.rows) || protocol.CodeOf(err) == "" {
			t.Fatalf("%v changed the state, or has no code", err)
		}
		return false
	}
	c.accepted = append(c.accepted, m)
	return true
}

func history(t *rapid.T, kinds ...string) *community {
	c := newCommunity()
	for range rapid.IntRange(10, 60).Draw(t, "messages") {
		c.fold(t, drawMessage(t, kinds...))
	}
	Audit(c.rows, t.Fatalf)
	return c
}

func TestAnyHistoryLeavesRowsThatAgreeAndInboxesThatAreWhole(t *testing.T) {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(folds)), func(k string) bool { return k == TypeSpend || k == TypeTransfer || k == TypeEpoch })
	rapid.Check(t, func(t *rapid.T) {
		c := history(t, append(kinds, TypeIntent, "unknown")...)
		for _, key := range keys {
			var want, got []string
			for _, m := range slices.Backward(c.accepted) {
				if strings.Contains(string(m.Payload), `"for":"`+key) {
					want = append(want, m.ID)
				}
			}
			for _, position := range Inboxes.All(c, key) {
				if entry, _ := Entries.Get(c, position); Feeds.Has(c, key, position) {
					got = append(got, entry.ID)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("the inbox has %v, want %v", got, want)
			}
		}
	})
}

// The registry must be what a consumer gets by folding the accepted events in the order of their dates.
func TestTheRegistryDoesNotDependOnTheOrderOfArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, want := history(t, TypeProtocol), map[string]*Message{}
		rank := func(m *Message) string { return fmt.Sprint(m.CreatedAt, !m.Fields.Tombstone) }
		slices.SortFunc(c.accepted, func(a, b *Message) int { return 2*strings.Compare(rank(a), rank(b)) - strings.Compare(a.ID, b.ID) })
		for _, m := range c.accepted {
			if last := want[m.Fields.Name]; last != nil && last.By != m.By {
				t.Fatal("a name has had two owners")
			}
			want[m.Fields.Name] = m
		}
		for name, m := range want {
			if got, _ := Protocols.Get(c, name); got.Event != m.ID || got.Tombstone != m.Fields.Tombstone {
				t.Fatalf("%s is %+v, want %+v", name, got, m)
			}
		}
	})
}

func TestSessionsKeepTheirTerms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := history(t, TypeSession, TypeOffer, TypeOffer, TypeSettle)
		for _, s := range Sessions.All(c) {
			offered, settled, paid := map[string]bool{}, false, 0.0
			for _, m := range c.accepted {
				switch {
				case m.Fields.SessionID != s.ID || m.Type == TypeSession:
				case settled || m.Type == TypeOffer && offered[m.By] || m.Type == TypeSettle && m.By != s.Resolver:
					t.Fatalf("%s was accepted", m.Payload)
				case m.Type == TypeOffer:
					offered[m.By] = true
				default:
					settled = true
				}
			}
			for _, p := range s.Payout {
				paid += p.Jelly.Float()
			}
			if paid > s.Pool.Float() || settled == (s.Status == Open) || s.Status == Settled && len(offered) < s.Quorum || s.Status == UnderQuorum && paid > 0 {
				t.Fatalf("%+v", s)
			}
		}
	})
}

func TestKeysAreLinkedOnlyWhileBothSaySo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, says := history(t, TypeAltkey, TypeAltkey, TypeAltkey, TypeProposal, TypeVote, TypeFeedback), map[string]bool{}
		slices.SortStableFunc(c.accepted, func(a, b *Message) int { return int(a.CreatedAt - b.CreatedAt) })
		for _, m := range c.accepted {
			says[m.By+" alt "+m.Fields.Alt+" owner "+m.Fields.Owner] = !m.Fields.Revoke
		}
		for _, owner := range keys {
			for _, alt := range keys {
				want := says[owner+" alt "+alt+" owner "] && says[alt+" alt  owner "+owner]
				if got := alt != owner && Principal(c, alt) == owner; got != want || got && Principal(c, owner) != owner {
					t.Fatalf("linked is %v, want %v", got, want)
				}
			}
		}
	})
}

func TestOnlyItsOwnerPausesABee(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCommunity()
		for range 40 {
			m := drawMessage(t, TypeJoin, TypeControl, TypeDND)
			before := Members.All(c)
			c.fold(t, m)
			for _, was := range before {
				if is, _ := Members.Get(c, was.Pubkey); is.Paused != was.Paused && m.By != was.OwnerPubkey || was.IsBee && is.OwnerPubkey != was.OwnerPubkey {
					t.Fatalf("%s by %s made %+v of %+v", m.Payload, m.By, is, was)
				}
			}
		}
	})
}

func TestThreeReportsADayCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, made, want := newCommunity(), map[string]int{}, map[string]int{}
		for range 50 {
			c.turn.Now = c.turn.Now.Add(time.Duration(rapid.IntRange(0, 4).Draw(t, "hours")) * time.Hour)
			m := drawMessage(t, TypeReport)
			c.fold(t, m)
			day := m.By + c.turn.Now.UTC().Format(time.DateOnly)
			if made[day]++; made[day] <= 3 {
				want[m.Fields.Subject]++
			}
		}
		for _, key := range keys {
			if got, _ := Standings.Get(c, key); got.Reports != want[key] {
				t.Fatalf("%d reports counted, want %d", got.Reports, want[key])
			}
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can give another
	m.Run()
}
