package data

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beacon/persistence/store"
	"beacon/tests/node"
)

// firstKey returns the first key of a space with its value, and fails if it has none.
func firstKey(t *testing.T, data string, space store.Space) (first store.Write) {
	t.Helper()
	node.WithStore(t, data, func(db *store.Store) { first = firstIn(t, db, space) })
	return first
}

func firstIn(t *testing.T, db *store.Store, space store.Space) store.Write {
	t.Helper()
	first, err := store.Read(db, func(view *store.View) (w store.Write, err error) {
		err = view.Scan(store.NewKey(space), nil, func(key store.Key, value []byte) (bool, error) {
			w = store.Write{Key: slices.Clone(key), Value: slices.Clone(value)}
			return false, nil
		})
		return w, err
	})
	if must(t, err); first.Key == nil {
		t.Fatalf("there is no key in the space %q", space)
	}
	return first
}

func copyOf(t *testing.T, data string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "copy")
	must(t, os.CopyFS(copied, os.DirFS(data)))
	return copied
}

func wantDamage(t *testing.T, data, named string) {
	t.Helper()
	result := node.Run(t, nil, "", "check", "--data", data)
	if said := result.Stdout + result.Stderr; result.Code != 1 || !strings.Contains(said, named) || strings.Contains(said, ".go:") {
		t.Errorf("want exit code 1 and %q with no trace, got %d and\n%.1500s", named, result.Code, said)
	}
}

// What check says when a space's first key is garbled or deleted. Nothing else implies a key that has no second text.
var named = map[store.Space][2]string{
	store.Blocks: {"block of pulses", "topic index"}, store.Topics: {"topic index", "topic index"},
	store.Beacons: {"a beacon", "revisions"}, store.Revisions: {"beacon alice", "beacon alice"},
	store.Entities: {"an entity", "an entity"}, store.Claims: {"claim to its id", "claim to its id"},
	store.Owned: {"owner's beacons", "owner's beacons"}, store.Quarantines: {"quarantine", "quarantine"},
	store.Channels: {"member count", "member count"}, store.Members: {"membership", "inbox spans"}, store.Subscribed: {"its span", "its span"},
	store.Proposals: {"proposal", "proposal list"}, store.Dockets: {"place in a list", "place in a list"},
	store.Threads: {"its thread", "its thread"}, store.Endorsers: {"an endorser", "an endorser"},
	store.Gaps: {"gaps"}, store.Outcomes: {"idempotency key"}, store.Allowances: {"allowance"}, store.Audit: {"audit"}, store.StepStates: {"their state"},
}

func TestCheckNamesDamage(t *testing.T) {
	t.Parallel()
	sound, _ := populate(t)
	succeeds(t, "check", "--data", sound)
	plant := func(name string, space store.Space, text string, harm func(*store.Write)) {
		t.Run(fmt.Sprintf("%s %c", name, space), func(t *testing.T) {
			data := copyOf(t, sound)
			node.Plant(t, data, func(db *store.Store) []store.Write {
				w := firstIn(t, db, space)
				harm(&w)
				return []store.Write{w}
			})
			wantDamage(t, data, text)
		})
	}
	for space, texts := range named {
		plant("garbled", space, texts[0], func(w *store.Write) { w.Value = []byte{0xff} })
		if texts[1] != "" {
			plant("deleted", space, texts[1], func(w *store.Write) { w.Delete = true })
		}
	}
	replace := func(old, forged string) func(*store.Write) {
		return func(w *store.Write) { w.Value = bytes.ReplaceAll(w.Value, []byte(old), []byte(forged)) }
	}
	plant("forged", store.Blocks, "signature", replace("reading", "leading"))
	plant("forged", store.Revisions, "revision 0", replace("alice", "malic"))
	plant("forged", store.Beacons, "last revision", replace(`"rev":0`, `"rev":1`))
	plant("forged", store.Proposals, "its thread", replace(`"endorsements":1`, `"endorsements":9`))
	t.Run("files", func(t *testing.T) { flipBytes(t, sound) })
}

func flipBytes(t *testing.T, sound string) {
	for extension, text := range map[string]string{".sst": ".sst is damaged", ".vlog": "cannot be read"} {
		files, _ := filepath.Glob(filepath.Join(sound, "badger", "*"+extension))
		content, err := os.ReadFile(files[0])
		must(t, err)
		// A value log begins with 20 bytes that matter only under encryption.
		for _, at := range []int{20, 23, len(content) / 2, len(content) - 40, len(content) - 12, len(content) - 1} {
			data, flipped := copyOf(t, sound), slices.Clone(content)
			flipped[at] ^= 0x55
			must(t, os.WriteFile(filepath.Join(data, "badger", filepath.Base(files[0])), flipped, 0o600))
			before := fingerprint(t, data)
			wantDamage(t, data, text)
			if !maps.Equal(before, fingerprint(t, data)) {
				t.Errorf("check changed a folder with byte %d of a %s damaged", at, extension)
			}
		}
	}
}

// fingerprint has the checksum of every file in a folder.
func fingerprint(t *testing.T, data string) map[string]uint32 {
	t.Helper()
	sums := map[string]uint32{}
	must(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		must(t, err)
		defer file.Close()
		sum := crc32.NewIEEE()
		_, err = io.Copy(sum, file)
		sums[path] = sum.Sum32()
		return err
	}))
	return sums
}

func TestCheckChangesNothingOfAKilledNode(t *testing.T) {
	t.Parallel()
	data, _ := populate(t)
	for _, handle := range []string{"first", "second"} { // so that there is an empty value log too
		s := startIn(t, data)
		s.Acquire(handle, nil)
		s.node.Kill()
	}
	before := fingerprint(t, data)
	succeeds(t, "check", "--data", data)
	if after := fingerprint(t, data); !maps.Equal(before, after) {
		t.Errorf("the folder had %v, and has %v", before, after)
	}
}

func TestCheckLeavesAloneWhatIsNotAStoppedNode(t *testing.T) {
	t.Parallel()
	empty := t.TempDir()
	wantDamage(t, empty, "no node")
	wantDamage(t, filepath.Join(empty, "absent"), "no node")
	wantEmpty(t, empty)

	s := start(t)
	wantDamage(t, s.node.Data, "in use")
	s.stop()
	dir := filepath.Join(s.node.Data, "badger")
	must(t, os.RemoveAll(dir))
	wantDamage(t, s.node.Data, "MANIFEST")
	wantEmpty(t, dir)
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("%s holds %v", dir, entries)
	}
}
