package lineage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
)

var (
	awkwardKeys    = []string{"a", "b", "", "~", "/", "~0", "~1", "a/b", "-", "0", "1", "<&>", "é", "😀", "\u2028", `"`, `\`, "a.b"}
	awkwardScalars = []any{
		nil, true, false, "", "<script>&amp;", "\u2028\x00", "1", json.Number("0"), json.Number("1"), json.Number("-1.5"),
		json.Number("1e-7"), json.Number("1e+21"), json.Number("9007199254740992"), json.Number("9007199254740993"),
		json.Number("123456789012345678901234567890"), json.Number("123456789012345678901234567891"),
	}
)

func randomValue(r *rand.Rand, depth int) any {
	switch choice := r.IntN(4); {
	case depth > 0 && choice == 0:
		list := make([]any, r.IntN(5))
		for i := range list {
			list[i] = randomValue(r, depth-1)
		}
		return list
	case depth > 0 && choice <= 2:
		object := map[string]any{}
		for range r.IntN(5) {
			object[awkwardKeys[r.IntN(len(awkwardKeys))]] = randomValue(r, depth-1)
		}
		return object
	}
	return awkwardScalars[r.IntN(len(awkwardScalars))]
}

// mutate keeps most of a value, so that diffs reach deep into it.
func mutate(r *rand.Rand, value any) any {
	if r.IntN(6) == 0 {
		return randomValue(r, 3)
	}
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = mutate(r, v[i])
		}
		if r.IntN(2) == 0 {
			return slices.Insert(v, r.IntN(len(v)+1), randomValue(r, 1))
		}
		return v[r.IntN(len(v)+1):]
	case map[string]any:
		for _, key := range awkwardKeys {
			if old, has := v[key]; has && r.IntN(6) == 0 {
				delete(v, key)
			} else if has || r.IntN(20) == 0 {
				v[key] = mutate(r, old)
			}
		}
	}
	return value
}

func decode[T any](text []byte) (value T) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		panic(err)
	}
	return value
}

type step struct {
	Op, Path string
	Value    json.RawMessage
}

// apply is RFC 6902's add, remove and replace, written plainly. It panics where the RFC says to fail.
func (s step) apply(node any, path []string) any {
	if len(path) == 0 {
		return decode[any](s.Value)
	}
	name, last := strings.NewReplacer("~1", "/", "~0", "~").Replace(path[0]), len(path) == 1
	if object, ok := node.(map[string]any); ok {
		if _, has := object[name]; !has && (!last || s.Op != "add") {
			panic(fmt.Sprintf("%s %s: there is no %q", s.Op, s.Path, name))
		}
		if last && s.Op == "remove" {
			delete(object, name)
		} else {
			object[name] = s.apply(object[name], path[1:])
		}
		return object
	}
	list := node.([]any)
	i := len(list)
	if name != "-" {
		i = must(strconv.Atoi(name))
	}
	switch {
	case last && s.Op == "add":
		return slices.Insert(list, i, decode[any](s.Value))
	case last && s.Op == "remove":
		return slices.Delete(list, i, i+1)
	}
	list[i] = s.apply(list[i], path[1:])
	return list
}

func patched(before, diff []byte) []byte {
	document := decode[any](before)
	for _, s := range decode[[]step](diff) {
		document = s.apply(document, strings.Split(s.Path, "/")[1:])
	}
	return must(canon.Append(nil, must(json.Marshal(document))))
}

func TestRandomSnapshotsDiffAndVerify(t *testing.T) {
	for seed := range uint64(200) {
		r, c := rand.New(rand.NewPCG(seed, 0)), newChain()
		meta := randomValue(r, 4)
		for range 8 {
			meta = mutate(r, meta)
			c.reshape(string(must(json.Marshal(meta))))
		}
		before := []byte("{}")
		for _, revision := range c.revisions {
			if got := patched(before, revision.Diff); !bytes.Equal(got, revision.Snapshot) {
				t.Fatalf("seed %d: %s\n patched with %s\n gives %s\n want %s", seed, before, revision.Diff, got, revision.Snapshot)
			}
			before = revision.Snapshot
		}
		for _, snapshots := range []bool{true, false} {
			if verdict := c.verify(c.page(snapshots)); !verdict.Valid {
				rev := verdict.Problems[0].Rev
				t.Fatalf("seed %d: %+v\n before %s\n diff %s", seed, verdict.Problems[0], c.revisions[max(rev-1, 0)].Snapshot, c.revisions[rev].Diff)
			}
		}
	}
}

func TestADiffHoldsOnlyWhatChanged(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":[1],"b":null}`, `{"a":[1],"b":null}`, `[]`},
		{`{"a":1,"b":2}`, `{"a":null,"b":2}`, `[{"op":"replace","path":"/a","value":null}]`},
		{`{"a/~":1,"b":2}`, `{"b":2}`, `[{"op":"remove","path":"/a~1~0"}]`},
		{`{"n":9007199254740992}`, `{"n":9007199254740993}`, `[{"op":"replace","path":"/n","value":9007199254740993}]`},
	} {
		if got := must(lineage.Diff([]byte(c.before), []byte(c.after))); string(got) != c.want {
			t.Errorf("from %s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}
