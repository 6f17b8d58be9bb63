package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// killedWith returns what a kill leaves of three commits, a, b and c, after the disk has spoilt the value of one.
func killedWith(t *testing.T, size int, spoilt string, spoil func(value []byte)) (dir string) {
	s := open(t, t.TempDir())
	defer s.Close()
	for n, name := range []string{"a", "b", "c"} {
		commit(t, s, uint64(n+1), set(name, strings.Repeat(name, size)))
	}
	dir = t.TempDir()
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		content := make([]byte, 1<<20)
		from, failure := os.Open(filepath.Join(s.dir, file.Name()))
		n, _ := from.Read(content)
		if i := bytes.Index(content, bytes.Repeat([]byte(spoilt), size)); i >= 0 {
			spoil(content[i : i+size])
		}
		err = errors.Join(err, failure, from.Close(), os.WriteFile(filepath.Join(dir, file.Name()), content[:n], 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var spoilers = []func([]byte){func(value []byte) { value[len(value)/2] ^= 1 }, func(value []byte) { clear(value) }}

func TestADamagedWriteAheadLogIsNotCutUnasked(t *testing.T) {
	for _, spoil := range spoilers {
		dir := killedWith(t, 9000, "b", spoil)
		log := newest(dir, ".mem")
		var at int64
		for _, open := range []func(string) (*Store, error){OpenShadow, Open, Open} {
			_, err := open(dir)
			if _, unlike := fmt.Sscanf(fmt.Sprint(err), "the write-ahead log "+filepath.Base(log)+" is damaged at byte %d", &at); unlike != nil {
				t.Fatal(err)
			}
		}
		if err := os.Truncate(log, at); err != nil {
			t.Fatal(err)
		}
		s := open(t, dir)
		if all := contents(t, view(t, s)); len(all) != 1 || len(all["a"]) != 9000 || s.Head().Seq != 1 {
			t.Errorf("cut as it said, the store has %d values, up to %+v", len(all), s.Head())
		}
		_ = s.Close()
	}
}

// A loss of power can keep the end of a commit and lose its middle.
func TestATornLastCommitIsDropped(t *testing.T) {
	s := open(t, killedWith(t, 9000, "c", spoilers[1]))
	defer s.Close()
	if all := contents(t, view(t, s)); len(all) != 2 || s.Head().Seq != 2 {
		t.Errorf("the store has %d values, up to %+v", len(all), s.Head())
	}
}

func TestADamagedLargeValueIsTheOnlyOneLost(t *testing.T) {
	for _, spoil := range spoilers {
		dir := killedWith(t, LargeValue+1, "b", spoil)
		for range 2 {
			s := open(t, dir)
			v := view(t, s)
			for name, want := range map[string]error{"a": nil, "b": ErrDamaged, "c": nil} {
				if found, err := v.Get(NewKey(Claims, name), func([]byte) error { return nil }); !found || !errors.Is(err, want) {
					t.Errorf("%s: found is %t, %v", name, found, err)
				}
			}
			v.Close()
			_ = s.Close()
		}
	}
}
