package store

import (
	"os/exec"
	"testing"
)

func TestTheLargerLogOfAKilledEarlierVersionOpensWhole(t *testing.T) {
	dir, image := t.TempDir(), t.TempDir()
	db, err := openBadger(settings(dir).WithMemTableSize(32 << 20).WithLogger(nil))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	writes := oversized()
	commit(t, &Store{db: db, dir: dir, log: new(logger), replica: true}, 1, writes...)
	if said, err := exec.Command("cp", "-r", "--sparse=always", dir+"/.", image).CombinedOutput(); err != nil {
		t.Fatal(err, string(said))
	}
	for _, open := range []func(string) (*Store, error){OpenShadow, Open} {
		s, err := open(image)
		if err != nil {
			t.Fatal(err)
		}
		if kept := len(contents(t, view(t, s))); kept != len(writes) {
			t.Errorf("%d of %d keys", kept, len(writes))
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
