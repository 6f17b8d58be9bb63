package hive

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"beacon/persistence/hivestore"
	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func types(page wire.Value) []wire.Value { return wire.Pluck(page.List("items"), "type") }

// live has a community do one of everything, and checks each fold as soon as its event is acknowledged.
func live(t *testing.T, r relay) (ann, bee *member) {
	ann, bee = r.newcomer(), r.newcomer()
	bob := r.newcomer()
	bee.say("join", object{"name": "b", "owner_pubkey": ann.Public, "owner_name": "ann", "is_bee": true}).accepted()
	bob.say("control", object{"action": "pause", "bee": bee.Public}).refused("restricted", "owner")
	ann.say("control", object{"action": "pause", "bee": bee.Public}).accepted()
	bee.say("join", object{"name": "b", "owner_pubkey": bob.Public, "is_bee": true}).refused("restricted", "stays")
	r.fold("members/"+bee.Public).Want("paused", true, "owner_pubkey", ann.Public, "vouched", false)

	ann.say("protocol", object{"name": "tea", "match": "tea", "body": "Brew it."}).accepted()
	backdated := `{"type":"hive-protocol","name":"tea","match":"tea","body":"Mine."}`
	bob.publish(bob.Sign(time.Now().Unix()-600, 9, nostr.Tags{logs}, backdated)).refused("restricted", ann.Public)
	r.fold("protocols").Want("items.0.body", "Brew it.", "items.0.by", ann.Public)

	ann.say("session", object{"session_id": "a/b", "prompt": "p", "deadline": soon(), "quorum": 2, "resolver": bee.Public, "pool": 0.3}).accepted()
	settlement := func(shares ...float64) object {
		return object{"session_id": "a/b", "status": "ok", "pool": 99, "payout": []object{{"to": bob.Public, "jelly": shares[0]}, {"to": bee.Public, "jelly": shares[1]}}}
	}
	bob.say("offer", object{"session_id": "a/b", "offer": "mine"}).accepted()
	bob.say("offer", object{"session_id": "a/b", "offer": "again"}).refused("restricted", "one offer")
	bee.say("settle", settlement(0.1, 0.2)).refused("invalid", "quorum")
	bee.say("offer", object{"session_id": "a/b", "offer": "bee's"}).accepted()
	bob.say("settle", settlement(0.1, 0.2)).refused("restricted", "resolver")
	bee.say("settle", settlement(0.2, 0.2)).refused("invalid", "pool")
	r.fold("sessions?status=open").Want("items.0.offer_count", 2)
	bee.say("settle", settlement(0.1, 0.2)).accepted()
	r.fold("sessions/a%2Fb").Want("status", "ok", "payout.1.jelly", 0.2)
	r.fold("sessions?status=open").Want("items", []any{})

	result := bee.say("result", object{"intent_event": "e", "result": "r", "for": ann.Public}).accepted()
	bee.say("need", object{"intent": "cake", "for": ann.Public}).accepted()
	for range 2 {
		bob.say("tip", object{"from": bob.Public, "to": ann.Public, "amount": "2.5", "token": "JELLY", "tx": "0x1"}).accepted()
		ann.say("feedback", object{"result": result, "result_by": bee.Public, "dir": "up"}).accepted()
	}
	wire.Equal(t, "the feed", types(r.fold("feed/"+ann.Public)), []string{"hive-tip", "hive-need", "hive-result", "hive-settle"})
	first := r.fold("inbox/"+ann.Public+"?limit=1").Want("items.0.type", "hive-need", "has_more", true)
	r.fold("inbox/"+ann.Public+"?cursor="+first.Str("next_cursor")).Want("items.0.id", result, "has_more", false)
	r.fold("receipts").Want("items.0.claim", true, "items.0.payload.amount", "2.5")
	r.fold("gaps").Want("items.0.payload.intent", "cake")

	ann.say("altkey", object{"alt": bob.Public}).accepted()
	r.fold("members/"+bob.Public).Want("vouched", false)
	bob.say("altkey", object{"owner": ann.Public}).accepted()
	ann.say("wallet", object{"pubkey": bob.Public, "evm": "0x2"}).refused("invalid", "pubkey")
	ann.say("wallet", object{"pubkey": ann.Public, "evm": "0x2"}).accepted()
	ann.say("dnd", object{"on": true, "price": 3}).accepted()
	r.fold("members/"+ann.Public).Want("alts", []string{bob.Public}, "wallet.evm", "0x2", "dnd.on", true, "dnd.price", 3)

	ann.say("proposal", object{"proposal_id": "p", "text": "Fridays?", "deadline": soon()}).accepted()
	bee.say("vote", object{"proposal_id": "p", "choice": "Yes"}).accepted()
	for _, m := range []*member{ann, bob, ann, bob} { // one member
		m.say("vote", object{"proposal_id": "p", "choice": "no"}).accepted()
		m.say("report", object{"subject": bee.Public}).accepted()
		m.say("mute", object{"subject": bee.Public, "until": soon()}).accepted()
	}
	r.fold("proposals/p").Want("tally", object{"yes": 1, "no": 1}, "weighted", false)
	r.fold("reports").Want("items.0.counted", false, "items.1.counted", true)
	r.fold("members/"+bee.Public).Want("reports", 3, "muters", 1, "up", 1, "vouched", true)
	return ann, bee
}

