package store

import (
	"bytes"
	"errors"
	"os/exec"
	"testing"
)

// The image has all that Badger wrote but the copies, as if the power failed with only those unsynced.
func TestAReplicaThatLosesPowerWhileCollectingKeepsItsOldValues(t *testing.T) {
	dir, image := t.TempDir(), t.TempDir()
	s, err := OpenReplica(dir)
	if err != nil {
		t.Fatal(err)
	}
	keep := func(which string) error {
		return exec.Command("sh", "-c", `find "$1" -type f `+which+` -exec cp --sparse=always {} "$2" ';'`, "", dir, image).Run()
	}
	value := bytes.Repeat([]byte("v"), LargeValue+1)
	var deletes []Write
	for n := range uint64(1100) { // which fills a file
		commit(t, s, 1, Write{Key: NewKey(Blocks).Number(n), Value: value})
		deletes = append(deletes, Write{Key: NewKey(Blocks).Number(n + 1), Delete: true})
	}
	commit(t, s, 1, deletes...)
	err = errors.Join(s.compact(), s.Sync(), keep("-name '*.vlog'"))
	copied, failure := s.salvageUnsynced(func() error { return keep("! -name '*.vlog'") })
	if err = errors.Join(err, failure, s.Close()); err != nil || !copied {
		t.Fatal(copied, err)
	}
	for name, dir := range map[string]string{"after the collection": dir, "in the middle": image} {
		s := open(t, dir)
		kept, err := Read(s, func(view *View) (kept []byte, err error) {
			_, err = view.Get(NewKey(Blocks).Number(0), func(value []byte) error {
				kept = bytes.Clone(value)
				return nil
			})
			return kept, err
		})
		if err = errors.Join(err, s.Close()); err != nil || !bytes.Equal(kept, value) {
			t.Errorf("%s: %d bytes, %v", name, len(kept), err)
		}
	}
}
