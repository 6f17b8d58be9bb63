package hits

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"beacon/persistence/store"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestWhatGot200SurvivesAKill(t *testing.T) {
	t.Parallel()
	s := serve(t)
	want := map[string]int64{}
	for round := range 2 {
		var senders sync.WaitGroup
		for sender := range 12 { // enough for the totals to be folded
			var hits []object
			for i := range 500 {
				path := fmt.Sprintf("/a/page/with/a/long/name/%d", (round+sender)*100+i)
				hits, want[path] = append(hits, hit(path, gptBot)), want[path]+1
			}
			senders.Go(func() { s.send(hits...) })
		}
		senders.Wait()
		s.Kill()
		s.Restart()
		wire.Equal(t, "paths", by(s.report(), "path"), want)
	}
	if lines := strings.Count(s.admin("export"), "\n") + 1; lines != 12_000 {
		t.Errorf("%d hits were exported", lines)
	}
	s.check()
}

func TestAnAddressIsStoredAsAStableKeyedHash(t *testing.T) {
	t.Parallel()
	const address = "198.51.100.77"
	s, other, discarding := serve(t), serve(t), serve(t, "--hits-addresses", "discard")
	for _, s := range []*site{s, other, discarding} {
		s.send(hit("/before", gptBot, "ip", address, "headers", object{"x-forwarded-for": address}))
	}
	s.Kill()
	if !s.holds("/before") || s.holds(address) || s.holds("\xc6\x33\x64\x4d") || s.holds(s.key) {
		t.Error("the data folder must hold the hit, and neither its address nor the key")
	}
	s.Restart()
	s.send(hit("/after", gptBot, "ip", "::ffff:"+address), hit("/another", gptBot, "ip", "198.51.100.78"))
	stored := s.stored()
	hash := stored["/before"].Str("address")
	stored["/after"].Want("address", hash)
	if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(hash) || stored["/another"].Is("address", hash) || other.stored()["/before"].Is("address", hash) {
		t.Errorf("%s must be a hash of its own, by the node's own key", hash)
	}
	if discarding.stored()["/before"].Has("address") {
		t.Error("an address was not discarded")
	}
}

func TestKeysAreListedChangedAndRevoked(t *testing.T) {
	t.Parallel()
	s := serve(t)
	wide := wire.Parse(t, s.addKey("--json", "*.Example.org", "WWW.other.net:8080")).Want("hosts", []string{"*.example.org", "other.net"})
	for host, status := range map[string]int{"example.org": 200, "a.b.example.org": 200, "other.net": 200, "notexample.org": 403} {
		s.post(wide.Str("key"), batch(host, hit("/", gptBot))).expect(status)
	}
	s.post(s.addKey("*"), batch("any.test", hit("/", gptBot))).expect(200)
	s.admin("revoke-key", wide.Str("id"))
	s.admin("revoke-key", s.key)
	s.post(wide.Str("key"), "{}").refused(401, "UNAUTHORIZED")
	s.post(s.key, "{}").refused(401, "UNAUTHORIZED")
	if list := s.admin("list-keys"); strings.Count(list, "revoked") != 2 || strings.Count(list, "active") != 1 || strings.Contains(list, "hk_") {
		t.Errorf("the keys are:\n%s", list)
	}
	contains(t, s.try("revoke-key", "000000000000").Stderr, "no site key")
	contains(t, s.try("add-key", "not a host").Stderr, "is not a host")
	contains(t, s.try("add-key", "example.com", "--key", "short").Stderr, "8 to 256")
	contains(t, (&site{Node: node.Start(t), t: t}).try("list-keys").Stderr, "start it with --hits")
}

func (s *site) backup() string {
	path := filepath.Join(s.t.TempDir(), "backup")
	succeeded(s.t, node.Run(s.t, nil, "", "admin", "--data", s.Data, "backup", path))
	return path
}