func (r relay) snapshot(key string) (folds []wire.Value) {
	for _, path := range []string{"protocols", "sessions", "sessions/a%2Fb", "members", "feed/" + key, "reports", "mutes", "proposals", "receipts", "gaps"} {
		folds = append(folds, r.fold(path))
	}
	return folds
}

func (r relay) check() node.Result { return node.Run(r.t, nil, "", "check", "--data", r.Data) }

func TestFoldsOutlastAKillRetentionAndARestore(t *testing.T) {
	t.Parallel()
	r := serve(t)
	ann, bee := live(t, r)
	profile, need := bee.event(0, "{}"), bee.event(9, `{"type":"hive-need","intent":"jam","for":"`+ann.Public+`"}`, logs)
	bee.publish(profile).accepted()
	bee.publish(need).accepted()
	before := r.snapshot(ann.Public)
	r.Kill()
	r.Restart("--retain", "1s")
	bee = r.connect(bee.Key)
	node.Eventually(t, "retention", func() bool { // over HTTP, since a socket gets a NOTICE if it strikes during the query
		_, found := r.as(bee.Key, "POST", "/query", `[{"kinds":[9]}]`)
		return len(found.List("")) == 0
	})
	wantReason(t, bee.publish(need).Want("2", true).Str("3"), "duplicate", "")
	wire.Equal(t, "the folds", r.snapshot(ann.Public), before)
	wire.Equal(t, "profiles and channels", len(bee.query(object{"kinds": []int{0, 39000}})), 4)
	r.fold("bus").Want("gap", true, "events", []any{})

	backup, data := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
	wire.Equal(t, "backup", r.admin("backup", backup).Code, 0)
	wire.Equal(t, "restore", node.Run(t, nil, "", "restore", backup, "--data", data).Code, 0)
	restored := relay{node.StartIn(t, data, "--hive", "127.0.0.1:0"), t}
	wire.Equal(t, "the restored folds", restored.snapshot(ann.Public), before)
	wire.Equal(t, "channels", len(restored.newcomer().query(object{"kinds": []int{39000}})), 3)
	status, _ := restored.http("GET", "/hive/sessions/none", "")
	wire.Equal(t, "an unknown session", status, http.StatusNotFound)
	restored.Signal(syscall.SIGTERM)
	if checked := restored.check(); checked.Code != 0 {
		t.Error(checked)
	}
}

func TestCheckFindsDamage(t *testing.T) {
	t.Parallel()
	r := node.StartIn(t, filepath.Join(t.TempDir(), "data"), "--hive", "127.0.0.1:0")
	live(t, relay{r, t})
	r.Signal(syscall.SIGTERM)
	node.Plant(t, r.Data, func(db *store.Store) []store.Write {
		damage, err := hivestore.Read(db, func(view hivestore.View) ([]store.Write, error) {
			records := slices.Collect(view.After(0))
			last, forged := records[len(records)-1], records[len(records)-2].Save()
			log := forged[len(forged)-1]
			log.Value = []byte(strings.Replace(string(log.Value), "hive-report", "hive-rapport", 1))
			return []store.Write{last.Withdraw()[1], log, {Key: hivestore.RowKey(hive.Tallies.Key("p", "no")), Delete: true}}, nil
		})
		must(t, err)
		return damage
	})
	checked := relay{r, t}.check()
	for _, problem := range []string{"an index entry is missing", "id is not the hash", `"proposals/p"`} {
		if checked.Code != 1 || !strings.Contains(checked.Stdout+checked.Stderr, problem) {
			t.Errorf("want %q in %v", problem, checked)
		}
	}
}
