package data

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"beacon/persistence/store"
)

var update = flag.Bool("update", false, "make the fixture of format 1 again")

const (
	fixture     = "testdata/format1.zip"
	repliesFile = "replies.json"
)

// lasting are the spaces of format 1 whose keys do not expire.
var lasting = []store.Space{
	store.Blocks, store.Topics, store.Beacons, store.Channels, store.Dockets, store.Entities, store.Gaps, store.Members, store.Claims,
	store.Owned, store.Proposals, store.Quarantines, store.Revisions, store.Subscribed, store.Threads, store.Audit, store.Endorsers, store.StepStates,
}

func TestAFolderOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	if *update {
		makeFixture(t)
	}
	archive, err := zip.OpenReader(fixture)
	must(t, err)
	defer archive.Close()
	data := filepath.Join(t.TempDir(), "data")
	must(t, os.CopyFS(data, archive))
	succeeds(t, "check", "--data", data)
	for _, space := range lasting {
		firstKey(t, data, space)
	}

	text, err := os.ReadFile(filepath.Join(data, repliesFile))
	must(t, err)
	var replies map[string]any
	must(t, json.Unmarshal(text, &replies))
	s := startIn(t, data)
	for path, want := range replies {
		if got := s.reply(path); !includes(got, want) {
			t.Errorf("%s\n got %.2000v\nwant %.2000v", path, got, want)
		}
	}
}

// reply leaves out the node's port.
func (s server) reply(path string) (tree any) {
	must(s.t, json.Unmarshal([]byte(strings.ReplaceAll(s.Get(path).OK().String(), s.URL, "")), &tree))
	if page, ok := tree.(map[string]any); ok {
		delete(page, "next_since") // which follows the clock
	}
	return tree
}

// includes lets a later version add fields.
func includes(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, same := got.(map[string]any)
		for key, value := range want {
			field, present := fields[key]
			same = same && present && includes(field, value)
		}
		return same
	case []any:
		items, same := got.([]any)
		same = same && len(items) == len(want)
		for i := range want {
			same = same && includes(items[i], want[i])
		}
		return same
	}
	return reflect.DeepEqual(got, want)
}

func makeFixture(t *testing.T) {
	data, paths := populate(t)
	s, replies := startIn(t, data), map[string]any{}
	for _, path := range paths {
		replies[path] = s.reply(path)
	}
	s.stop()
	text, err := json.MarshalIndent(replies, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(data, repliesFile), text, 0o600))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(data)))
	must(t, archive.Close())
	must(t, os.WriteFile(fixture, packed.Bytes(), 0o600))
}