func restore(t *testing.T, backup string) *site {
	data := filepath.Join(t.TempDir(), "data")
	succeeded(t, node.Run(t, nil, "", "restore", backup, "--data", data))
	return &site{Node: node.StartIn(t, data, hitsOn...), t: t}
}

func TestARestoreSilencesNoSite(t *testing.T) {
	t.Parallel()
	old, good := &site{Node: node.Start(t, hitsOn...), t: t}, batch("example.com", hit("/", gptBot))
	beforeAnyKey := old.backup()
	old.key = old.addKey("example.com")
	revoked := old.addKey("example.com")
	old.admin("revoke-key", revoked)
	old.send(hit("/", gptBot))
	backup := old.backup()
	lost := old.addKey("example.com")

	restore(t, beforeAnyKey).post(lost, good).refused(503, "INTERNAL_ERROR")
	s := restore(t, backup)
	s.post(old.key, good).expect(200)
	s.post(revoked, good).refused(401, "UNAUTHORIZED")
	s.post(lost, good).refused(503, "INTERNAL_ERROR")
	succeeded(t, node.Run(t, nil, lost+"\r\n", "admin", "--data", s.Data, "hits", "add-key", "example.com", "--key", "-"))
	s.Kill()
	s.Restart()
	s.post(lost, good).expect(200)
	s.post("still-unknown", good).refused(503, "INTERNAL_ERROR")
	contains(t, s.try("list-keys").Stderr, "end-restore")
	s.admin("end-restore")
	s.post("still-unknown", good).refused(401, "UNAUTHORIZED")
	s.report().Want("total.hits", 3)
}

func TestTheReportOutlivesTheHitsThatRetentionCuts(t *testing.T) {
	t.Parallel()
	s := serve(t, "--retain-bytes", "1")
	s.send(hit("/a", gptBot), hit("/b", "ClaudeBot"))
	node.Eventually(t, "the hits to go", func() bool { return s.admin("export") == "" })
	wire.Equal(t, "paths", by(s.report(), "path"), object{"/a": 1, "/b": 1})
	s.post("unknown", "{}").refused(401, "UNAUTHORIZED") // retention's gap is not a restore's
	s.check()
}

// It is not parallel: a process that another test is starting would briefly share this one's lock on the folder.
func TestCheckFindsDamage(t *testing.T) {
	s := serve(t)
	s.send(hit("/a", gptBot))
	s.send(hit("/b", gptBot))
	s.Signal(os.Interrupt)
	for _, c := range []struct {
		prefix store.Key
		value  []byte // nil deletes
		want   string
	}{
		{store.NewKey(store.HitsLog), nil, "not what its hits add up to"},
		{store.NewKey(store.HitsLog), []byte{9}, "a block of hits cannot be read"},
		{store.NewKey(store.HitsState, "part"), nil, "not what its hits add up to"},
		{store.NewKey(store.HitsState, "day"), nil, "have no totals"},
		{store.NewKey(store.HitsState, "key"), []byte("{}"), "site key"},
	} {
		undo := s.plant(c.prefix, store.Write{Value: c.value, Delete: c.value == nil})
		result := node.Run(t, nil, "", "check", "--data", s.Data)
		if contains(t, result.Stdout+result.Stderr, c.want); result.Code == 0 {
			t.Errorf("the check passed despite: %s", c.want)
		}
		s.plant(c.prefix, undo)
	}
	s.check()
}

// plant writes to a stopped node, by default over the last key under a prefix, and returns the write that undoes that.
func (s *site) plant(prefix store.Key, w store.Write) (undo store.Write) {
	node.Plant(s.t, s.Data, func(db *store.Store) []store.Write {
		_, err := store.Read(db, func(view *store.View) (any, error) {
			return nil, view.Scan(prefix, nil, func(key store.Key, value []byte) (bool, error) {
				undo = store.Write{Key: slices.Clone(key), Value: slices.Clone(value)}
				return true, nil
			})
		})
		if err != nil {
			s.t.Fatal(err)
		}
		if w.Key == nil {
			w.Key = undo.Key
		}
		return []store.Write{w}
	})
	return undo
}
